"""Matrix products whose weights are laid out once for decoding."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .hardware import can_pack, dtype_for

_TYPICAL_ROWS = 96
Packed = TypeVar("Packed")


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


class KeepsPacked:
    """For a module that packs its weights: once, and again only if one of them has changed or moved."""

    _packed: tuple[object, Any] | None = None

    def _kept(self, pack: Callable[[], Packed], weights: Iterable[Tensor], kind: object = None) -> Packed:
        state = kind, [(weight.data_ptr(), 0 if weight.is_inference() else weight._version) for weight in weights]
        if self._packed is None or self._packed[0] != state:
            with torch.no_grad():
                self._packed = state, pack()
        return self._packed[1]

    def train(self, mode: bool = True) -> Any:
        if mode:  # fused optimisers change weights without counting a version
            self._packed = None
        return super().train(mode)  # type: ignore[misc]

    def __getstate__(self) -> dict[str, Any]:
        return {**cast(dict[str, Any], super().__getstate__()), "_packed": None}  # packed weights cannot be copied


class Projection(KeepsPacked, nn.Linear):
    """With no bias. In inference, weights that were stored in float16 are read as that, which loses nothing."""

    def __init__(self, inputs: int, outputs: int):
        super().__init__(inputs, outputs, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        weight = self.weight
        inferring = torch.is_inference_mode_enabled() and rows.dtype == torch.float32 and not weight.is_inference()
        halved = self._kept(self._halved, [weight]) if inferring else None
        return halved(rows) if halved else F.linear(rows, weight)

    def _halved(self) -> Linear | None:
        fast = dtype_for("auto", self.weight.device.type) == torch.float16
        return Linear(torch.float16, self) if fast and torch.equal(self.weight.half().float(), self.weight) else None
