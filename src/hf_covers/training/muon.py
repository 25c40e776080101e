"""The Muon optimiser (Jordan et al. 2024): momentum, orthogonalised.

torch's own always computes in bfloat16, which takes most of a step on processors without it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from ..models.hardware import has_fast_bfloat16

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ADAM_UPDATE_RMS = 0.2  # so that one learning rate serves both optimisers


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float):
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                update = _orthogonalised(ahead.flatten(1))  # a convolution's kernel counts as its inputs
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape_as(weight), alpha=group["lr"] * _ADAM_UPDATE_RMS * max(update.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with every singular value moved near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    if has_fast_bfloat16(matrix.device.type):
        matrix = matrix.bfloat16()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
