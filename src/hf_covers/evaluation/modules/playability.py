"""`playability` for `evaluate.load`. docs/evaluation.md defines it."""

from typing import Any

import evaluate

from hf_covers.evaluation.evaluate_modules import compute, info


class Playability(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return info("playability")

    def _compute(self, **inputs: Any) -> dict[str, Any]:
        return compute("playability", **inputs)
