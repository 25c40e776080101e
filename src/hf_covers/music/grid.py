"""The map between beats and seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .metre import Metre

BPM_DECIMALS = 3  # a MIDI file keeps this much of a tempo


class Tempo(NamedTuple):
    """From `beat` on, there are `bpm` quarter notes a minute."""

    beat: float
    bpm: float


@dataclass(frozen=True)
class BeatGrid:
    """The tempo changes, of which the first is at beat 0, and the metre of every bar.

    A pickup is a short first bar. The last tempo holds past the last bar.
    """

    tempos: tuple[Tempo, ...]
    metres: tuple[Metre, ...]

    @classmethod
    def steady(cls, bpm: float, metres: Sequence[Metre]) -> "BeatGrid":
        return cls((Tempo(0.0, bpm),), tuple(metres))

    @classmethod
    def through(cls, beats: ArrayLike, seconds: ArrayLike, metres: Sequence[Metre]) -> "BeatGrid":
        """The grid that puts each of `beats` at its time in `seconds`. Both start at 0."""
        bpms = np.round(60 * np.diff(beats) / np.diff(seconds), BPM_DECIMALS)
        changes = np.flatnonzero(np.diff(bpms, prepend=0))
        return cls(tuple(map(Tempo, np.asarray(beats, float)[changes].tolist(), bpms[changes].tolist())), tuple(metres))

    @cached_property
    def bar_lines(self) -> list[float]:
        """The beat on which each bar starts, then the end of the last."""
        return list(accumulate((metre.beats for metre in self.metres), initial=0.0))

    @cached_property
    def pulse_lines(self) -> list[float]:
        """The beat on which each felt pulse starts, then the end of the last."""
        return list(accumulate((pulse for metre in self.metres for pulse in metre.pulses), initial=0.0))

    @property
    def end(self) -> float:
        return self.bar_lines[-1]

    def to_seconds(self, beats: ArrayLike) -> np.ndarray:
        change_beats, change_seconds, periods = self._changes
        index = np.maximum(np.searchsorted(change_beats, np.asarray(beats), "right") - 1, 0)
        return change_seconds[index] + (beats - change_beats[index]) * periods[index]

    def to_beats(self, seconds: ArrayLike) -> np.ndarray:
        change_beats, change_seconds, periods = self._changes
        index = np.maximum(np.searchsorted(change_seconds, np.asarray(seconds), "right") - 1, 0)
        return change_beats[index] + (seconds - change_seconds[index]) / periods[index]

    @cached_property
    def _changes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each tempo: its beat, its second, and its seconds a beat."""
        beats, bpms = np.array(self.tempos, float).T
        periods = 60 / bpms
        return beats, np.concatenate([[0], np.cumsum(np.diff(beats) * periods[:-1])]), periods
