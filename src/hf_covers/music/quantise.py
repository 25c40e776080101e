"""Move freely timed notes to sixteenths or triplets."""

from collections.abc import Sequence

import numpy as np

from .note import Note

# A beat is read as a triplet only when that fits its onsets better by this much, in beats an onset.
TRIPLET_MARGIN = 0.035


def triplet_beats(onsets: Sequence[float] | np.ndarray, margin: float = TRIPLET_MARGIN) -> set[int]:
    """The beats that are divided in three rather than four."""
    times = np.asarray(onsets, float)
    times = times[(times > 0) & (np.abs(times - np.round(times)) > 1 / 8)]  # the beat itself says nothing
    gain = np.abs(times - np.round(times * 4) / 4) - np.abs(times - np.round(times * 3) / 3) - margin
    return set(np.flatnonzero(np.bincount(times.astype(int), gain) > 0).tolist())


def quantise(notes: Sequence[Note], triplets: set[int] | None = None) -> list[Note]:
    """Snap both ends of each note. Pass `triplets` to make several parts divide their beats alike."""
    if triplets is None:
        triplets = triplet_beats([note.start for note in notes])
    snapped = []
    for note in notes:
        start_parts, end_parts = (3 if int(time) in triplets else 4 for time in (note.start, note.end))
        step = max(round(note.start * start_parts), 0)
        shortest_parts = 3 if step // start_parts in triplets else 4
        shortest = (round(step / start_parts * shortest_parts) + 1) / shortest_parts
        snapped.append(note.timed(step / start_parts, max(round(note.end * end_parts) / end_parts, shortest)))
    return sorted(snapped)
