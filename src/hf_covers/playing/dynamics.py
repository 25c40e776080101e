"""How hard each note is struck."""

from dataclasses import replace

import numpy as np

from ..music import Arrangement, BeatGrid, Note

MELODY_LEAD = 10  # the melody is at least this much louder than the accompaniment around it
_ACCOMPANIMENT_LEVEL = 62
_ENERGY_RANGE = 10  # velocity added in the fullest bars, and taken off in the emptiest
_ACCENT = 5
_AROUND = 2  # beats


def accented(notes: list[Note], grid: BeatGrid) -> list[Note]:
    """For notes that are all equally loud: those on a pulse become louder, and those on a bar line louder still."""
    pulses, bars = set(grid.pulse_lines), set(grid.bar_lines)
    accents = (_ACCENT * ((note.start in pulses) + (note.start in bars)) for note in notes)
    return [replace(note, velocity=note.velocity + accent) for note, accent in zip(notes, accents, strict=True)]


def shape_dynamics(arrangement: Arrangement) -> tuple[list[Note], list[Note]]:
    """The melody and the accompaniment, which keep their own accents and swell with the song."""
    sheet, melody, accompaniment = arrangement.sheet, arrangement.melody, sorted(arrangement.accompaniment)
    bars = sheet.grid.bar_lines
    energy = [*sheet.energy, *[64] * len(bars)][: len(bars) - 1]
    middles = (np.array(bars[:-1]) + bars[1:]) / 2
    level = _ACCOMPANIMENT_LEVEL - np.mean([note.velocity for note in accompaniment] or [_ACCOMPANIMENT_LEVEL])

    def shaped(notes: list[Note]) -> tuple[np.ndarray, np.ndarray]:
        starts = np.array([note.start for note in notes])
        swell = _ENERGY_RANGE * (np.interp(starts, middles, energy) / 64 - 1)
        return starts, np.array([note.velocity for note in notes]) + level + swell

    starts, velocities = shaped(accompaniment)
    melody_starts, melody_velocities = shaped(melody)
    first, last = starts.searchsorted(melody_starts - _AROUND), starts.searchsorted(melody_starts + _AROUND)
    totals = np.cumsum([0, *velocities])
    around = np.where(last > first, (totals[last] - totals[first]) / np.maximum(last - first, 1), _ACCOMPANIMENT_LEVEL)
    melody_velocities = np.clip(melody_velocities, around + MELODY_LEAD, around + 3 * MELODY_LEAD)
    return _struck(melody, melody_velocities), _struck(accompaniment, velocities)


def _struck(notes: list[Note], velocities: np.ndarray) -> list[Note]:
    rounded = np.clip(velocities, 24, 118).round().astype(int).tolist()
    return [replace(note, velocity=velocity) for note, velocity in zip(notes, rounded, strict=True)]
