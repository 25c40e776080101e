"""Mix a lead and a band in a room."""

from collections.abc import Sequence
from random import Random

import numpy as np
from scipy.signal import oaconvolve

from ...formats.synthesis import DRUMS, render_notes
from ...music import LeadSheet, Note
from . import band
from .voice import sung

RATE = 22_050
_LEADS = (21, 22, 40, 53, 54, 56, 66, 68, 71, 73, 80, 85)  # General MIDI programs, for songs without a voice
_TAIL = 1.0  # seconds


def rendered_song(sheet: LeadSheet, seed: int | str, soundfonts: Sequence[str] = ()) -> np.ndarray:
    """Mono samples at `RATE`, in time with `sheet`. The seed chooses the players, the room and the level."""
    random = Random(seed)
    noise = np.random.default_rng(random.getrandbits(32))
    soundfont = random.choice(soundfonts) if soundfonts else None
    length = round((float(sheet.grid.to_seconds(sheet.grid.end)) + _TAIL) * RATE)

    def played(notes: list[Note], program: int) -> np.ndarray:
        loose = [
            note.timed(note.start + random.gauss(0, 0.005), note.end) for note in sheet.grid.notes_in_seconds(notes)
        ]
        samples = render_notes(loose, program, RATE, soundfont)[:length]
        return np.pad(samples, (0, length - len(samples)))

    # Each stem's level in decibels, against the lead's.
    stems = [(played(band.chords(sheet, random, False), random.choice(band.COMPING)), random.uniform(-12, -3))]
    if random.random() < 0.9:
        stems.append((played(band.bass(sheet, random), random.choice(band.BASSES)), random.uniform(-9, 0)))
    if random.random() < 0.8:
        stems.append((played(band.drums(sheet, random), DRUMS), random.uniform(-12, -1)))
    if random.random() < 0.5:
        stems.append((played(band.chords(sheet, random, True), random.choice(band.PADS)), random.uniform(-18, -8)))
    if sheet.melody and random.random() < 0.75:
        stems.append((sung(sheet.grid.notes_in_seconds(sheet.melody), length, RATE, noise), 0))
    elif sheet.melody:
        stems.append((played(sheet.melody, random.choice(_LEADS)), 0))
    mix = sum(stem * (10 ** (level / 20) / (stem.std() + 1e-9)) for stem, level in stems)
    return _mastered(np.asarray(mix), noise)


def _mastered(mix: np.ndarray, random: np.random.Generator) -> np.ndarray:
    seconds = np.arange(round(random.uniform(0.2, 1.8) * RATE)) / RATE
    room = np.convolve(random.normal(size=len(seconds)), np.ones(4), "same") * 1000 ** (-seconds / seconds[-1])
    mix = mix + random.uniform(0.05, 0.5) * oaconvolve(mix, room / np.linalg.norm(room))[: len(mix)]
    mix = mix / (mix.std() + 1e-9) + random.normal(0, 10 ** random.uniform(-3.5, -1.7), len(mix))
    limited = np.tanh(mix * random.uniform(0.1, 0.45))
    return (limited * (random.uniform(0.3, 0.95) / np.abs(limited).max())).astype(np.float32)
