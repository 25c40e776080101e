"""`style_overlap` for `evaluate.load`. docs/evaluation.md defines it."""

from typing import Any

import evaluate

from hf_covers.evaluation.evaluate_modules import compute_style, info


class StyleOverlap(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return info("Overlap and divergence of textures", "as many performances in the wanted style")

    def _compute(self, **inputs: Any) -> dict[str, Any]:
        return compute_style(**inputs)
