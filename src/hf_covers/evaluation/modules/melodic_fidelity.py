"""`melodic_fidelity` for `evaluate.load`. docs/evaluation.md defines it."""

from typing import Any

import evaluate

from hf_covers.evaluation.evaluate_modules import compute, info


class MelodicFidelity(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return info("melodic_fidelity")

    def _compute(self, **inputs: Any) -> dict[str, Any]:
        return compute("melodic_fidelity", **inputs)
