"""The decoding loop of the Pop2Piano family. `packed.py` names the shapes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .packed import PackedModel

_FRAMES_AT_ONCE = 1024  # through the encoder, so that its activations stay in the processor's cache
# Takes logits [B, vocabulary], each row's index among the batch's segments, and the step. Returns tokens [B].
Chooser = Callable[[Tensor, Tensor, int], Tensor]


def decode(
    model: Any, packed: PackedModel, embedded: Tensor, mask: Tensor | None, length: int, choose: Chooser
) -> Tensor:
    """Tokens [B, `length`] for the encoder's input [B, S, D], from the start token and padded after the end."""
    config, count, device = model.config, len(embedded), embedded.device
    memory_bias = None if mask is None else torch.where(mask.bool(), 0, -1e9)[:, None, None]
    memory = _remember(model, packed, embedded, memory_bias)
    past = memory.new_empty(len(packed.decoder), 2, count, config.num_heads, length, config.d_kv)
    # A key's bias depends only on how far back it is, so the last query's row serves every step.
    bias = model.decoder.block[0].layer[0].SelfAttention.compute_bias(1, length, past_seen_tokens=length - 1).float()
    tokens = torch.full((count, length), config.pad_token_id, device=device)
    tokens[:, 0] = latest = torch.full((count,), config.decoder_start_token_id, device=device)
    segments = torch.arange(count, device=device)
    for step in range(1, length):
        hidden = model.shared(latest).float()[:, None]
        live = None if memory_bias is None else memory_bias[segments]
        for block, own, remembered in zip(packed.decoder, past[:, :, :count], memory[:, :, :count], strict=True):
            block.decode(hidden, own[..., :step, :], remembered, bias[..., -step:], live)
        tokens[segments, step] = latest = choose(packed.head(hidden[:, 0]), segments, step)

        going = latest != config.eos_token_id
        if (remaining := int(going.sum())) == 0:
            break
        if remaining < count:  # the last segments move into the places of those that have ended
            holes, movers = (~going[:remaining]).nonzero()[:, 0], going[remaining:].nonzero()[:, 0] + remaining
            past[:, :, holes, :, :step], memory[:, :, holes] = past[:, :, movers, :, :step], memory[:, :, movers]
            segments[holes], latest[holes] = segments[movers], latest[movers]
            count, segments, latest = remaining, segments[:remaining], latest[:remaining]
    return tokens


def _remember(model: Any, packed: PackedModel, embedded: Tensor, padding_bias: Tensor | None) -> Tensor:
    """Encode, and return each decoder block's keys and values [blocks, 2, B, H, S, K]."""
    config, (count, frames, _) = model.config, embedded.shape
    bias = model.encoder.block[0].layer[0].SelfAttention.compute_bias(frames, frames).float().contiguous()
    memory = bias.new_empty(len(packed.decoder), 2, count, config.num_heads, frames, config.d_kv)
    at_once = max(_FRAMES_AT_ONCE // frames, 1)
    for first in range(0, count, at_once):
        part = slice(first, first + at_once)
        hidden = embedded[part].to(torch.float32, copy=True)
        for block in packed.encoder:
            block.encode(hidden, bias if padding_bias is None else bias + padding_bias[part])
        encoded = model.encoder.final_layer_norm(hidden)
        for block, remembered in zip(packed.decoder, memory, strict=True):
            remembered[:, part] = block.by_head(block.remember(encoded), 2)
    return memory
