"""Open pairs: arrangements by people, each beside a song that is rendered from its lead sheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from datasets import Features
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from ...formats.audio import write_audio
from ...music import Arrangement, Metre, Tempo
from ..rendering import RATE, rendered_song
from ..splicing import RECUT_EIGHTHS, excerpt, recut
from .card import About, Statistics, write_card
from .rows import DESCRIPTION, LEAD_SHEET, MUSIC, cover_columns, lead_sheet_columns, timing_columns
from .storage import DATA, replacing_dataset, write_split

ABOUT = About(
    "Open pairs (synthetic)",
    "**The songs are synthetic.** Each is rendered from the lead sheet of its cover: a voice-like or instrumental "
    "lead, and a band that reads only the chords, with seeded timbres, tempo, room and level. Beats, chords and "
    "melody are exact for the rendering. The covers are by people: POP909 (Wang et al. 2020, MIT) and, for guitar, "
    "POP909 reduced by rule and the Mutopia Project (public domain and CC BY 3.0; its site credits each typesetter).",
    "cc-by-3.0",
    ["synthetic"],
)
_OTHER_METRE = 0.25  # of the songs in four


def write_open_pairs(
    corpus: Mapping[str, Sequence[Arrangement]],
    instrument: str,
    folder: Path,
    *,
    bars: int | None = None,
    takes: int = 1,
    soundfonts: Sequence[str] = (),
    workers: int = -1,
) -> None:
    """`takes` renderings of each piece of each split: all of it, or `bars` bars from anywhere in it."""
    statistics = Statistics()

    def rows(split: str) -> Iterator[dict[str, Any]]:
        jobs = [
            delayed(_row)(piece, instrument, take, bars, soundfonts) for piece in corpus[split] for take in range(takes)
        ]
        for row in tqdm(Parallel(workers, return_as="generator")(jobs), split, len(jobs), disable=None):
            yield statistics.noting(split, row)

    with replacing_dataset(folder) as new:
        for split in corpus:
            write_split(new / DATA, split, rows(split), Features({**DESCRIPTION, **MUSIC, **LEAD_SHEET}))
        write_card(new, ABOUT, statistics, dropped=0)


def _row(piece: Arrangement, instrument: str, take: int, bars: int | None, soundfonts: Sequence[str]) -> dict[str, Any]:
    title, name = piece.sheet.title, f"{piece.sheet.title}-{take}"
    random = Random(name)
    piece = _varied(piece, bars, random, transpose=instrument == "piano")
    sheet = piece.sheet
    if sheet.melody:  # in a singer's octave
        octaves = round((random.uniform(55, 70) - np.median([note.pitch for note in sheet.melody])) / 12)
        sheet = replace(sheet, melody=[note.transposed(12 * octaves) for note in sheet.melody])
    samples = rendered_song(sheet, name, soundfonts)
    with TemporaryDirectory() as scratch:
        write_audio(samples, RATE, path := Path(scratch, "song.mp3"))
        audio = {"bytes": path.read_bytes(), "path": f"{name}.mp3"}
    return {
        **{"id": name, "title": title, "song_id": title, "audio": audio},
        **{"instrument": instrument, "arranger": piece.style or "", "genre": "synthetic"},
        **cover_columns(sheet.grid.notes_in_seconds(piece.notes), sheet.grid, instrument, 0),
        **timing_columns(sheet.grid, len(samples) / RATE),
        **lead_sheet_columns(sheet),
    }


def _varied(piece: Arrangement, bars: int | None, random: Random, transpose: bool) -> Arrangement:
    if bars:
        firsts = list(range(max(len(piece.sheet.grid.metres) - bars, 0) + 1))
        parts = (excerpt(piece, first, bars) for first in random.sample(firsts, len(firsts)))
        piece = next((part for part in parts if part.melody), piece)
    if set(piece.sheet.grid.metres) == {Metre()} and random.random() < _OTHER_METRE:
        piece = recut(piece, random.choice([*RECUT_EIGHTHS]))
    speed, grid = random.uniform(0.85, 1.5), piece.sheet.grid
    tempos = tuple(Tempo(beat, round(min(bpm * speed, 200), 3)) for beat, bpm in grid.tempos)
    grid = replace(grid, tempos=tempos, offset=round(random.uniform(0.1, 1), 3))
    return replace(piece, sheet=replace(piece.sheet, grid=grid)).transposed(random.randint(-5, 6) if transpose else 0)
