"""The ways in which a hand can hold one chord."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...music import Guitar
from ...music.guitar import HIGHEST_FRET

UNPLAYED = -1  # in place of a fret or a string
SPAN, FINGERS = 4, 4  # the most frets between two stopped notes
_SPARE_COSTS = {"melody": (np.inf, np.inf), "bass": (7.0, 14.0), "inner": (3.5, 4.5)}  # to move an octave; to drop
_COST_A_POSITION, _COST_OF_STRETCH, _COST_OF_BARRE, _COST_OF_CROSSING = 0.045, 1.5, 0.5, 1.5
_COST_OF_STOPPING, _COST_HIGH_ON_A_BASS_STRING = 0.12, 0.05
_COST_OF_SKIPPING = 0.6
_MOST_SHAPES, _MOST_GRIPS = 24, 64


class Grips(NamedTuple):
    """Each row is a shape, with the fret that the index finger is over."""

    frets: np.ndarray  # [grips, strings]
    strings: np.ndarray  # [grips, notes]: an index into the strings, for each of the chord's notes
    positions: np.ndarray  # [grips]
    costs: np.ndarray  # [grips]


def holdable(frets: Sequence[int]) -> bool:
    """`frets` has one entry a string, from the highest. A barre counts as one finger."""
    stopped = [fret for fret in frets if fret > 0]
    if not stopped:
        return True
    lowest = min(stopped)
    if max(stopped) - lowest > SPAN:
        return False
    if len(stopped) <= FINGERS:
        return True
    barred = max(string for string, fret in enumerate(frets) if fret == lowest)
    return 0 not in frets[:barred] and len(stopped) - stopped.count(lowest) < FINGERS


def has_shape(pitches: tuple[int, ...], guitar: Guitar) -> bool:
    """Whether all of `pitches` can be struck together, as they are."""
    return UNPLAYED not in _shapes(pitches, ["melody"] * len(pitches), guitar)[0][2]


@lru_cache(maxsize=4096)
def grips(pitches: tuple[int, ...], has_melody: bool, guitar: Guitar, easy: bool) -> Grips:
    """The best grips for `pitches`, which ascend. Inner notes, and at worst the bass, may move or be left out."""
    roles = ["bass", *["inner"] * (len(pitches) - 1)]
    roles[-1] = "melody" if has_melody else roles[-1]
    rows = []
    for cost, frets, strings in _shapes(pitches, roles, guitar):
        stopped = [fret for fret in frets if fret > 0]
        used = [string for string, fret in enumerate(frets) if fret != UNPLAYED]
        if len(used) > 2:  # above the bass, neighbouring strings are the easiest to pluck
            cost += _COST_OF_SKIPPING * (used[-2] - used[0] + 2 - len(used))
        positions = range(max(max(stopped) - SPAN, 1), min(stopped) + 1) if stopped else range(1, 15)
        for position in positions:
            strain = _COST_OF_STRETCH * (max(stopped, default=0) - position == SPAN)
            strain += _COST_OF_BARRE * (len(stopped) > FINGERS) + _COST_A_POSITION * position
            rows.append((cost + strain * (3 if easy else 1), frets, strings, position))
    costs, all_frets, all_strings, all_positions = map(np.array, zip(*sorted(rows)[:_MOST_GRIPS], strict=True))
    return Grips(all_frets, all_strings, all_positions, costs)


Shape = tuple[float, tuple[int, ...], tuple[int, ...]]  # its cost, its frets, and the string of each note


def _shapes(pitches: tuple[int, ...], roles: list[str], guitar: Guitar) -> list[Shape]:
    """A beam search that places the top note, then the bass, then the rest."""
    shapes: list[Shape] = [(0.0, (UNPLAYED,) * len(guitar.tuning), (UNPLAYED,) * len(pitches))]
    for index in dict.fromkeys([len(pitches) - 1, 0, *range(len(pitches) - 2, 0, -1)]):
        move_cost, drop_cost = _SPARE_COSTS[roles[index]]
        options = [(pitches[index], 0.0)]
        if roles[index] != "melody":
            low = 0 if roles[index] == "bass" else pitches[0]
            moved = (pitches[index] + octave for octave in (-12, 12))
            options += [(pitch, move_cost) for pitch in moved if low < pitch < pitches[-1] and pitch not in pitches]
        extended = [new for shape in shapes for option in options for new in _placed(shape, index, *option, guitar)]
        if roles[index] != "melody" or not extended:
            extended += [(cost + min(drop_cost, 100), frets, strings) for cost, frets, strings in shapes]
        shapes = sorted(extended)[:_MOST_SHAPES]
    return shapes


def _placed(shape: Shape, index: int, pitch: int, extra: float, guitar: Guitar) -> Iterator[Shape]:
    cost, frets, strings = shape
    opens = guitar.open_pitches
    sounding = [(string, opens[string] + fret) for string, fret in enumerate(frets) if fret != UNPLAYED]
    if any(pitch == other for _, other in sounding) and extra:
        return
    for string, open_pitch in enumerate(opens):
        fret = pitch - open_pitch
        if frets[string] != UNPLAYED or not 0 <= fret <= HIGHEST_FRET - guitar.capo:
            continue
        wider = (*frets[:string], fret, *frets[string + 1 :])
        if holdable(wider):
            crossed = sum((string < other) != (pitch > its_pitch) for other, its_pitch in sounding)
            own = _COST_OF_STOPPING * (fret > 0) + _COST_HIGH_ON_A_BASS_STRING * max(fret - 4, 0) * min(string, 3)
            yield (
                cost + extra + own + _COST_OF_CROSSING * crossed,
                wider,
                (*strings[:index], string, *strings[index + 1 :]),
            )
