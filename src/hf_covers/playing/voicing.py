"""Keep the melody where it is heard: on top."""

from bisect import bisect_right
from collections.abc import Sequence

from ..music import Note
from ..music.note import BREATH, PIANO_KEYS, legato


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
