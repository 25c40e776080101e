"""The scale of `LeadSheet.energy`."""

from collections.abc import Sequence

import numpy as np

from .grid import BeatGrid
from .note import Note


def relative_energy(amounts: np.ndarray) -> list[int]:
    """Each bar against the song's median bar: 0 for half of it or less, 64 for the same, 127 for twice."""
    sounding = amounts[amounts > 0]
    ratios = np.clip(amounts / (np.median(sounding) if len(sounding) else 1), 0.5, 2)
    return np.round(63.5 * (1 + np.log2(ratios))).astype(int).tolist()


def energy_of(accompaniment: Sequence[Note], grid: BeatGrid) -> list[int]:
    """How many notes each bar has and how hard they are struck."""
    starts, velocities = [note.start for note in accompaniment], [note.velocity for note in accompaniment]
    return relative_energy(np.histogram(starts, grid.bar_lines, weights=velocities)[0] / np.diff(grid.bar_lines))
