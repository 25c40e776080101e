"""A row of a pair dataset. `docs/datasets.md` describes the columns."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Audio, Features, List, Value

from ...formats.midi_reader import read_midi
from ...formats.midi_writer import performance_bytes
from ...music import BeatGrid, LeadSheet, Note

FORMAT_VERSION = 1
REQUIRED = ("id", "audio", "midi", "beats", "instrument", "pitch_shift", "arranger", "genre")
_TEXT, _NUMBER, _WHOLE = Value("string"), Value("float64"), Value("int32")
DESCRIPTION = Features(dict.fromkeys(("id", "title", "instrument", "arranger", "genre"), _TEXT))
MUSIC = Features(
    audio=Audio(decode=False),  # decoding needs torchcodec; `hf_covers` reads the bytes itself
    midi=Value("binary"),
    beats=List(_NUMBER),
    downbeats=List(_NUMBER),
    pitch_shift=_WHOLE,
    song_id=_TEXT,
    seconds=_NUMBER,
    tempo=_NUMBER,
    format_version=_WHOLE,
)
SCORES = Features(key_difference=_WHOLE, mca=_NUMBER, match=_NUMBER)
LEAD_SHEET = Features(
    metre=_TEXT,
    chords=List({"start": _NUMBER, "end": _NUMBER, "root": _WHOLE, "quality": _TEXT, "bass": _WHOLE}),
    melody=List({"start": _NUMBER, "end": _NUMBER, "pitch": _WHOLE}),
)


def timing_columns(grid: BeatGrid, seconds: float) -> dict[str, Any]:
    return {
        "beats": grid.to_seconds(np.arange(math.ceil(grid.end) + 1)).round(4).tolist(),
        "downbeats": grid.to_seconds(grid.bar_lines[grid.metres[0].beats < grid.metre.beats :]).round(4).tolist(),
        "seconds": round(seconds, 3),
        "tempo": round(grid.bpm, 2),
        "format_version": FORMAT_VERSION,
    }


def lead_sheet_columns(sheet: LeadSheet) -> dict[str, Any]:
    def timed(event: Any) -> dict[str, float]:
        return dict(zip(("start", "end"), sheet.grid.to_seconds([event.start, event.end]).tolist(), strict=True))

    return {
        "metre": str(sheet.grid.metre),
        "chords": [{**timed(c), "root": c.root, "quality": c.quality, "bass": c.lowest} for c in sheet.chords],
        "melody": [{**timed(note), "pitch": note.pitch} for note in sheet.melody],
    }


def cover_columns(notes: Sequence[Note], grid: BeatGrid, instrument: str, pitch_shift: int) -> dict[str, Any]:
    """`notes` are in the song's seconds and key. They are stored `pitch_shift` semitones from there."""
    moved = [note.transposed(pitch_shift) for note in notes]
    return {"midi": performance_bytes(moved, grid, instrument), "pitch_shift": pitch_shift}


def cover_notes(midi: bytes) -> list[Note]:
    """A row's cover, in seconds."""
    score = read_midi(midi)
    return score.grid.notes_in_seconds(score.notes)


def content_id(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
