"""A recording to a lead sheet."""

import math
from dataclasses import dataclass, replace

import numpy as np
from tqdm.auto import tqdm

from ..errors import InputError
from ..formats.audio import to_mono
from ..music import BeatGrid, LeadSheet, Note
from ..music.energy import relative_energy
from . import evidence, harmony, melody
from .evidence import FPS, RATE, Evidence, span_means
from .timing import Timing, find_grid

SHORTEST_SECONDS = 2.0
_SILENT_PEAK = 1e-4  # -80 dB, above the dither of 16-bit silence
_HELD_PITCHES, _CLEAR_PULSE = 0.075, 0.17
_LEVEL = 0.1  # the RMS to which every recording is brought


def normalised(samples: np.ndarray, rate: int) -> np.ndarray:
    """`samples` (mono) at the one level that listening expects. Refuses silence."""
    samples = samples - samples.mean()
    if max(samples.max(), -samples.min()) < _SILENT_PEAK:
        raise InputError("it is silent")
    if len(samples) < SHORTEST_SECONDS * rate:
        raise InputError(f"it is shorter than {SHORTEST_SECONDS:g} seconds, too short to hear a song in")
    samples *= _LEVEL / samples.std()
    return samples


@dataclass
class Hearing:
    """The slow part of listening, which no correction changes. `sung` is timed in seconds."""

    evidence: Evidence
    sung: list[Note]

    def lead_sheet(self, timing: Timing) -> LeadSheet:
        grid = find_grid(self.evidence, timing, first_note=self.sung[0].start if self.sung else math.inf)
        tune, chords = (
            melody.on_grid(self.sung, grid),
            harmony.find_chords(self.evidence, grid, harmony.AUDIO_QUALITIES),
        )
        if not tune and not chords:
            raise InputError("no melody or harmony can be heard in it")
        return replace(_outline(self.evidence, grid), melody=tune, chords=chords, key=harmony.key_of(chords, tune))


def hear(samples: np.ndarray, progress: bool = False) -> Hearing:
    """`samples` are mono at `RATE`, at any level."""
    samples = normalised(samples, RATE)
    with tqdm(total=2, desc="Listening", unit="stage", leave=False, disable=not progress) as meter:
        heard = _musical(evidence.from_audio(samples))
        meter.update()
        return Hearing(heard, melody.sung_notes(samples, heard.tuning))


def outline(samples: np.ndarray, rate: int, timing: Timing, with_chords: bool = False) -> LeadSheet:
    """The bars, the key and the energy without the melody, which take a fraction of the time."""
    heard = _musical(evidence.from_audio(normalised(to_mono(samples, rate, RATE), RATE)))
    sheet = _outline(heard, find_grid(heard, timing))
    return (
        replace(sheet, chords=harmony.find_chords(heard, sheet.grid, harmony.AUDIO_QUALITIES)) if with_chords else sheet
    )


def _outline(heard: Evidence, grid: BeatGrid) -> LeadSheet:
    seconds = grid.to_seconds(grid.bar_lines)
    loudness = np.sqrt(np.maximum(span_means(heard.power, FPS, seconds[:-1], seconds[1:]), 0))
    return LeadSheet(grid, [], [], harmony.find_key(heard.chroma.sum(0) + heard.bass.sum(0)), relative_energy(loudness))


def _musical(heard: Evidence) -> Evidence:
    """Music holds its pitches or has a pulse. Speech and noise do neither."""
    if heard.persistence < _HELD_PITCHES and heard.pulse < _CLEAR_PULSE:
        raise InputError("no music can be heard in it, only speech or noise")
    return heard
