"""The Transformer that all arrangers are built from.

Shapes: B sequences, T rows, K tokens a row, D the hidden size, H heads.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..linear import Projection
from .configuration_arranger import ArrangerConfig
from .vocabulary import END, PAD, Vocabulary

BAR_CYCLE = 16  # bars are numbered modulo this


class Cache:
    """Keys and values of the rows read so far, allocated once. All sequences are at the same row."""

    def __init__(self, config: ArrangerConfig, sequences: int, like: Tensor):
        heads = config.num_attention_heads
        shape = (config.num_hidden_layers, 2, sequences, heads, config.max_rows, config.hidden_size // heads)
        self.keys_values = like.new_empty(shape)
        self.bars = like.new_zeros((sequences, 1), dtype=torch.long)
        self.length = 0

    def keep(self, sequences: list[int]) -> None:
        self.keys_values, self.bars = self.keys_values[:, :, sequences], self.bars[sequences]

    def clear(self) -> None:
        self.bars.zero_()
        self.length = 0


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """[B, H, T, D/H] to [B, T, D]. `mask` is true where a query may look."""
    if query.is_cpu and query.dtype == torch.bfloat16 and mask is not None:
        # Here plain products train three times as fast as the fused kernel.
        bias = torch.where(mask, 0, -torch.inf).to(query.dtype)
        attended = ((query * query.shape[-1] ** -0.5) @ key.mT).add_(bias).softmax(-1) @ value
    else:
        attended = F.scaled_dot_product_attention(query, key, value, mask)
    return attended.transpose(1, 2).flatten(2)


class SelfAttention(nn.Module):
    def __init__(self, config: ArrangerConfig):
        super().__init__()
        self.heads = config.num_attention_heads
        self.project = Projection(config.hidden_size, 3 * config.hidden_size)
        self.merge = Projection(config.hidden_size, config.hidden_size)

    def forward(self, hidden: Tensor, turns: Tensor, mask: Tensor | None, stored: Tensor | None) -> Tensor:
        """`turns` [T, 1, 1, D/H/2] are the rotary positions. `stored` [2, B, H, past + T, D/H] is filled in."""
        projected = self.project(hidden).unflatten(-1, (3, self.heads, -1))
        pairs = torch.view_as_complex(projected[:, :, :2].float().unflatten(-1, (-1, 2)))
        query, key = torch.view_as_real(pairs * turns).flatten(-2).to(projected.dtype).permute(2, 0, 3, 1, 4)
        value = projected[:, :, 2].transpose(1, 2)
        if stored is not None:
            rows = hidden.shape[1]
            stored[0, :, :, -rows:], stored[1, :, :, -rows:] = key, value
            key, value = stored
        return self.merge(attend(query, key, value, mask))


class CrossAttention(nn.Module):
    def __init__(self, config: ArrangerConfig):
        super().__init__()
        self.heads = config.num_attention_heads
        self.norm = nn.LayerNorm(config.hidden_size)
        self.query = Projection(config.hidden_size, config.hidden_size)
        self.key_value = Projection(config.hidden_size, 2 * config.hidden_size)
        self.merge = Projection(config.hidden_size, config.hidden_size)

    def remember(self, encoded: Tensor) -> Tensor:
        """[B, S, D] to keys and values [B, 2, H, S, D/H]."""
        return self.key_value(encoded).unflatten(-1, (2, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def forward(self, hidden: Tensor, memory: Tensor, mask: Tensor | None) -> Tensor:
        query = self.query(self.norm(hidden)).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        return self.merge(attend(query, memory[:, 0], memory[:, 1], mask))


class Block(nn.Module):
    def __init__(self, config: ArrangerConfig, cross: bool):
        super().__init__()
        self.attention_norm = nn.LayerNorm(config.hidden_size)
        self.attention = SelfAttention(config)
        self.cross_attention = CrossAttention(config) if cross else None
        self.feed_forward_norm = nn.LayerNorm(config.hidden_size)
        self.expand = Projection(config.hidden_size, config.intermediate_size)
        self.contract = Projection(config.intermediate_size, config.hidden_size)
        self.dropout = config.dropout

    def forward(
        self,
        hidden: Tensor,
        turns: Tensor,
        mask: Tensor | None,
        stored: Tensor | None,
        memory: Tensor | None,
        memory_mask: Tensor | None,
    ) -> Tensor:
        hidden = hidden + self._drop(self.attention(self.attention_norm(hidden), turns, mask, stored))
        if self.cross_attention is not None:
            hidden = hidden + self._drop(self.cross_attention(hidden, memory, memory_mask))
        return hidden + self._drop(self.contract(F.relu(self.expand(self.feed_forward_norm(hidden)))))

    def _drop(self, hidden: Tensor) -> Tensor:
        return F.dropout(hidden, self.dropout) if self.training else hidden


class Stack(nn.Module):
    """Rows of tokens [B, T, K] to hidden states [B, T, D]. A row is the sum of its tokens."""

    def __init__(self, config: ArrangerConfig, vocabulary: Vocabulary, layers: int, causal: bool, cross: bool):
        super().__init__()
        self.causal = causal
        self.headings = (vocabulary.lead_sheet, vocabulary.performance)
        self.tokens = nn.Embedding(vocabulary.size, config.hidden_size, padding_idx=PAD)
        self.bar_numbers = nn.Embedding(BAR_CYCLE, config.hidden_size)
        self.blocks = nn.ModuleList(Block(config, cross) for _ in range(layers))
        self.norm = nn.LayerNorm(config.hidden_size)
        pairs = config.hidden_size // config.num_attention_heads // 2
        # Not a buffer: `from_pretrained` would leave it uninitialised, and casting would drop its phase.
        speeds = 1000.0 ** (-torch.arange(pairs, device="cpu") / pairs)
        angles = torch.outer(torch.arange(config.max_rows, device="cpu"), speeds).float()
        self.turns = torch.polar(torch.ones_like(angles), angles)[:, None, None]

    def forward(
        self,
        rows: Tensor,
        cache: Cache | None = None,
        memory: Tensor | None = None,
        memory_mask: Tensor | None = None,
        style: Tensor | None = None,
        embeddings: Tensor | None = None,
    ) -> Tensor:
        """`memory` [B, layers, 2, H, S, D/H] is for cross-attention; `style` [B, 1, D] joins every layer's input.

        `embeddings` take the place of the tokens' own.
        """
        past = cache.length if cache else 0
        length = past + rows.shape[1]
        bars = self._count_bars(rows[..., 0])
        if cache:
            bars = bars + cache.bars
            cache.bars, cache.length = bars[:, -1:], length
        embedded = self.tokens(rows) if embeddings is None else F.embedding(rows, embeddings)
        hidden = embedded.sum(2) + self.bar_numbers(bars % BAR_CYCLE)

        mask = None
        if not self.causal:
            mask = padding_mask(rows)
        elif rows.shape[1] > 1:
            mask = torch.ones(rows.shape[1], length, dtype=torch.bool, device=rows.device).tril(past)
        self.turns = self.turns.to(rows.device)
        turns = self.turns[past:length]
        for index, block in enumerate(self.blocks):
            stored = cache.keys_values[index, :, :, :, :length] if cache else None
            remembered = None if memory is None else memory[:, index]
            hidden = block(hidden if style is None else hidden + style, turns, mask, stored, remembered, memory_mask)
        return self.norm(hidden)

    def _count_bars(self, first_tokens: Tensor) -> Tensor:
        """A performance's bars are counted by their ends, and those of a lead sheet alone by their starts."""
        if self.causal:
            return (first_tokens == END).cumsum(1)
        return (((first_tokens == self.headings[0]) | (first_tokens == self.headings[1])).cumsum(1) - 1).clamp(min=0)


