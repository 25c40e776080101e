"""The scale of `LeadSheet.energy`."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .grid import BeatGrid
from .note import Note

_PHRASE, _WHOLE_SONG = 1.5, 48  # bars
_ENERGY_A_SEMITONE, _ENERGY_OF_BUILDING = 6, 14


def relative_energy(amounts: np.ndarray) -> list[int]:
    """Each bar against the song's median bar: 0 for half of it or less, 64 for the same, 127 for twice."""
    sounding = amounts[amounts > 0]
    ratios = np.clip(amounts / (np.median(sounding) if len(sounding) else 1), 0.5, 2)
    return np.round(63.5 * (1 + np.log2(ratios))).astype(int).tolist()


def energy_of(accompaniment: Sequence[Note], grid: BeatGrid) -> list[int]:
    """How many notes each bar has and how hard they are struck."""
    starts, velocities = [note.start for note in accompaniment], [note.velocity for note in accompaniment]
    return relative_energy(np.histogram(starts, grid.bar_lines, weights=velocities)[0] / np.diff(grid.bar_lines))


def expected_energy(melody: Sequence[Note], grid: BeatGrid) -> list[int]:
    """For a lead sheet that gives none: arrangers play fuller where the tune lies high, and as the song goes on."""
    if not melody:
        return []
    starts, pitches = np.array([(note.start, note.pitch) for note in melody]).T
    weights = np.stack([np.ones(len(pitches)), pitches - pitches.mean()])
    counts, totals = (gaussian_filter1d(np.histogram(starts, grid.bar_lines, weights=w)[0], _PHRASE) for w in weights)
    height = np.clip(totals / (counts + 0.5), -5, 5)
    progress = np.interp(np.linspace(0, 1, len(height)), [0, 0.5, 0.9, 1], [-1, 0.3, 0.6, -0.3])
    length = min(len(height) / _WHOLE_SONG, 1)  # a short tune has no time to build
    return np.round(64 + _ENERGY_A_SEMITONE * height + _ENERGY_OF_BUILDING * length * progress).astype(int).tolist()
