"""The three arrangers of the style-transfer thesis, as transformers models.

Token tensors are [sequences, rows, tokens a row].
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm.auto import tqdm
from transformers import GenerationMixin, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from ..sampling import Sampler
from .bars import SEGMENT_BARS, Bar, Strike
from .configuration_arranger import (
    ArrangerConfig,
    ArrangerDecoderConfig,
    ArrangerSeq2SeqConfig,
    ArrangerVaeConfig,
)
from .decoding import perform
from .grammar import Performer
from .layers import CrossAttention, RowHead, Stack, padding_mask
from .passages import BATCH_SIZE, in_batches, sections
from .tokenization_arranger import IGNORED, ArrangerTokenizer, Row, padded
from .vocabulary import PAD, Vocabulary

_TEXTURES, _TEXTURE_SCALE = 3, 3.0  # a deviation of texture stands well clear of the latent's noise


@dataclass
class ArrangerOutput(ModelOutput):
    """`token_loss` is in nats a predicted token. `loss` adds Model 3's weighted divergence to it."""

    loss: Tensor | None = None
    token_loss: Tensor | None = None
    last_hidden_state: Tensor | None = None


class ArrangerModel(PreTrainedModel, GenerationMixin):
    """What the three models share: a decoder over rows of tokens, its loss, and `generate`."""

    config_class = ArrangerConfig
    base_model_prefix = "arranger"
    interleaved = True  # the decoder reads each bar of lead sheet just before it performs it

    def __init__(self, config: ArrangerConfig):
        super().__init__(config)
        self.vocabulary = Vocabulary(config.vocabulary, config.styles)
        self.tokenizer = ArrangerTokenizer(self.vocabulary, config.style_every_bar, config.use_chords)
        self.decoder = Stack(config, self.vocabulary, config.num_hidden_layers, True, cross=not self.interleaved)
        self.head = RowHead(config, self.vocabulary)

    @torch.inference_mode()
    def generate(
        self,
        songs: Sequence[list[Bar]],
        styles: Sequence[str | None],
        reference_ids: Sequence[Tensor] | None = None,
        *,
        seed: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        hold_melody: bool = True,
        progress: bool = False,
    ) -> Tensor:
        """Perform the songs that the processor prepared, and return the rows for its `decode`.

        With a seed, a song gets the same performance whatever else is in the batch.
        """
        temperature = temperature or self.generation_config.temperature or 1.0
        top_p = top_p or self.generation_config.top_p or 1.0
        decoder = partial(self.decoder, embeddings=self._emphasised() if hold_melody else None)
        played: list[dict[int, list[Strike]]] = [{} for _ in songs]
        performances: list[list[Row]] = [[] for _ in songs]

        def player(song: int, bars: list[Bar], meter: tqdm) -> tuple[Performer, Sampler]:
            settings = (styles[song], self.interleaved, hold_melody, self.config.instrument)
            random = np.random.default_rng(None if seed is None else [seed, round(bars[0].start), *_fingerprint(bars)])
            performer = Performer(self.tokenizer, bars, *settings, played[song], meter.update)
            return performer, Sampler(temperature, top_p, random)

        with tqdm(total=sum(map(len, songs)), desc="Arranging", unit="bar", leave=False, disable=not progress) as meter:
            for batch in in_batches(self._passages(bars, hold_melody) for bars in songs):
                references = reference_ids and [reference_ids[song] for song, _ in batch]
                conditions = self._conditions([bars for _, bars in batch], references)
                players = [player(song, bars, meter) for song, bars in batch]
                perform(decoder, self.head, self.config, players, conditions)
                for (song, _), (performer, _) in zip(batch, players, strict=True):
                    performances[song] += performer.performance
        return padded(performances)

    def _passages(self, bars: list[Bar], hold_melody: bool) -> list[list[Bar]]:
        return sections(bars) if hold_melody else [bars]

    def _emphasised(self) -> Tensor:
        """The embeddings, with those of the styles and of the energies moved apart, as the generation config says.

        A small model follows these tokens only half-way, since the bars before tell it more.
        """
        vocabulary, settings = self.vocabulary, self.generation_config
        table = self.decoder.tokens(torch.arange(vocabulary.size, device=self.device))
        styles = list(vocabulary.style.values())
        if styles:
            table[styles] = torch.lerp(table[styles[0]], table[styles], getattr(settings, "style_emphasis", 1.0))
        if not vocabulary.grouped:
            return table
        energies, usual = list(vocabulary.energy.ids), table[vocabulary.energy.id(64)]
        table[energies] = torch.lerp(usual, table[energies], getattr(settings, "energy_emphasis", 1.0))
        fuller = table[vocabulary.energy.id(96)] - table[vocabulary.energy.id(32)]
        for style, share in getattr(settings, "style_energy", {}).items():
            if style in vocabulary.style:
                table[vocabulary.style[style]] += share * fuller
        return table

    def _conditions(self, passages: list[list[Bar]], references: Sequence[Tensor] | None) -> dict[str, Tensor]:
        """The decoder's other inputs when generating, a row a passage."""
        return {}

    def _decode(self, input_ids: Tensor, labels: Tensor | None, **conditions: Tensor) -> ArrangerOutput:
        hidden = self.decoder(input_ids, **conditions)
        if labels is None:
            return ArrangerOutput(last_hidden_state=hidden)
        predicted = labels[:, 1:, 0] != IGNORED
        widened = self.head.widen(hidden[:, :-1][predicted])
        rows, targets = input_ids[:, 1:][predicted], labels[:, 1:][predicted]
        total = hidden.new_zeros((), dtype=torch.float32)
        for slot, ids in self.head.slots.items():
            target = torch.where(targets[:, slot] == IGNORED, IGNORED, targets[:, slot] - ids.start)
            total = total + F.cross_entropy(self.head(widened, rows[:, :slot]).float(), target, reduction="sum")
        loss = total / (targets != IGNORED).sum()
        return ArrangerOutput(loss=loss, token_loss=loss, last_hidden_state=hidden)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            fresh = torch.randn_like(module.weight) * 0.1
            if module.padding_idx is not None:
                fresh[PAD] = 0
            init.copy_(module.weight, fresh)
        else:
            super()._init_weights(module)


