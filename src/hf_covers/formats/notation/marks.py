"""What is written around the notes: the pickup, the tempo and the dynamics."""

from typing import NamedTuple

import numpy as np

from ...music import BeatGrid, Cover

_DYNAMICS = {"pp": 42, "p": 55, "mp": 64, "mf": 73, "f": 83, "ff": 98}  # a passage's mean velocity
_PASSAGE_BARS = 4
_NOTICEABLE = 6  # velocity
_NEW_TEMPO = 0.12  # how far four bars must stray from the marked tempo to get a mark of their own


class TempoMark(NamedTuple):
    bar: int
    bpm: int  # quarter notes


def has_pickup(grid: BeatGrid) -> bool:
    """A short first bar is a pickup unless, like an opening 5/8 before 4/4, it reads as a metre of its own."""
    if len(grid.metres) < 2:
        return False
    first, second = grid.metres[:2]
    return first.beats < second.beats and (first.unit == second.unit or first.beats <= second.beats / 2)


def tempo_marks(grid: BeatGrid) -> list[TempoMark]:
    """The tempo of each stretch that keeps roughly one."""
    bpms, firsts = grid.bar_bpms, [0]
    for bar in range(1, len(bpms) - _PASSAGE_BARS + 1):
        ratios = np.log(bpms[bar : bar + _PASSAGE_BARS] / np.median(bpms[max(firsts[-1], bar - 32) : bar]))
        if bar - firsts[-1] >= 2 and (ratios.min() > _NEW_TEMPO or ratios.max() < -_NEW_TEMPO):
            firsts.append(bar)
    return [
        TempoMark(bar, max(round(np.median(part)), 1))
        for bar, part in zip(firsts, np.split(bpms, firsts[1:]), strict=True)
    ]


def dynamics(cover: Cover) -> dict[int, str]:
    """By bar, a mark wherever the level has really changed."""
    notes, lines = cover.notes, cover.sheet.grid.bar_lines
    bars = np.searchsorted(lines, [note.start for note in notes], "right") - 1
    passages = np.maximum(bars - has_pickup(cover.sheet.grid), 0) // _PASSAGE_BARS
    velocities = np.array([note.velocity for note in notes])
    marks: dict[int, str] = {}
    marked_level, marked = -np.inf, ""
    for first, count in zip(*np.unique(passages, return_index=True, return_counts=True)[1:], strict=True):
        level = velocities[first : first + count].mean()
        name = min(_DYNAMICS, key=lambda name: abs(_DYNAMICS[name] - level))
        if name != marked and abs(level - marked_level) >= _NOTICEABLE:
            marks[int(bars[first])] = marked = name
            marked_level = level
    return marks
