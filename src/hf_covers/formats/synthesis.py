"""Notes to sound, through a SoundFont.

symusic has a synthesiser, but it ignores a font's own root keys, and so plays wrong pitches with common fonts.
"""

import os
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from ..errors import blaming
from ..music import Cover, LeadSheet, Note
from ..music.note import one_finger_a_key
from .midi_writer import PROGRAMS, chord_blocks
from .soundfont import DRUM_BANK, SoundFont, Voice, ranges

RATE = 44_100
SOUNDFONT_VARIABLE = "HF_COVERS_SOUNDFONT"
DRUMS = -1  # in place of a program
_PEAK = 0.89  # one decibel below full scale
_LONGEST_NOTE, _RELEASES = 20.0, (0.02, 1.0)  # seconds


def render(music: LeadSheet | Cover, rate: int = RATE) -> np.ndarray:
    """Mono samples, in time with the song from second 0."""
    if isinstance(music, LeadSheet):
        return render_notes(music.grid.notes_in_seconds(music.melody + chord_blocks(music.chords)), 0, rate)
    return render_notes(music.sheet.grid.notes_in_seconds(_pedalled(music)), PROGRAMS[music.instrument], rate)


def render_notes(notes: Sequence[Note], program: int, rate: int, soundfont: str | None = None) -> np.ndarray:
    """`notes` are timed in seconds, and `program` is General MIDI's, or `DRUMS`."""

    font = _open(soundfont or os.environ.get(SOUNDFONT_VARIABLE) or str(files("pretty_midi") / "TimGM6mb.sf2"))
    zones = font.zones(DRUM_BANK, 0) if program == DRUMS else font.zones(0, program)
    mix = np.zeros(round((max((note.end for note in notes), default=0) + _RELEASES[1]) * rate) + 2, np.float32)
    by_pitch: dict[int, list[Note]] = {}
    for note in notes:
        by_pitch.setdefault(note.pitch, []).append(note)
    for preset, instrument in zones:
        keys, velocities = ranges(preset, instrument)
        for pitch in sorted(by_pitch.keys() & keys):
            if played := [note for note in by_pitch[pitch] if note.velocity in velocities]:
                _add(mix, font.voice(preset, instrument, pitch), played, rate)
    mix *= _PEAK / max(mix.max(), -mix.min(), 1e-9)
    return mix


@lru_cache(maxsize=4)
def _open(path: str) -> SoundFont:
    with blaming(path):
        return SoundFont(Path(path))


def _add(mix: np.ndarray, voice: Voice, notes: list[Note], rate: int) -> None:
    """The longest of the notes is played once, and each takes as much of that as it needs."""
    release = float(np.clip(voice.release, *_RELEASES))
    fade = (10 ** np.linspace(0, -5, round(release * rate))).astype(np.float32)
    seconds = np.arange(round(min(max(0, *(note.duration for note in notes)), _LONGEST_NOTE) * rate) + len(fade)) / rate
    places = seconds * voice.speed
    if voice.loop:
        first, last = voice.loop
        places = np.where(places < last, places, places - np.floor((places - first) / (last - first)) * (last - first))
    fallen = np.clip((seconds - voice.attack - voice.hold) * (100 / voice.decay), 0, voice.sustain)
    envelope = np.minimum(seconds / voice.attack, 1) * np.exp(fallen * (-np.log(10) / 20))
    wave = (np.interp(places, np.arange(len(voice.samples)), voice.samples, right=0) * envelope).astype(np.float32)
    for note in notes:
        start, held = max(round(note.start * rate), 0), round(min(max(note.duration, 0), _LONGEST_NOTE) * rate)
        sound = wave[: held + len(fade)] * np.float32(voice.gain * (note.velocity / 127) ** 2)
        sound[-len(fade) :] *= fade
        mix[start : start + len(sound)] += sound[: len(mix) - start]


def _pedalled(cover: Cover) -> list[Note]:
    """Each note held until the pedal comes up."""
    downs = [down for down, _ in cover.pedal]

    def release(beat: float) -> float:
        index = bisect_right(downs, beat) - 1
        return max(beat, cover.pedal[index][1]) if index >= 0 else beat

    held = [note.timed(note.start, release(note.end)) for note in cover.notes]
    return held if cover.guitar else one_finger_a_key(held)