def padding_mask(rows: Tensor) -> Tensor:
    """[B, 1, 1, T], true for real rows."""
    return (rows[..., 0] != PAD)[:, None, None]


class RowHead(nn.Module):
    """Predicts the next row a token at a time: each slot sees the hidden state and the slots before it."""

    def __init__(self, config: ArrangerConfig, vocabulary: Vocabulary):
        super().__init__()
        self.slots = vocabulary.slots
        self.widen = nn.Linear(config.hidden_size, config.head_size)
        self.earlier = nn.Embedding(vocabulary.size - len(vocabulary.style), config.head_size, padding_idx=PAD)
        self.outputs = nn.ModuleDict({str(s): nn.Linear(config.head_size, len(ids)) for s, ids in self.slots.items()})

    def forward(self, widened: Tensor, earlier: Tensor) -> Tensor:
        """Logits [N, the slot's ids], from `widen`'s output [N, head size] and the row so far [N, slot]."""
        slot = earlier.shape[1]
        if slot and self.training:  # over thousands of rows, one product beats the look-ups
            present = widened.new_zeros(len(earlier), self.earlier.num_embeddings).scatter_(1, earlier, 1)
            widened = widened + present[:, 1:] @ self.earlier.weight[1:]
        elif slot:
            widened = widened + self.earlier(earlier).sum(1)
        return self.outputs[str(slot)](F.relu(widened))
