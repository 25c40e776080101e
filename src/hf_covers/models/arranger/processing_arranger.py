"""Lead sheets in, arrangements out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from transformers import BatchFeature, ProcessorMixin

from ...errors import InputError
from ...music import Arrangement, LeadSheet, Note
from ..styles import known_style
from .bars import SEGMENT_BARS, Bar, cut_into_bars
from .configuration_arranger import ArrangerConfig, ArrangerSeq2SeqConfig, ArrangerVaeConfig
from .returns import with_returns
from .tokenization_arranger import IGNORED, ArrangerTokenizer, Row, padded
from .vocabulary import TICKS, Vocabulary

FEWEST_REFERENCE_BARS, FEWEST_REFERENCE_NOTES = 2, 12


class ArrangerProcessor(ProcessorMixin):
    """Prepares `generate` (by calling it) and `forward` (by `encode`), and reads the result (`decode`).

    The settings repeat those of the model's config, from which `for_config` takes them.
    """

    def __init__(
        self,
        model_type: str = "arranger-decoder",
        styles: Sequence[str] = (),
        vocabulary: str = "grouped",
        style_every_bar: bool = True,
        use_chords: bool = True,
        max_rows: int = 384,
    ):
        super().__init__()
        self.model_type, self.styles, self.vocabulary = model_type, list(styles), vocabulary
        self.style_every_bar, self.use_chords, self.max_rows = style_every_bar, use_chords, max_rows
        self.speller = ArrangerTokenizer(Vocabulary(vocabulary, styles), style_every_bar, use_chords)

    @classmethod
    def for_config(cls, config: ArrangerConfig) -> "ArrangerProcessor":
        return cls(
            config.model_type,
            config.styles,
            config.vocabulary,
            config.style_every_bar,
            config.use_chords,
            config.max_rows,
        )

    @property
    def takes_reference(self) -> bool:
        return self.model_type == ArrangerVaeConfig.model_type

    def __call__(
        self,
        sheets: LeadSheet | Sequence[LeadSheet],
        style: str | None = None,
        like: Arrangement | Sequence[Arrangement] | None = None,
    ) -> BatchFeature:
        """The inputs of `generate`. `like` is Model 3's reference: one for all the sheets, or one each."""
        sheets = [sheets] if isinstance(sheets, LeadSheet) else sheets
        inputs: dict[str, Any] = {
            "songs": [with_returns(self._bars(sheet)) for sheet in sheets],
            "styles": [self.known_style(style)] * len(sheets),
        }
        if isinstance(like, Arrangement):
            inputs["reference_ids"] = [self.reference_ids(like)] * len(sheets)
        elif like is not None:
            inputs["reference_ids"] = [self.reference_ids(reference) for reference in like]
        return BatchFeature(inputs)

    def known_style(self, style: str | None) -> str | None:
        """`style` as the model spells it, or the default style for None."""
        if style is not None and self.takes_reference:
            raise InputError(f"{self.model_type} has no named styles: it takes its style from a reference")
        return known_style(style, self.styles)

    def reference_ids(self, reference: Arrangement) -> Tensor:
        """A reference performance as segments of eight bars: [segments, rows, tokens a row]."""
        if not self.takes_reference:
            raise InputError(f"{self.model_type} takes a named style; only arranger-vae takes a reference")
        bars = [bar for bar in self._reference_bars(reference) if bar.performance]
        if len(bars) < FEWEST_REFERENCE_BARS or len(reference.notes) < FEWEST_REFERENCE_NOTES:
            raise InputError(
                f"the reference is too short to have a style: it needs {FEWEST_REFERENCE_NOTES} notes "
                f"and {FEWEST_REFERENCE_BARS} bars"
            )
        firsts = range(0, max(len(bars) - SEGMENT_BARS // 2, 1), SEGMENT_BARS)
        return self._batch([self.speller.performance_alone(bars[first : first + SEGMENT_BARS]) for first in firsts])

    def encode(
        self,
        arrangements: Sequence[Arrangement],
        references: Sequence[Arrangement] | None = None,
        endings: Sequence[bool] | None = None,
    ) -> BatchFeature:
        """The inputs of `forward`, with labels.

        Model 3's `references` default to the arrangements themselves. `endings` says which arrangements
        run to the end of their songs; by default, all.
        """
        interleaved = self.model_type != ArrangerSeq2SeqConfig.model_type
        passages, sequences, masks = [], [], []
        for arrangement, ends in zip(arrangements, endings or [True] * len(arrangements), strict=True):
            bars = self._bars(arrangement.sheet, arrangement.melody + arrangement.accompaniment)
            bars[-1].last = ends
            bars = bars if interleaved else bars[:SEGMENT_BARS]
            style = None if self.takes_reference else self.known_style(arrangement.style)
            rows, performed = self.speller.sequence(bars, style, interleaved)
            passages.append(bars)
            sequences.append(rows)
            masks.append(torch.tensor(performed[: self.max_rows]))
        input_ids, predicted = self._batch(sequences), self.speller.vocabulary.predicted
        labelled = torch.nn.utils.rnn.pad_sequence(masks, batch_first=True)[..., None]
        labelled = labelled & (input_ids >= predicted.start) & (input_ids < predicted.stop)
        inputs = {"input_ids": input_ids, "labels": input_ids.where(labelled, IGNORED)}
        if not interleaved:
            inputs["lead_sheet_ids"] = self._batch([self.speller.lead_sheet_alone(bars) for bars in passages])
        if self.takes_reference:
            segments = [self._reference_bars(reference)[:SEGMENT_BARS] for reference in references or arrangements]
            inputs["reference_ids"] = self._batch([self.speller.performance_alone(bars) for bars in segments])
        return BatchFeature(inputs)

    def decode(self, rows: Tensor | Sequence[Row], sheet: LeadSheet) -> Arrangement:
        """One song's output of `generate` as notes. Melody notes get the lead sheet's exact timing back."""
        melody, accompaniment = [], []
        performance = self.speller.strikes(rows.tolist() if isinstance(rows, Tensor) else rows)
        for bar, strikes in zip(self._bars(sheet), performance, strict=False):
            for tick, pitch, ticks, velocity in strikes:
                if tick in bar.melody and bar.melody[tick].pitch == pitch:
                    melody += [replace(note, velocity=velocity) for note in bar.sources[tick]]
                else:
                    start = round(bar.start * TICKS) + tick
                    accompaniment.append(Note(start / TICKS, (start + ticks) / TICKS, pitch, velocity))
        return Arrangement(sheet, melody, accompaniment)

    def _bars(self, sheet: LeadSheet, performance: Sequence[Note] = ()) -> list[Bar]:
        return cut_into_bars(sheet, self.speller.vocabulary, performance)

    def _reference_bars(self, reference: Arrangement) -> list[Bar]:
        """Only the notes: a style is not to be read from the reference's chords or its place in a song."""
        bars = self._bars(LeadSheet(reference.sheet.grid, [], []), reference.melody + reference.accompaniment)
        bars[-1].last = False
        return bars

    def _batch(self, sequences: list[list[Row]]) -> Tensor:
        return padded([rows[: self.max_rows] for rows in sequences])
