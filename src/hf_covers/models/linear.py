"""Matrix products whose weights are laid out once for decoding."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .hardware import can_pack, dtype_for

_TYPICAL_ROWS = 96


class Linear:
    """One product for several layers' weights, laid out in advance for the fastest kernel at hand.

    bfloat16 rounds the rows too. float16 rounds only the weights, which halves what is read from memory.
    """

    def __init__(self, dtype: torch.dtype, *layers: Any, scale: Tensor | float = 1.0):
        self.dtype, self.weight = dtype, torch.cat([layer.weight for layer in layers]).float() * scale
        self.packed = dtype != torch.float16 and can_pack(self.weight.device.type, dtype)
        if dtype == torch.float16:
            self.weight = torch.ops.quantized.linear_prepack_fp16(self.weight, None)
        elif self.packed:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.to(dtype), _TYPICAL_ROWS)
        else:
            self.weight = self.weight.to(dtype)

    def __call__(self, rows: Tensor) -> Tensor:
        if self.dtype == torch.float16:
            return torch.ops.quantized.linear_dynamic_fp16(rows, self.weight)
        if self.packed:
            return torch.ops.mkldnn._linear_pointwise(rows.to(self.dtype), self.weight, None, "none", [], "")
        return F.linear(rows.to(self.dtype), self.weight)


class Projection(nn.Linear):
    """With no bias. In inference, weights that were stored in float16 are read as that, which loses nothing."""

    _packed: tuple[object, Linear | None] | None = None

    def __init__(self, inputs: int, outputs: int):
        super().__init__(inputs, outputs, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        weight = self.weight
        if not torch.is_inference_mode_enabled() or rows.dtype != torch.float32 or weight.is_inference():
            return F.linear(rows, weight)
        if self._packed is None or self._packed[0] != (weight.data_ptr(), weight._version):
            exact = dtype_for("auto", weight.device.type) == torch.float16 and torch.equal(
                weight.half().float(), weight
            )
            self._packed = (weight.data_ptr(), weight._version), Linear(torch.float16, self) if exact else None
        return self._packed[1](rows) if self._packed[1] else F.linear(rows, weight)

    def train(self, mode: bool = True) -> "Projection":
        if mode:  # fused optimisers change weights without counting a version
            self._packed = None
        return super().train(mode)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_packed": None}  # packed weights cannot be copied
