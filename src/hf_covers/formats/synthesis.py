"""MIDI to sound, through a SoundFont."""

import os
from bisect import bisect_right
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import symusic

from ..errors import InputError
from ..music import Cover, LeadSheet
from .midi_writer import midi_bytes

RATE = 44_100
SOUNDFONT_VARIABLE = "HF_COVERS_SOUNDFONT"
_PEAK = 0.89  # one decibel below full scale


def render(music: LeadSheet | Cover, rate: int = RATE) -> np.ndarray:
    """Mono samples, in time with the song from second 0."""
    return render_midi(midi_bytes(_pedalled(music) if isinstance(music, Cover) else music), rate)


def render_midi(data: bytes, rate: int = RATE) -> np.ndarray:
    return render_score(symusic.Score.from_midi(data), rate)


def render_score(score: Any, rate: int, soundfont: str | None = None) -> np.ndarray:
    soundfont = soundfont or os.environ.get(SOUNDFONT_VARIABLE) or str(files("pretty_midi") / "TimGM6mb.sf2")
    if not Path(soundfont).is_file():
        raise InputError(f"{soundfont}: no such SoundFont")
    if not score.note_num():
        return np.zeros(rate, np.float32)
    samples = symusic.Synthesizer(soundfont, rate, quality=1).render(score, stereo=False).ravel()
    return samples * (_PEAK / max(np.abs(samples).max(), 1e-9))


def _pedalled(cover: Cover) -> Cover:
    """The synthesiser ignores the pedal, so each note is held until the pedal comes up."""
    downs = [down for down, _ in cover.pedal]

    def release(beat: float) -> float:
        index = bisect_right(downs, beat) - 1
        return max(beat, cover.pedal[index][1]) if index >= 0 else beat

    return replace(cover, parts={"": [note.timed(note.start, release(note.end)) for note in cover.notes]}, pedal=[])
