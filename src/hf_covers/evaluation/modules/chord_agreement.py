"""`chord_agreement` for `evaluate.load`. docs/evaluation.md defines it."""

from typing import Any

import evaluate

from hf_covers.evaluation.evaluate_modules import compute, info


class ChordAgreement(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return info("chord_agreement")

    def _compute(self, **inputs: Any) -> dict[str, Any]:
        return compute("chord_agreement", **inputs)
