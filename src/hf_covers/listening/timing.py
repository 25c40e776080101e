"""From evidence, and whatever the user knows better, to a BeatGrid."""

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError, blaming
from ..formats.beats import Beats, read_beats
from ..limits import MAX_BARS, check_count
from ..music import BeatGrid, Metre
from .beats import USUAL_BPM, track_beats
from .downbeats import find_downbeats
from .evidence import FPS, Evidence, span_means
from .grouping import regrouped

SLOWEST_BPM, FASTEST_BPM = 20, 400
_STEADY = 0.025  # seconds: beats this close to one tempo are given that tempo
_ON_THE_BEAT = 0.15  # of a beat
_EARLY_NOTE = 0.1  # seconds: a note this far before the first beat gets a pickup beat


@dataclass(frozen=True)
class Timing:
    """Corrections to what is heard. `docs/covers.md` says exactly what each does."""

    metre: Metre | None = None
    tempo: float | None = None
    first_downbeat: float | None = None
    beats: Beats | None = None

    @classmethod
    def of(
        cls,
        metre: Metre | str | None = None,
        tempo: float | None = None,
        first_downbeat: float | None = None,
        beats: Beats | str | PathLike[str] | None = None,
    ) -> "Timing":
        if tempo is not None and not SLOWEST_BPM <= tempo <= FASTEST_BPM:
            raise InputError(f"the tempo must be from {SLOWEST_BPM} to {FASTEST_BPM} beats a minute, not {tempo:g}")
        if first_downbeat is not None and not first_downbeat >= 0:
            raise InputError(f"the first downbeat must be at 0 seconds or later, not {first_downbeat:g}")
        if tempo is not None and beats is not None:
            raise InputError("give a tempo or a file of beats, not both")
        if isinstance(beats, str | PathLike):
            with blaming(beats):
                beats = read_beats(Path(beats))
        return cls(Metre.parse(metre) if isinstance(metre, str) else metre, tempo, first_downbeat, beats)


def find_grid(evidence: Evidence, timing: Timing, first_note: float = math.inf) -> BeatGrid:
    """A grid over all of `evidence`, which starts early enough for a note at `first_note` seconds."""
    if timing.first_downbeat is not None and timing.first_downbeat >= evidence.seconds:
        raise InputError(f"the first downbeat is past its end, at {evidence.seconds:.1f} seconds")
    metre, given = timing.metre, timing.beats
    counts = _counts(metre, given)
    seconds = given.seconds if given else _steadied(_track(evidence, timing, counts))
    downbeats = given.downbeats if given else None
    if downbeats is None and (timing.first_downbeat is None or metre is None):
        downbeats = find_downbeats(evidence, seconds, _stresses(metre, counts))
    if metre is None:
        assert downbeats is not None
        lengths = np.diff(downbeats)
        metre = Metre.of(int(np.bincount(lengths).argmax()) if len(lengths) else 4, 4)
        counts = metre.groups

    seconds, added = _extended(seconds, evidence.seconds)
    if timing.first_downbeat is not None:
        seconds, anchor = _through(seconds, timing.first_downbeat)
        lines = [anchor]
    else:
        assert downbeats is not None
        lines = (downbeats + added).tolist() or [0]
    if seconds[0] - first_note > _EARLY_NOTE:
        seconds, lines = np.array([0, *seconds]), [line + 1 for line in lines]
    grid = _grid(seconds, lines, metre, counts)
    places = np.arange(0, grid.end, 4 / metre.unit)
    times = grid.to_seconds(places)
    return regrouped(
        grid, places, span_means(evidence.onsets[:, :2].sum(1), FPS, np.maximum(times - 0.04, 0), times + 0.04)
    )


def _counts(metre: Metre | None, given: Beats | None) -> tuple[int, ...]:
    """The length of each counted beat of a bar, in the metre's unit. Uneven metres are counted in that unit."""
    if metre is None:
        return (1,)
    in_units = metre.uneven or len(metre.groups) == 1 or (metre.guessed and len(metre.groupings) > 1)
    if given is not None and given.downbeats is not None:
        listed = int(np.bincount(np.diff(given.downbeats)).argmax())
        if listed not in (metre.count, len(metre.groups)):
            raise InputError(f"the file of beats has {listed} in a bar, which does not fit {metre}")
        in_units = listed == metre.count
    return (1,) * metre.count if in_units else metre.groups


