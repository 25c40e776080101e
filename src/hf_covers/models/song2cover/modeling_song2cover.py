"""transformers' Pop2Piano, with the arranger in `forward` and our own `generate`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm
from transformers import GenerationConfig, Pop2PianoForConditionalGeneration
from transformers import initialization as init

from ...errors import InputError
from ..hardware import dtype_for
from ..linear import KeepsPacked
from ..sampling import Sampler
from ..styles import known_style
from .configuration_song2cover import Song2CoverConfig
from .decoding import Chooser, decode
from .packed import PackedModel
from .tokenization_song2cover import FIRST_ARRANGER

MAX_LENGTH = 256  # tokens a segment, where the generation config gives no limit
_CACHE_BYTES = 640_000_000  # of keys and values, which bounds the segments that are decoded together
_MOST_SEGMENTS = 160


def generation_config(arrangers: Sequence[str], **settings: Any) -> GenerationConfig:
    """A fresh one, since one that is made from a model's config loses its arrangers on loading."""
    tokens = {name: FIRST_ARRANGER + index for index, name in enumerate(arrangers)}
    special = {"decoder_start_token_id": 0, "pad_token_id": 0, "eos_token_id": 1, "max_length": MAX_LENGTH}
    return GenerationConfig(**{**special, **settings}, composer_to_feature_token=tokens)


class Song2CoverModel(KeepsPacked, Pop2PianoForConditionalGeneration):
    config: Song2CoverConfig
    accepts_loss_kwargs = False  # the loss is a mean already, which a Trainer must scale when it accumulates

    def __init__(self, config: Song2CoverConfig):
        super().__init__(config)
        self.generation_config = generation_config([f"composer{n + 1}" for n in range(config.composer_vocab_size)])

    @property
    def styles(self) -> list[str]:
        """The arrangers' names, in the order of their embeddings."""
        tokens = getattr(self.generation_config, "composer_to_feature_token", None) or {}
        return sorted(tokens, key=tokens.__getitem__)

    def style_id(self, style: str | None) -> int:
        if not self.styles:
            raise InputError("its generation_config.json names no arrangers (composer_to_feature_token)")
        tokens = self.generation_config.composer_to_feature_token
        return tokens[known_style(style, list(tokens))] - min(tokens.values())

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        arranger_ids: Tensor | None = None,
        **others: Any,
    ) -> Any:
        """`arranger_ids` [segments] index `styles`. Without them, every segment is the first arranger's."""
        if input_features is not None:
            arranger_ids = torch.tensor([self.style_id(None)]) if arranger_ids is None else arranger_ids
            others["inputs_embeds"], attention_mask = self._led_by(arranger_ids, input_features, attention_mask)
        return super().forward(attention_mask=attention_mask, labels=labels, **others)

    @torch.no_grad()
    def generate(
        self,
        input_features: Tensor,
        attention_mask: Tensor | None = None,
        composer: str | None = None,
        *,
        max_length: int | None = None,
        do_sample: bool | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        precision: str = "auto",
        progress: bool = False,
    ) -> Tensor:
        """Tokens [segments, steps], as the port returns them. Options hold for this call only.

        Decoding is greedy unless `do_sample`, `temperature` or `top_p` is given here or in the generation config.
        """
        settings, arranger = self.generation_config, torch.tensor([self.style_id(composer)])
        length = max_length or settings.max_length or MAX_LENGTH
        if do_sample is None:
            do_sample = bool(temperature or top_p or settings.do_sample)
        nucleus = (temperature or settings.temperature or 1.0, top_p or settings.top_p or 1.0)
        packed, batches = self.packed(precision), []
        indices = torch.arange(len(input_features)).tensor_split(self._batch_count(input_features, length))
        for part in tqdm(indices, "Arranging", unit="batch", leave=False, disable=not progress):
            mask = None if attention_mask is None else attention_mask[part]
            choose = _sampling(*nucleus, seed, part.tolist()) if do_sample else _greedy
            batches.append(decode(self, packed, *self._led_by(arranger, input_features[part], mask), length, choose))
        tokens = torch.cat(batches)
        return tokens[:, : 1 + int((tokens[:, :-1] == self.config.eos_token_id).cumsum(1).eq(0).sum(1).max())]

    def packed(self, precision: str) -> PackedModel:
        dtype = dtype_for(precision, self.device.type)
        return self._kept(lambda: PackedModel(self, dtype), self.parameters(), dtype)

    def _led_by(self, arranger_ids: Tensor, features: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The features and their mask, with the arranger's embedding as a first frame."""
        features = features.to(self.device, self.dtype)
        embedded = self.mel_conditioner(features, arranger_ids.to(self.device).expand(len(features)), 0)
        return embedded, None if mask is None else torch.cat([mask[:, :1], mask], 1).to(self.device)

    def _batch_count(self, features: Tensor, length: int) -> int:
        config, (segments, frames, _) = self.config, features.shape
        # Only the rows that are written take memory, and few segments reach half the limit.
        rows = frames + max(length // 2, min(length, 64))
        bytes_each = 4 * 2 * config.num_decoder_layers * config.num_heads * config.d_kv * rows
        return math.ceil(segments / min(max(_CACHE_BYTES // bytes_each, 1), _MOST_SEGMENTS))

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self.lm_head and not self.config.scale_decoder_outputs:  # a deviation of 1 suits a scaled head
            init.normal_(self.lm_head.weight, std=self.config.d_model**-0.5)


def _greedy(logits: Tensor, segments: Tensor, step: int) -> Tensor:
    return logits.argmax(1)


def _sampling(temperature: float, top_p: float, seed: int | None, indices: list[int]) -> Chooser:
    samplers = [
        Sampler(temperature, top_p, np.random.default_rng(None if seed is None else [seed, i])) for i in indices
    ]

    def choose(logits: Tensor, segments: Tensor, step: int) -> Tensor:
        rows = zip(segments.tolist(), logits.numpy(force=True), strict=True)
        return torch.tensor([samplers[segment](row) for segment, row in rows], device=logits.device)

    return choose
