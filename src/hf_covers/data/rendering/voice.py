"""A voice-like lead: a buzz that slides and wavers, through the formants of changing vowels."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfilt

from ...music import Note

_VOWELS = ((750, 1200, 2600), (480, 1900, 2600), (320, 2300, 3000), (480, 850, 2600))  # Hz
_CONTROL_RATE = 200


def sung(notes: Sequence[Note], length: int, rate: int, random: np.random.Generator) -> np.ndarray:
    """`length` samples of `notes`, which are timed in seconds and never overlap."""
    frames = length * _CONTROL_RATE // rate + 2
    pitch, age, hiss = np.full(frames, float(notes[0].pitch)), np.zeros(frames), np.zeros(frames)
    vowels = np.zeros((len(_VOWELS), frames))
    for note in notes:
        first, last = (min(round(time * _CONTROL_RATE), frames - 1) for time in (note.start, note.end - 0.025))
        pitch[first:] = note.pitch + random.normal(0, 0.1)
        age[first:last] = np.arange(max(last - first, 0)) / _CONTROL_RATE
        vowels[random.integers(len(_VOWELS)), first:last] = random.uniform(0.6, 1)
        hiss[max(first - 10, 0) : first] = random.uniform(0, 0.1) * (random.random() < 0.5)  # a consonant
    waver = np.sin(2 * np.pi * random.uniform(4.5, 6.5) * np.arange(frames) / _CONTROL_RATE)
    pitch = uniform_filter1d(pitch - np.exp(-age / 0.04) * random.uniform(0, 1), int(random.integers(6, 20)))
    pitch += random.uniform(0.1, 0.6) * waver * np.clip(age / 0.3 - 0.5, 0, 1)
    times = np.arange(length) * _CONTROL_RATE / rate

    def at_rate(control: np.ndarray) -> np.ndarray:
        return np.interp(times, np.arange(frames), control)

    phase = np.cumsum(at_rate(440 * 2 ** ((pitch - 69) / 12) / rate)) % 1
    source = np.interp(phase, np.linspace(0, 1, 512), _buzz(random.uniform(0.9, 1.4))) + random.normal(0, 0.02, length)
    voice = at_rate(hiss) * np.diff(random.normal(0, 0.3, length + 1))
    size = random.uniform(0.85, 1.2)
    for formants, level in zip(_VOWELS, uniform_filter1d(vowels, 7), strict=True):
        bands = (
            butter(1, (0.9 * size * hertz, 1.1 * size * hertz), "band", fs=rate, output="sos") for hertz in formants
        )
        voice += at_rate(level) * (0.25 * source + sum(sosfilt(band, source) for band in bands))
    return voice


def _buzz(slope: float) -> np.ndarray:
    """One period, with few enough harmonics that a high note does not alias."""
    harmonics = np.arange(1, 15)
    return np.sin(np.outer(np.linspace(0, 2 * np.pi, 512), harmonics)) @ harmonics**-slope
