"""Keep the melody where it is heard: on top."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..music import LeadSheet, Note
from ..music.note import BREATH, PIANO_KEYS, legato, one_finger_a_key

_SHORTEST = 0.2  # beats: a note cut shorter than this is not worth striking
_LOWEST_TENTH, _LOWEST_MIDDLE, _HIGHEST_MIDDLE = 59, 66, 86  # MIDI pitches of the melody's quantiles


def fold_under(melody: list[Note], accompaniment: Sequence[Note]) -> list[Note]:
    """Move each note that is struck at or above the sounding melody down by octaves until it is below."""
    line = legato(melody, BREATH)
    starts = [note.start for note in line]
    folded = []
    for note in accompaniment:
        index = bisect_right(starts, note.start) - 1
        if index >= 0 and note.start < line[index].end and note.pitch >= line[index].pitch:
            note = note.transposed(-12 * ((note.pitch - line[index].pitch) // 12 + 1))
        if note.pitch in PIANO_KEYS:
            folded.append(note)
    return folded


def clear_above(melody: list[Note], accompaniment: Sequence[Note]) -> list[Note]:
    """Fold what is struck over the melody, and release what is still held when the melody passes under it."""
    starts = [note.start for note in melody]
    cleared = []
    for note in fold_under(melody, accompaniment):
        during = melody[bisect_right(starts, note.start) : bisect_left(starts, note.end)]
        end = next((sung.start for sung in during if sung.pitch <= note.pitch), note.end)
        if end == note.end or end - note.start >= _SHORTEST:
            cleared.append(note.timed(note.start, end))
    return one_finger_a_key(cleared)


def joined(accompaniment: list[Note], sheet: LeadSheet) -> list[Note]:
    """Hold each note to the next strike or the next pulse, as fingers do, but never into another chord."""
    stops = sorted({*(note.start for note in accompaniment), *sheet.grid.pulse_lines})
    changes = sorted({*(chord.start for chord in sheet.chords), *(chord.end for chord in sheet.chords), math.inf})
    held = []
    for note in accompaniment:
        stop = stops[min(bisect_left(stops, note.end - 1e-6), len(stops) - 1)]
        held.append(note.timed(note.start, max(note.end, min(stop, changes[bisect_right(changes, note.start)]))))
    return held


def in_piano_register(sheet: LeadSheet) -> LeadSheet:
    """Move a low or very high melody by octaves, so that it sings and leaves room for two hands below it."""
    if not sheet.melody:
        return sheet
    low, middle = np.quantile([note.pitch for note in sheet.melody], [0.1, 0.5])
    octaves = max(math.ceil((_LOWEST_MIDDLE - middle) / 12), math.ceil((_LOWEST_TENTH - low) / 12), 0)
    octaves = min(octaves, math.floor((_HIGHEST_MIDDLE - middle) / 12))
    return replace(sheet, melody=[note.transposed(12 * octaves).within(PIANO_KEYS) for note in sheet.melody])
