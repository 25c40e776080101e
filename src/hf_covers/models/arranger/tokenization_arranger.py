"""Bars to rows of tokens, and rows back to notes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np
import torch

from .bars import Bar, Strike
from .vocabulary import END, PAD, TICKS, Vocabulary

Row = list[int]
IGNORED = -100  # the label of a token that is given, not predicted


def padded(sequences: Sequence[Sequence[Row]]) -> torch.Tensor:
    """[sequences, rows, tokens a row], padded at the end."""
    tensors = [torch.from_numpy(np.array(rows, np.int64)) for rows in sequences]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=PAD)


class ArrangerTokenizer:
    """Spells events. An event is a list of tokens: one row when grouped, else a row a token."""

    def __init__(self, vocabulary: Vocabulary, style_every_bar: bool, use_chords: bool):
        self.vocabulary = vocabulary
        self.style_every_bar = style_every_bar
        self.use_chords = use_chords

    def rows(self, events: Iterable[list[int]]) -> list[Row]:
        width = self.vocabulary.row_width
        if self.vocabulary.grouped:
            return [event + [PAD] * (width - len(event)) for event in events]
        return [[token] for event in events for token in event]

    def opening(self, style: str | None, first_bar: Bar) -> list[Row]:
        """What leads a sequence: the style, and in the thesis's setting the lead sheet's one tempo."""
        vocabulary = self.vocabulary
        event = [] if style is None else [vocabulary.style[style]]
        return self.rows([[*event, vocabulary.tempo.id(first_bar.bpm)]])

    def lead_sheet(self, bar: Bar) -> list[Row]:
        vocabulary = self.vocabulary
        events = []
        if vocabulary.grouped and any(pulse != TICKS for pulse in bar.pulses):
            for tick, pulse in zip(accumulate(bar.pulses, initial=0), bar.pulses, strict=False):
                events.append([vocabulary.position.id(tick), vocabulary.pulse_length.id(pulse)])
        changes = self._chord_changes(bar)
        for tick in sorted({*changes, *bar.melody}):
            # The thesis's lead sheets are on a grid of eighths.
            event = [vocabulary.position.id(tick if vocabulary.grouped else tick // 6 * 6)]
            if tick in changes or vocabulary.grouped:
                event += self._chord(bar, tick)
            if strike := bar.melody.get(tick):
                pitches = vocabulary.melody if vocabulary.grouped else vocabulary.pitch
                event += [pitches.id(strike.pitch), vocabulary.duration.id(strike.ticks)]
            events.append(event)
        return self.rows([[vocabulary.lead_sheet, *self._bar_line(bar)], *events])

    def lead_sheet_alone(self, bars: Sequence[Bar]) -> list[Row]:
        return self.opening(None, bars[0]) + [row for bar in bars for row in self.lead_sheet(bar)]

    def performance_alone(self, bars: Sequence[Bar]) -> list[Row]:
        return [row for bar in bars for row in self.performance_heading(bar, None) + self.performance(bar)]

    def sequence(self, bars: Sequence[Bar], style: str | None, interleaved: bool) -> tuple[list[Row], list[bool]]:
        """A decoder's training sequence, and for each row whether it is part of the performance."""
        rows = self.opening(style, bars[0])
        performed = [False] * len(rows)
        for bar in bars:
            given = (self.lead_sheet(bar) if interleaved else []) + self.performance_heading(bar, style)
            played = self.performance(bar)
            rows += given + played
            performed += [False] * len(given) + [True] * len(played)
        return rows, performed

    def performance_heading(self, bar: Bar, style: str | None) -> list[Row]:
        vocabulary = self.vocabulary
        event = [vocabulary.performance, *self._bar_line(bar), vocabulary.tempo.id(bar.bpm)]
        if self.style_every_bar and style is not None:
            event.append(vocabulary.style[style])
        return self.rows([event])

    def context(self, bar: Bar, tick: int, previous_tick: int | None) -> list[int]:
        """The given tokens between a note's position and its pitch."""
        if self.vocabulary.grouped:
            melody = bar.melody_at[tick]
            return [*self._chord(bar, tick), self.vocabulary.melody.id(melody) if melody else PAD]
        unchanged = previous_tick is not None and bar.chord_at[tick] is bar.chord_at[previous_tick]
        return [] if unchanged else self._chord(bar, tick)

    def performance(self, bar: Bar) -> list[Row]:
        vocabulary = self.vocabulary
        events, previous_tick = [], None
        for tick, pitch, ticks, velocity in bar.performance:
            event = []
            if vocabulary.grouped or tick != previous_tick:
                event = [vocabulary.position.id(tick), *self.context(bar, tick, previous_tick)]
            event += [vocabulary.pitch.id(pitch), vocabulary.duration.id(ticks), vocabulary.velocity.id(velocity)]
            events.append(event)
            previous_tick = tick
        return self.rows([*events, [END]])

    def strikes(self, rows: Sequence[Row]) -> Iterator[list[Strike]]:
        """The notes of each bar of a performance. A note that the rows leave unfinished is left out."""
        vocabulary = self.vocabulary
        bar: list[Strike] = []
        tick, pitch, ticks = 0, 0, 0
        for token in (token for row in rows for token in row):
            if token == END:
                yield bar
                bar, tick, pitch, ticks = [], 0, 0, 0
            elif token in vocabulary.position.ids:
                tick = vocabulary.position.value(token)
            elif token in vocabulary.pitch.ids:
                pitch = vocabulary.pitch.value(token)
            elif token in vocabulary.duration.ids:
                ticks = vocabulary.duration.value(token)
            elif token in vocabulary.velocity.ids and pitch and ticks:
                bar.append(Strike(tick, pitch, ticks, vocabulary.velocity.value(token)))
                pitch, ticks = 0, 0
        if bar:
            yield bar

    def _bar_line(self, bar: Bar) -> list[int]:
        vocabulary = self.vocabulary
        if not vocabulary.grouped:
            return [vocabulary.bar]
        energy = PAD if bar.energy is None else vocabulary.energy.id(bar.energy)
        return [vocabulary.bar_length.id(bar.ticks), energy, vocabulary.last_bar if bar.last else PAD]

    def _chord(self, bar: Bar, tick: int) -> list[int]:
        vocabulary, chord = self.vocabulary, bar.chord_at[tick]
        if not self.use_chords:
            return [PAD, PAD] if vocabulary.grouped else []
        if not vocabulary.grouped:
            return [vocabulary.chord(chord)]
        return [vocabulary.chord(chord), vocabulary.bass.id(chord.lowest) if chord else PAD]

    def _chord_changes(self, bar: Bar) -> set[int]:
        if not self.use_chords:
            return set()
        ticks = [tick for tick in self.vocabulary.position.values if tick < bar.ticks]
        changed = zip(ticks[1:], ticks, strict=False)
        return {0, *(tick for tick, before in changed if bar.chord_at[tick] is not bar.chord_at[before])}
