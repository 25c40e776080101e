"""Note values: how a beat is divided, and how a length is written so that the metre shows."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...music import BeatGrid, Metre

TICKS = 48  # in a beat
_SIXTEENTH = TICKS // 4
_PLAIN = (192, 96, 48, 24, 12, 6, 3)
_LENGTHS = sorted([*_PLAIN, *(length * 3 // 2 for length in _PLAIN[:-1])], reverse=True)
_TRIPLET_MARGIN, _FINE_MARGIN = 1.6, 2.9  # ticks an onset by which a harder division must fit better
_COST_OF_MERGING = 20  # ticks, for two onsets on one step


class Value(NamedTuple):
    """A note or a rest that takes `ticks` from `start`. In a triplet, it is written half as long again."""

    start: int
    ticks: int
    triplet: bool = False

    @property
    def end(self) -> int:
        return self.start + self.ticks

    @property
    def dotted(self) -> bool:
        return self._written not in _PLAIN

    @property
    def beats(self) -> float:
        """Of the plain value that is written: 1 for any kind of quarter note."""
        return self._written / TICKS / (1.5 if self.dotted else 1)

    @property
    def flags(self) -> int:
        return sum(self.beats <= 2**-flag for flag in range(1, 6))

    @property
    def _written(self) -> int:
        return self.ticks * 3 // 2 if self.triplet else self.ticks


@cache
def pulse_ticks(metre: Metre) -> tuple[int, ...]:
    """The lines of a bar that beams do not cross, from 0 to its end."""
    pulses = [1.0] * int(metre.beats) if metre.unit <= 4 else metre.pulses
    return tuple(accumulate((round(pulse * TICKS) for pulse in pulses), initial=0))


class Cells:
    """A staff's time, cut into the spans that can hold a triplet, each with its own smallest step."""

    def __init__(self, grid: BeatGrid, onsets: Iterable[float]):
        self.lines = [0]
        for metre in grid.metres:
            for first, last in pairwise(pulse_ticks(metre)):
                size = last - first if last - first in _PLAIN else 4 * TICKS // metre.unit
                self.lines += range(self.lines[-1] + size, self.lines[-1] + last - first + 1, size)
        inside: dict[int, set[float]] = {}
        for onset in onsets:
            index = self.index(onset * TICKS)
            inside.setdefault(index, set()).add(onset * TICKS - self.lines[index])
        sizes = [last - first for first, last in pairwise(self.lines)]
        self.steps = [_step(size, sorted(inside.get(index, ()))) for index, size in enumerate(sizes)]

    def index(self, tick: float) -> int:
        return min(max(bisect_right(self.lines, tick + 1e-6) - 1, 0), len(self.lines) - 2)

    def snap(self, beat: float) -> int:
        index = self.index(beat * TICKS)
        first, step = self.lines[index], self.steps[index]
        return min(max(first + round((beat * TICKS - first) / step) * step, 0), self.lines[-1])

    def start(self, beat: float) -> int:
        """As `snap`, but inside the piece."""
        return min(self.snap(beat), self.lines[-1] - self.steps[-1])

    def step_after(self, tick: int) -> int:
        return tick + self.steps[self.index(tick)]

    def line_from(self, tick: int) -> int:
        """The first cell line at or after `tick`."""
        return self.lines[self.index(tick - 1) + 1]

    def triplets(self, cuts: Iterable[int]) -> list[tuple[int, int]]:
        """The cells that `cuts` divide in three."""
        indices = {index for cut in cuts if (cut - self.lines[index := self.index(cut)]) % 3}
        return [(self.lines[index], self.lines[index + 1]) for index in sorted(indices)]


def _step(size: int, onsets: Sequence[float]) -> int:
    options = [(min(size, _SIXTEENTH), 0.0)]
    if onsets and size >= 2 * _SIXTEENTH:
        options.append((size // 3, _TRIPLET_MARGIN if size == TICKS else _FINE_MARGIN))
    if onsets and size >= _SIXTEENTH:
        options += [(8, _FINE_MARGIN)] * (size == TICKS) + [
            (6, _FINE_MARGIN),
            (4, 2 * _FINE_MARGIN),
            (3, 2 * _FINE_MARGIN),
        ]

    def cost(option: tuple[int, float]) -> float:
        step, margin = option
        steps = [round(onset / step) for onset in onsets]
        misses = sum(abs(onset - count * step) for onset, count in zip(onsets, steps, strict=True))
        return (
            misses
            + margin * sum(0 < count * step < size for count in steps)
            + _COST_OF_MERGING * (len(steps) - len(set(steps)))
        )

    return min(options, key=cost)[0]


def values(
    start: int, end: int, bar: int, metre: Metre, triplets: Sequence[tuple[int, int]], rest: bool
) -> Iterator[Value]:
    """The tied values that fill `start` to `end`, in the bar that begins at tick `bar`."""
    while start < end:
        cell = next(((first, last) for first, last in triplets if first <= start < last), None)
        if cell:
            room = (min(end, cell[1]) - start) * 3 // 2
            value = Value(
                start, next(length for length in _LENGTHS if length <= room and length % 3 == 0) * 2 // 3, True
            )
        else:
            room = min([end, *(first for first, _ in triplets if first > start)]) - start
            lengths = (length for length in _LENGTHS if length <= room)
            value = Value(start, next(length for length in lengths if _reads_well(start - bar, length, metre, rest)))
        yield value
        start = value.end


@cache
def _reads_well(start: int, length: int, metre: Metre, rest: bool) -> bool:
    pulses, end = pulse_ticks(metre), start + length
    crossed = [line for line in pulses if start < line < end]
    if not crossed:
        into = start - pulses[bisect_right(pulses, start) - 1]
        step = _alignment(into)
        return into == 0 or length <= (1 if rest else 3) * step
    if metre.unit > 4:
        return start in pulses and end in pulses and (not metre.uneven or (start == 0 and len(crossed) == 1))
    middle = pulses[-1] // 2 if len(pulses) % 2 and len(pulses) > 3 else None
    if rest:
        return start in (0, middle) and end in pulses and middle not in crossed and length in _PLAIN
    if start in pulses:
        return middle not in crossed or (end in pulses and length >= 2 * TICKS)
    return middle not in crossed and start % (TICKS // 2) == 0 and length in (TICKS, TICKS * 3 // 2)


def _alignment(ticks: int) -> int:
    """The longest plain value, up to an eighth, that `ticks` is a whole number of."""
    return next(length for length in _PLAIN[3:] if ticks % length == 0)
