"""A Pop2Piano's layers, fused and packed once for decoding.

Shapes: B segments, S encoder frames, T tokens, H heads, K a head's width, D the model's.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..linear import Linear


class NormedLinear(Linear):
    """An RMS norm, whose gains are folded into the weights, and then the product."""

    def __init__(self, dtype: torch.dtype, norm: Any, *layers: Any, scale: float = 1.0):
        super().__init__(dtype, *layers, scale=norm.weight.float() * scale)
        self.epsilon = norm.variance_epsilon

    def __call__(self, rows: Tensor) -> Tensor:
        squares = torch.linalg.vector_norm(rows, dim=-1, keepdim=True).square_()  # a third of rms_norm's passes
        return super().__call__(rows * squares.div_(rows.shape[-1]).add_(self.epsilon).rsqrt_())


class Block:
    """An encoder or a decoder block. The residual stream and attention stay in float32."""

    def __init__(self, block: Any, dtype: torch.dtype):
        own, *cross, feed = block.layer
        attention, dense = own.SelfAttention, feed.DenseReluDense
        self.heads, self.activation, self.gated = attention.n_heads, dense.act, hasattr(dense, "wi_0")
        self.project = NormedLinear(dtype, own.layer_norm, attention.q, attention.k, attention.v)
        self.merge = Linear(dtype, attention.o)
        self.expand = NormedLinear(dtype, feed.layer_norm, *([dense.wi_0, dense.wi_1] if self.gated else [dense.wi]))
        self.contract = Linear(dtype, dense.wo)
        for layer in cross:
            self.query = NormedLinear(dtype, layer.layer_norm, layer.EncDecAttention.q)
            self.remember = Linear(dtype, layer.EncDecAttention.k, layer.EncDecAttention.v)
            self.cross_merge = Linear(dtype, layer.EncDecAttention.o)

    def encode(self, hidden: Tensor, bias: Tensor) -> None:
        """Update `hidden` [B, S, D] in place."""
        query, key, value = self.by_head(self.project(hidden), 3).float()
        hidden += self.merge(_attend(query, key, value, bias))
        self._feed_forward(hidden)

    def decode(self, hidden: Tensor, past: Tensor, memory: Tensor, bias: Tensor, memory_bias: Tensor | None) -> None:
        """Update `hidden` [B, 1, D] in place, and fill the last row of `past` [2, B, H, T, K]."""
        projected = self.by_head(self.project(hidden), 3)
        past[:, :, :, -1:] = projected[1:]
        hidden += self.merge(_attend(projected[0].float(), past[0], past[1], bias))
        query = self.by_head(self.query(hidden), 1)[0].float()
        hidden += self.cross_merge(_attend(query, memory[0], memory[1], memory_bias))
        self._feed_forward(hidden)

    def by_head(self, projected: Tensor, parts: int) -> Tensor:
        """[B, T, parts * H * K] to [parts, B, H, T, K]."""
        return projected.unflatten(-1, (parts, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def _feed_forward(self, hidden: Tensor) -> None:
        expanded = self.expand(hidden)
        if self.gated:
            gate, linear = expanded.chunk(2, -1)
            hidden += self.contract(self.activation(gate).mul_(linear))
        else:
            hidden += self.contract(self.activation(expanded))


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    """T5 does not scale its scores."""
    if query.is_cpu and query.shape[2] == 1:  # for one query, the fused kernel is the slower
        scores = query @ key.mT
        return ((scores if bias is None else scores.add_(bias)).softmax(-1) @ value).flatten(1)[:, None]
    return F.scaled_dot_product_attention(query, key, value, bias, scale=1.0).transpose(1, 2).flatten(2)


class PackedModel:
    def __init__(self, model: Any, dtype: torch.dtype):
        self.encoder = [Block(block, dtype) for block in model.encoder.block]
        self.decoder = [Block(block, dtype) for block in model.decoder.block]
        scale = model.config.d_model**-0.5 if model.config.scale_decoder_outputs else 1.0
        # Close choices are decided here, so the head is never rounded.
        self.head = NormedLinear(torch.float32, model.decoder.final_layer_norm, model.lm_head, scale=scale)
