"""Find where a verse or a chorus comes back, so that it can be played much as it was."""

import numpy as np

from .bars import Bar
from .vocabulary import TICKS

_CONTEXT = 4  # bars that are compared together
_FARTHEST = 256  # bars
_ALIKE = 0.6  # the share of eighths on which the tune is the same
_STEP = TICKS // 2


def with_returns(bars: list[Bar]) -> list[Bar]:
    """A bar returns to the earlier one that has its chords, in the passage most like its own. An ending is new."""
    tunes = np.zeros((len(bars), max(bar.ticks for bar in bars) // _STEP + 1), np.int8)
    for tune, bar in zip(tunes, bars, strict=True):
        pitches = bar.melody_at[::_STEP]
        tune[: len(pitches)] = pitches
    numbers: dict[object, int] = {}
    names = (tuple(chord and (chord.root, chord.minor) for chord in bar.chord_at[::_STEP]) for bar in bars)
    harmonies = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    best, sources = np.full(len(bars), _ALIKE), np.full(len(bars), -1)
    for lag in range(_CONTEXT, min(len(bars), _FARTHEST)):
        sung = ((tunes[lag:] > 0) | (tunes[:-lag] > 0)).sum(1)
        same = ((tunes[lag:] > 0) & (tunes[lag:] == tunes[:-lag])).sum(1)
        around = (np.convolve(each, np.ones(_CONTEXT + 1))[_CONTEXT // 2 : -_CONTEXT // 2] for each in (same, sung))
        likeness = next(around) / (next(around) + 1) * (harmonies[lag:] == harmonies[:-lag])
        better = np.flatnonzero(likeness >= best[lag:])
        best[better + lag], sources[better + lag] = likeness[better], better
    for bar, source in zip(bars[:-1], sources.tolist(), strict=False):
        if source >= 0:
            bar.original = bars[source].original or bars[source]
    return bars
