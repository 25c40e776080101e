"""Cut a song into passages that are performed side by side, which is several times as fast as bar after bar."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from .bars import Bar

_SHORTEST, _LONGEST, _USUAL_COUNT = 8, 12, 8  # bars; about as many as the context holds; passages in a song
_LEEWAY, _PHRASE = 2, 4  # bars
BATCH_SIZE = 32  # passages decoded together


def sections(bars: list[Bar]) -> list[list[Bar]]:
    """Of about one length, cut where the song itself changes, since the accompaniment's pattern may change there."""
    count = round(len(bars) / np.clip(len(bars) / _USUAL_COUNT, _SHORTEST, _LONGEST))
    if count < 3:
        return [bars]
    evenly = np.linspace(0, len(bars), count + 1).round().astype(int)[1:-1]
    cuts = [max(range(even - _LEEWAY, even + _LEEWAY + 1), key=lambda at: _change(bars, at)) for even in evenly]
    return [bars[first:last] for first, last in pairwise([0, *cuts, len(bars)])]


def in_batches(songs: Iterable[list[list[Bar]]]) -> Iterator[list[tuple[int, list[Bar]]]]:
    """Each song's passages, with its index. Which of them are played together never depends on the other songs."""
    batch: list[tuple[int, list[Bar]]] = []
    for song, passages in enumerate(songs):
        for first in range(0, len(passages), BATCH_SIZE):
            together = passages[first : first + BATCH_SIZE]
            if len(batch) + len(together) > BATCH_SIZE:
                yield batch
                batch = []
            batch += [(song, bars) for bars in together]
    if batch:
        yield batch


def _change(bars: list[Bar], at: int) -> float:
    before, after = (np.mean([bar.energy or 0 for bar in bars[a : a + _PHRASE]]) for a in (at - _PHRASE, at))
    last, first = bars[at - 1], bars[at]
    breath = last.melody_at.count(0) / last.ticks - first.melody_at.count(0) / first.ticks
    return float(abs(after - before) / 16 + abs(breath) + (bool(first.original) != bool(last.original)) / 2)