def _stresses(metre: Metre | None, counts: tuple[int, ...]) -> list[tuple[int, ...]] | None:
    """The ways in which the counted beats of a bar may be grouped."""
    if metre is None:
        return None
    count = len(counts)
    if count == metre.count and metre.guessed and len(metre.groupings) > 1:
        return [each.groups for each in metre.groupings]
    if count == metre.count > len(metre.groups):
        return [metre.groups]
    return [(count // 2,) * 2 if count % 2 == 0 and count > 2 else (count,)]


def _track(evidence: Evidence, timing: Timing, counts: tuple[int, ...]) -> np.ndarray:
    if timing.metre is None:
        return track_beats(evidence, (1, 2, 3, 4), timing.tempo or USUAL_BPM, timing.tempo is not None)
    quarters = counts[0] * 4 / timing.metre.unit  # in a counted beat
    multiples = (1, len(counts), len(counts), *([1 / 3] if counts[0] == 3 else []))
    if timing.tempo is None:
        return track_beats(evidence, multiples, USUAL_BPM / quarters, False)
    return track_beats(evidence, multiples, timing.tempo * tempo_unit(timing.metre) / quarters, True)


def tempo_unit(metre: Metre) -> float:
    """The quarter notes in the beat that a given tempo counts: the pulse, or a quarter where pulses differ."""
    even = len(metre.groups) > 1 and not metre.uneven and not (metre.guessed and len(metre.groupings) > 1)
    return metre.pulses[0] if even else 1.0


def _steadied(seconds: np.ndarray) -> np.ndarray:
    """One tempo if one fits; otherwise the same beats without their frame-to-frame jitter."""
    numbers = np.arange(len(seconds))
    inner = slice(1, -1) if len(seconds) > 5 else slice(None)  # the first and last beats are often guesses
    line = np.polyval(np.polyfit(numbers[inner], seconds[inner], 1), numbers)
    if np.quantile(np.abs(line - seconds)[inner], 0.9) < _STEADY:
        return line
    padded = np.pad(seconds, 1, "reflect", reflect_type="odd")
    return seconds + np.clip(np.convolve(padded, [1 / 3] * 3, "valid") - seconds, -_STEADY, _STEADY)


def _extended(seconds: np.ndarray, end: float) -> tuple[np.ndarray, int]:
    """Beats from second 0 until past `end`, and how many were put in front."""
    first_period, last_period = np.mean(np.diff(seconds[:5])), np.mean(np.diff(seconds[-5:]))
    added = math.floor((seconds[0] + 2 * _STEADY) / first_period)
    before = seconds[0] - first_period * np.arange(added, 0, -1)
    after = seconds[-1] + last_period * np.arange(1, (end - seconds[-1]) / last_period + 1)
    return np.concatenate([before, seconds[max(-added, 0) :], after]), added


def _through(seconds: np.ndarray, downbeat: float) -> tuple[np.ndarray, int]:
    """The beats and the index of `downbeat`. If it is between two beats, all were found off the beat, and move."""
    numbers = np.arange(-1, len(seconds) + 1)
    padded = np.pad(seconds, 1, "reflect", reflect_type="odd")
    place = float(np.interp(downbeat, padded, numbers))
    if abs(place - round(place)) > _ON_THE_BEAT:
        seconds = np.interp(numbers[:-1] + place % 1, numbers, padded)
        seconds = seconds[seconds > -2 * _STEADY]
    return seconds, int(np.abs(seconds - downbeat).argmin())


def _grid(seconds: np.ndarray, lines: list[int], metre: Metre, counts: tuple[int, ...]) -> BeatGrid:
    """`lines` index the known downbeats. Before and after them, bars are whole."""
    size, last = len(counts), max(len(seconds) - 1, 1)
    lines = [line for line in lines if 0 <= line < last] or [lines[0] % size]
    lines = sorted({0, *range(lines[0], 0, -size), *lines, *range(lines[-1], last + size, size)})
    check_count(len(lines), MAX_BARS, "bars")
    metres, lengths = [], list[int]()
    for index, length in enumerate(np.diff(lines).tolist()):
        bar = counts[-length:] if index == 0 and length < size else (counts * length)[:length]
        metres.append(metre if length == size else Metre(bar, metre.unit))
        lengths += bar
    beats = np.cumsum([0, *lengths]) * 4 / metre.unit
    if abs(seconds[0]) < _STEADY:
        seconds = seconds - seconds[0]
    seconds = np.maximum(seconds, 0)[: len(beats)]
    return BeatGrid.through(beats[: len(seconds)], seconds, metres)