def _fingerprint(bars: list[Bar]) -> list[int]:
    """Part of the seed, so that one seed does not give different songs the same random draws."""
    return [sum(strike.pitch + strike.tick for bar in bars[:SEGMENT_BARS] for strike in bar.melody.values())]


class ArrangerDecoderModel(ArrangerModel):
    """Model 1."""

    config_class = ArrangerDecoderConfig

    def __init__(self, config: ArrangerDecoderConfig):
        super().__init__(config)
        self.post_init()

    def forward(self, input_ids: Tensor, labels: Tensor | None = None) -> ArrangerOutput:
        """`labels` are `input_ids` with -100 for every given token. They are shifted here."""
        return self._decode(input_ids, labels)


class ArrangerSeq2SeqModel(ArrangerModel):
    """Model 2. It covers a song eight bars at a time."""

    config_class = ArrangerSeq2SeqConfig
    interleaved = False

    def __init__(self, config: ArrangerSeq2SeqConfig):
        super().__init__(config)
        self.encoder = Stack(config, self.vocabulary, config.num_encoder_layers, causal=False, cross=False)
        self.post_init()

    def forward(self, input_ids: Tensor, lead_sheet_ids: Tensor, labels: Tensor | None = None) -> ArrangerOutput:
        return self._decode(input_ids, labels, **self._remember(lead_sheet_ids))

    def _passages(self, bars: list[Bar], hold_melody: bool) -> list[list[Bar]]:
        return [bars[first : first + SEGMENT_BARS] for first in range(0, len(bars), SEGMENT_BARS)]

    def _conditions(self, passages: list[list[Bar]], references: Sequence[Tensor] | None) -> dict[str, Tensor]:
        rows = [self.tokenizer.lead_sheet_alone(bars)[: self.config.max_rows] for bars in passages]
        return self._remember(padded(rows).to(self.device))

    def _remember(self, lead_sheet_ids: Tensor) -> dict[str, Tensor]:
        encoded = self.encoder(lead_sheet_ids)
        layers = [layer for layer in self.decoder.modules() if isinstance(layer, CrossAttention)]
        memory = torch.stack([layer.remember(encoded) for layer in layers], 1)
        return {"memory": memory, "memory_mask": padding_mask(lead_sheet_ids)}


class ArrangerVaeModel(ArrangerModel):
    """Model 3."""

    config_class = ArrangerVaeConfig

    def __init__(self, config: ArrangerVaeConfig):
        super().__init__(config)
        self.encoder = Stack(config, self.vocabulary, config.num_encoder_layers, causal=False, cross=False)
        self.to_posterior = nn.Linear(config.hidden_size, 2 * config.latent_size)
        self.from_latent = nn.Linear(config.latent_size, config.hidden_size, bias=False)
        self.post_init()

    def posterior(self, reference_ids: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log variance [sequences, latent size] of each reference's style."""
        real = reference_ids[..., :1] != PAD
        pooled = (self.encoder(reference_ids) * real).sum(1) / real.sum(1)
        mean, log_variance = self.to_posterior(pooled).float().chunk(2, -1)
        return mean, log_variance

    def forward(
        self,
        input_ids: Tensor,
        reference_ids: Tensor,
        labels: Tensor | None = None,
        kl_weight: float = 1.0,
        textures: Tensor | None = None,
    ) -> ArrangerOutput:
        """`textures` [sequences, 3] are the references', in deviations from the usual."""
        mean, log_variance = self.posterior(reference_ids)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        output = self._decode(input_ids, labels, style=self._style(latent))
        if output.loss is not None:
            divergence = ((mean**2 + log_variance.exp() - 1 - log_variance) / 2).mean(0)
            output.loss = output.loss + kl_weight * divergence.clamp(min=self.config.free_bits).mean()
        if output.loss is not None and textures is not None:
            misses = F.smooth_l1_loss(mean[:, :_TEXTURES] / _TEXTURE_SCALE, textures)
            output.loss = output.loss + self.config.texture_weight * misses
        return output

    def _conditions(self, passages: list[list[Bar]], references: Sequence[Tensor] | None) -> dict[str, Tensor]:
        """A long reference is several segments, whose styles are averaged. With none, the prior's mean."""
        latents = torch.zeros(len(passages), self.config.latent_size, device=self.device)
        for segments in {id(each): each for each in references or []}.values():  # a song's passages share theirs
            means = [self.posterior(batch.to(self.device))[0] for batch in segments.split(BATCH_SIZE)]
            latents[[each is segments for each in references or []]] = torch.cat(means).mean(0)
        if self.config.texture_weight:
            textures = latents[:, :_TEXTURES].clamp(-2.5 * _TEXTURE_SCALE, 2.5 * _TEXTURE_SCALE)
            latents[:, :_TEXTURES] = textures * getattr(self.generation_config, "texture_emphasis", 1.0)
        return {"style": self._style(latents)}

    def _style(self, latent: Tensor) -> Tensor:
        return self.from_latent(latent.to(self.dtype))[:, None]
