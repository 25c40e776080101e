"""Cut a song into passages that are performed side by side, which is several times as fast as bar after bar."""

from itertools import pairwise

import numpy as np

from .bars import Bar

_SHORTEST, _LONGEST, _USUAL_COUNT = 8, 32, 8  # bars; bars; passages in a song
_LEEWAY, _PHRASE = 2, 4  # bars
_RETURNING = 1 / 3  # of a passage's bars


def sections(bars: list[Bar]) -> list[list[Bar]]:
    """Of about one length, cut where the song itself changes, since the accompaniment's pattern may change there."""
    count = round(len(bars) / np.clip(len(bars) / _USUAL_COUNT, _SHORTEST, _LONGEST))
    if count < 3:
        return [bars]
    evenly = np.linspace(0, len(bars), count + 1).round().astype(int)[1:-1]
    cuts = [max(range(even - _LEEWAY, even + _LEEWAY + 1), key=lambda at: _change(bars, at)) for even in evenly]
    return [bars[first:last] for first, last in pairwise([0, *cuts, len(bars)])]


def must_wait(passage: list[Bar]) -> bool:
    """Whether it brings back so much of an earlier passage that it should be played after that."""
    own = {id(bar) for bar in passage}
    returning = [bar for bar in passage if bar.echoes and id(bar.echoes) not in own]
    return len(returning) > _RETURNING * len(passage)


def _change(bars: list[Bar], at: int) -> float:
    before, after = (np.mean([bar.energy or 0 for bar in bars[a : a + _PHRASE]]) for a in (at - _PHRASE, at))
    last, first = bars[at - 1], bars[at]
    breath = last.melody_at.count(0) / last.ticks - first.melody_at.count(0) / first.ticks
    return float(abs(after - before) / 16 + abs(breath) + (bool(first.echoes) != bool(last.echoes)) / 2)
