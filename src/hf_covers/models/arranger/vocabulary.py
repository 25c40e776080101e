"""The arrangers' tokens, in two settings.

`grouped` takes any metre and triplets, and puts all the tokens of an event in one row, so that a note
costs one step. `thesis` is table A.1 of the style-transfer thesis: plain REMI, one token a row.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from ...music.chord import QUALITIES, Chord
from ...music.note import PIANO_KEYS

TICKS = 12  # in a beat
PAD, END = 0, 1  # END closes each bar of a performance
# The slots of a grouped note's row. Chord, bass and melody are given by the lead sheet, never predicted.
POSITION, CHORD, BASS, MELODY, PITCH, DURATION, VELOCITY = range(7)


class Scale:
    """A run of token ids that stand for ascending values. A value between two takes the nearer."""

    def __init__(self, first_id: int, values: Sequence[int]):
        self.values = list(values)
        self.ids = range(first_id, first_id + len(values))
        self._borders = [(low + high) / 2 for low, high in pairwise(values)]

    def id(self, value: float) -> int:
        return self.ids.start + bisect_left(self._borders, value)

    def value(self, token: int) -> int:
        return self.values[token - self.ids.start]

    def nearest(self, value: float) -> int:
        return self.values[bisect_left(self._borders, value)]


class Vocabulary:
    """Token ids. Predicted tokens come first and styles last, so a new style moves no other id."""

    def __init__(self, setting: str, styles: Sequence[str]):
        if setting not in ("grouped", "thesis"):
            raise ValueError(f"unknown vocabulary {setting!r}; known: grouped, thesis")
        self.grouped = grouped = setting == "grouped"
        self.size = END + 1
        self.longest_bar = (6 if grouped else 4) * TICKS
        if grouped:
            self.position = self._add([t for t in range(self.longest_bar) if t % 3 == 0 or t % 4 == 0])
        else:
            self.position = self._add(range(0, self.longest_bar, 3))
        self.pitch = self._add(PIANO_KEYS)
        if grouped:
            self.duration = self._add([3, 4, 6, 8, 9, 12, 15, 18, 21, 24, 30, 36, 42, 48, 60, 72, 96])
        else:
            self.duration = self._add([*range(3, 49, 3), 96])
        self.velocity = self._add(range(24, 115, 6) if grouped else range(40, 115, 2))
        self.predicted = range(END, self.size)

        self.bar, self.lead_sheet, self.performance = self._add(range(3)).ids
        self.tempo = self._add(range(48, 205, 12) if grouped else range(32, 225, 3))
        self._chord = self._add(range(1 + 12 * len(QUALITIES)))
        self._qualities = {quality: index for index, quality in enumerate(QUALITIES)}
        if grouped:
            self.bass = self._add(range(12))
            self.melody = self._add(PIANO_KEYS)
            self.bar_length = self._add(range(6, self.longest_bar + 1, 6))
            self.pulse_length = self._add([6, 12, 18, 24, 36])
            self.energy = self._add([0, 32, 52, 64, 76, 96, 127])
            (self.last_bar,) = self._add(range(1)).ids
        self.style = dict(zip(styles, self._add(range(len(styles))).ids, strict=True))

    @property
    def row_width(self) -> int:
        return VELOCITY + 1 if self.grouped else 1

    @property
    def slots(self) -> dict[int, range]:
        """The ids that each predicted slot of a row can hold."""
        if not self.grouped:
            return {0: self.predicted}
        return {
            POSITION: range(END, self.position.ids.stop),
            PITCH: self.pitch.ids,
            DURATION: self.duration.ids,
            VELOCITY: self.velocity.ids,
        }

    def chord(self, chord: Chord | None) -> int:
        return self._chord.ids[1 + 12 * self._qualities[chord.quality] + chord.root if chord else 0]

    def _add(self, values: Sequence[int]) -> Scale:
        scale = Scale(self.size, values)
        self.size = scale.ids.stop
        return scale
