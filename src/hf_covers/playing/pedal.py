"""The sustain pedal."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from ..music import LeadSheet

_CATCH = 1 / 8  # beats: the pedal goes down just after the new chord, once the old one is damped
_SHORTEST = 0.5  # beats


def pedal_by_harmony(sheet: LeadSheet) -> list[tuple[float, float]]:
    """(down, up) beats: a fresh pedal for every chord and every bar."""
    lines, spans = sheet.grid.bar_lines, []
    for chord in sheet.chords:
        changes = [chord.start, *lines[bisect_right(lines, chord.start) : bisect_left(lines, chord.end)], chord.end]
        spans += [(start + _CATCH, end) for start, end in pairwise(changes) if end - start >= _SHORTEST]
    return spans
