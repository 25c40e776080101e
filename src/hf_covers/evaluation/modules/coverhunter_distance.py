"""`coverhunter_distance` for `evaluate.load`. docs/evaluation.md defines it."""

from typing import Any

import evaluate

from hf_covers.evaluation.evaluate_modules import compute, info


class CoverhunterDistance(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return info("coverhunter_distance")

    def _compute(self, **inputs: Any) -> dict[str, Any]:
        return compute("coverhunter_distance", **inputs)
