"""A lead sheet and its performance cut into bars of ticks, as the arrangers read them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...music import Chord, LeadSheet, Metre, Note
from ...music.note import BREATH, PIANO_KEYS, legato, monophonic
from ...music.quantise import triplet_beats
from .vocabulary import TICKS, Vocabulary

SEGMENT_BARS = 8  # what an encoder reads at once


class Strike(NamedTuple):
    """A note in ticks from its bar line."""

    tick: int
    pitch: int
    ticks: int
    velocity: int


@dataclass
class Bar:
    start: float  # beats
    pulses: list[int]  # ticks
    bpm: float
    energy: int | None
    last: bool = False
    anchors: list[int] = field(default_factory=list)  # the ticks that start the groups of an uneven metre
    triplets: set[int] = field(default_factory=set)  # the beats, from the bar line, that are divided in three
    original: "Bar | None" = None  # the first playing of a bar that comes back
    chord_at: list[Chord | None] = field(default_factory=list)  # at each tick
    melody_at: list[int] = field(default_factory=list)  # the sounding pitch at each tick; 0 in a rest
    melody: dict[int, Strike] = field(default_factory=dict)  # by tick
    sources: dict[int, list[Note]] = field(default_factory=dict)  # the lead sheet's notes at each such tick
    performance: list[Strike] = field(default_factory=list)  # by tick, then from the top down

    @property
    def ticks(self) -> int:
        return sum(self.pulses)

    @property
    def new_chords(self) -> list[int]:
        """The pulses, in ticks, on which a chord begins."""
        chords = ((tick, self.chord_at[tick]) for tick in accumulate(self.pulses[:-1], initial=0))
        return [tick for tick, chord in chords if chord and round((chord.start - self.start) * TICKS) == tick]


def cut_into_bars(sheet: LeadSheet, vocabulary: Vocabulary, performance: Sequence[Note] = ()) -> list[Bar]:
    bars = _empty_bars(sheet, vocabulary.longest_bar)
    starts = [bar.start for bar in bars]

    _mark_triplets(bars, [note.start for note in performance or sheet.melody])

    def place(note: Note) -> tuple[Bar, Strike]:
        index = max(bisect_right(starts, note.start + 1 / 8) - 1, 0)
        bar = bars[index]
        step = 4 if int(note.start - bar.start) in bar.triplets else 3
        tick = round((note.start - bar.start) * TICKS / step) * step
        tick = vocabulary.position.nearest(min(tick, bar.ticks - 3))
        ticks = vocabulary.duration.nearest(note.duration * TICKS)
        return bar, Strike(tick, note.within(PIANO_KEYS).pitch, ticks, note.velocity)

    # One timeline of ticks for the whole song; each bar then takes its slice.
    length = round(sheet.grid.end * TICKS) + vocabulary.longest_bar
    chord_at: list[Chord | None] = [None] * length
    for chord in sheet.chords:
        span = slice(max(round(chord.start * TICKS), 0), max(round(chord.end * TICKS), 0))
        chord_at[span] = [chord] * len(chord_at[span])
    melody_at = np.zeros(length, int)
    line = monophonic(sheet.melody)
    for note, held in zip(line, legato(line, BREATH), strict=True):
        bar, strike = place(note)
        bar.sources.setdefault(strike.tick, []).append(note)
        if strike.tick not in bar.melody:
            bar.melody[strike.tick] = strike
            onset = round(bar.start * TICKS) + strike.tick
            melody_at[onset : max(round(held.end * TICKS), onset + 1)] = strike.pitch
    for note in performance:
        bar, strike = place(note)
        bar.performance.append(strike)
    for bar in bars:
        span = slice(round(bar.start * TICKS), round(bar.start * TICKS) + bar.ticks)
        bar.chord_at, bar.melody_at = chord_at[span], melody_at[span].tolist()
        by_key = {(strike.tick, -strike.pitch): strike for strike in bar.performance}
        bar.performance = [by_key[key] for key in sorted(by_key)]
    return bars


def _mark_triplets(bars: list[Bar], onsets: list[float]) -> None:
    """In a song that swings, so do the beats that its notes leave undivided."""
    triplets = triplet_beats(onsets)
    straight = {int(onset) for onset in onsets if abs(onset - round(onset)) > 1 / 8} - triplets
    for bar in bars:
        if bar.start == int(bar.start) and set(bar.pulses) == {TICKS}:
            beats = range(int(bar.start), int(bar.start) + len(bar.pulses))
            swings = len(triplets) > len(straight)
            bar.triplets = {b - beats[0] for b in beats if b in triplets or (swings and b not in straight)}


def _empty_bars(sheet: LeadSheet, longest: int) -> list[Bar]:
    grid, bars = sheet.grid, []
    bpms = grid.bar_bpms.tolist()
    for index, metre in enumerate(grid.metres):
        energy = sheet.energy[index] if index < len(sheet.energy) else None
        groups = [round(beat * TICKS) for beat in accumulate(metre.pulses, initial=0)] if metre.uneven else []
        pieces = list(_pieces(metre, longest))
        for offset, pulses in zip(accumulate(map(sum, pieces), initial=0), pieces, strict=False):
            anchors = [tick - offset for tick in groups if 0 <= tick - offset < sum(pulses)]
            bars.append(Bar(grid.bar_lines[index] + offset / TICKS, pulses, bpms[index], energy, anchors=anchors))
    bars[-1].last = True
    return bars


def _pieces(metre: Metre, longest: int) -> Iterator[list[int]]:
    """The bar's pulses in ticks. A bar too long for the vocabulary is read as several: 9/4 as 4/4 and 5/4."""
    pulses: list[int] = []
    for beats in metre.pulses:
        pulses += [TICKS] * int(beats) if beats == int(beats) else [max(round(beats * TICKS), 1)]
    while sum(pulses) > longest:
        count = bisect_right(list(accumulate(pulses)), 4 * TICKS)
        if count == 0:
            pulses[:1] = [4 * TICKS, pulses[0] - 4 * TICKS]
            continue
        yield pulses[:count]
        pulses = pulses[count:]
    yield pulses
