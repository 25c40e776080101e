"""What beats, bar lines and chords are found from. A recording and a list of notes both give it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from ..music import Note

RATE = 16_000
FPS = 100  # frames a second of onsets and power
CHROMA_FPS = 12.5
_ONSET_WINDOW, _CHROMA_WINDOW = 768, 4096  # samples
_BAND_EDGES = np.geomspace(40, RATE / 2, 50)  # Hz
_LOW_HZ, _MIDDLE_HZ = 150, 2000
_LOWEST_PITCH, _HIGHEST_PITCH = 28, 91
_BLOCK_FRAMES = 2048  # spectra are taken a block at a time, so memory stays flat


@dataclass
class Evidence:
    onsets: np.ndarray  # [frames at FPS, 3]: how much new sound starts low, in the middle and high
    power: np.ndarray  # [frames at FPS]
    chroma: np.ndarray  # [frames at CHROMA_FPS, 12]
    bass: np.ndarray  # [frames at CHROMA_FPS, 12]
    tuning: float = 0.0  # semitones above A440's scale

    @property
    def seconds(self) -> float:
        return len(self.power) / FPS

    @property
    def persistence(self) -> float:
        """The correlation of the chroma with itself a third of a second later."""
        shapes = self.chroma - self.chroma.mean(1, keepdims=True)
        return float((shapes[4:] * shapes[:-4]).sum() / ((shapes**2).sum() + 1e-9))

    @property
    def pulse(self) -> float:
        """The best correlation of the onsets with themselves, from 0.4 to 3 seconds later."""
        strength = self.onsets[2:].sum(1)
        strength = strength - uniform_filter1d(strength, FPS)
        repeats = np.fft.irfft(np.abs(np.fft.rfft(strength, len(strength) + 4 * FPS)) ** 2)
        return float(repeats[round(0.4 * FPS) : 3 * FPS].max() / (repeats[0] + 1e-9))


def span_means(frames: np.ndarray, fps: float, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The mean frame from each start to each end (seconds). Past the frames, there is silence."""
    totals = np.concatenate([np.zeros((1, *frames.shape[1:])), np.cumsum(frames, 0, dtype=float)])
    first = np.ceil(np.asarray(starts) * fps).astype(int)
    last = np.maximum(np.ceil(np.asarray(ends) * fps).astype(int), first + 1)
    sums = totals[np.clip(last, 0, len(frames))] - totals[np.clip(first, 0, len(frames))]
    return (sums.T / (last - first)).T


def from_audio(samples: np.ndarray) -> Evidence:
    """`samples` are mono at `RATE`, at a normalised level."""
    hertz = np.fft.rfftfreq(_ONSET_WINDOW, 1 / RATE)
    edges = np.unique(hertz.searchsorted(_BAND_EDGES))
    bands = _triangles(np.arange(len(hertz)), edges)
    magnitudes = filtered_spectra(samples, _ONSET_WINDOW, RATE // FPS, bands / bands.sum(0))
    levels = np.log1p(magnitudes * 4)
    # Against the louder neighbouring band, vibrato is no onset.
    before = np.pad(maximum_filter1d(levels, 3, axis=1), ((2, 0), (0, 0)))[:-2]
    registers = np.digitize(hertz[edges[1:-1]], [_LOW_HZ, _MIDDLE_HZ])
    rises = np.maximum(levels - before, 0) @ np.eye(3, dtype=np.float32)[registers]

    # Three bins a semitone: enough to see the peaks, and to find the tuning.
    pitches = np.arange(3 * _LOWEST_PITCH - 2, 3 * _HIGHEST_PITCH + 3) / 3
    centres = 440 * 2 ** ((pitches - 69) / 12) * _CHROMA_WINDOW / RATE
    thirds = _triangles(np.arange(_CHROMA_WINDOW // 2 + 1), centres)
    spectrum = np.sqrt(filtered_spectra(samples, _CHROMA_WINDOW, round(RATE / CHROMA_FPS), thirds / thirds.sum(0)))
    peaks = np.maximum(spectrum - uniform_filter1d(spectrum, 19, axis=1), 0)
    pitches = pitches[1:-1]
    tuning = float(np.angle(peaks.sum(0) @ (np.exp(2j * np.pi * pitches) * (pitches > 54))) / (2 * np.pi))
    semitones = np.arange(_LOWEST_PITCH, _HIGHEST_PITCH + 1)
    salience = peaks @ np.maximum(1 - 2 * np.abs(pitches[:, None] - tuning - semitones), 0)
    classes = np.eye(12)[semitones % 12]
    chroma = salience @ (classes * np.interp(semitones, [40, 52, 72, 92], [0, 1, 1, 0.1])[:, None])
    bass = salience @ (classes * np.interp(semitones, [27, 33, 45, 55], [0, 1, 1, 0])[:, None])
    return Evidence(rises, magnitudes**2 @ bands.sum(0), chroma, bass, tuning)


def from_notes(notes: Sequence[Note]) -> Evidence:
    """`notes` are timed in seconds."""
    length = max(note.end for note in notes) + 0.1
    onsets, power = np.zeros((round(length * FPS) + 1, 3)), np.zeros(round(length * FPS) + 1)
    chroma, bass = np.zeros((2, round(length * CHROMA_FPS) + 2, 12))
    lowest = np.full(len(chroma), 128)
    for note in notes:
        first = round(note.start * FPS)
        weight = note.velocity / 64 * min(note.duration + 0.1, 1) ** 0.5
        onsets[first, 0 if note.pitch < 50 else 1] += weight
        power[first : round(note.end * FPS) + 1] += weight
        # A short note is remembered for a moment, as the pedal or the ear would hold it.
        first = round(note.start * CHROMA_FPS + 0.3)
        span = slice(first, max(round(note.end * CHROMA_FPS), first + 2))
        chroma[span, note.pitch % 12] += 1
        lowest[span] = np.minimum(lowest[span], note.pitch)
    bass[np.arange(len(bass)), lowest % 12] = np.interp(lowest, [45, 62], [1, 0])
    return Evidence(gaussian_filter1d(onsets, 1.5, axis=0), power, chroma, bass)


def _triangles(bins: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """[bins, centres - 2]: a filter on each inner centre that reaches its neighbours, and at least one bin."""
    widths = np.maximum((centres[2:] - centres[:-2]) / 2, 1)
    return np.maximum(1 - np.abs(bins[:, None] - centres[1:-1]) / widths, 0).astype(np.float32)


def filtered_spectra(samples: np.ndarray, window: int, hop: int, filters: np.ndarray) -> np.ndarray:
    """[frames, filters] of magnitudes. Frame i is centred on sample i * hop."""
    used = int(np.flatnonzero(filters.any(1))[-1]) + 1
    weights, taper = torch.from_numpy(filters[:used]), torch.hann_window(window)
    frames = torch.from_numpy(np.pad(samples, window // 2)).unfold(0, window, hop)
    blocks = frames.split(_BLOCK_FRAMES * _ONSET_WINDOW // window)
    return torch.cat([_magnitudes(torch.fft.rfft(block * taper)[:, :used]) @ weights for block in blocks]).numpy()


def _magnitudes(spectra: torch.Tensor) -> torch.Tensor:
    """Several times as fast as `abs`, which guards against an overflow that sound cannot cause."""
    return (spectra.real * spectra.real).addcmul_(spectra.imag, spectra.imag).sqrt_()
