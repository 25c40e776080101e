"""Sound to the listener's inputs."""

from typing import Any

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from transformers import BatchFeature, FeatureExtractionMixin

from ...formats.audio import to_mono
from .configuration_listener import BANDS, BINS_A_SEMITONE, MELODY_FPS, RATE, RHYTHM_FPS, SPECTRUM_PITCHES
from .spectra import filtered_power, triangles

_LEVEL = 0.1  # the RMS to which every recording is brought
_FLOOR = 1e-8  # of the power: -80 dB
_BAND_WINDOW, _PITCH_WINDOW = 768, 2048  # samples
_TUNING_FRAMES = 200
_WHOLE_FRAMES = 4 * RATE // RHYTHM_FPS  # samples: a whole number of frames at each rate


class ListenerProcessor(FeatureExtractionMixin):
    sampling_rate = RATE

    def __call__(self, audio: Any, sampling_rate: float) -> BatchFeature:
        """A batch of one recording, which is an array of any type, level and channel count.

        `bands` [1, frames at 50 a second, 64] and `pitches` [1, frames at 25, 288] are levels over a floor, in units
        of 20 dB. `pitches` has three bins a semitone, in the recording's own tuning.
        """
        samples = self.levelled(to_mono(audio, sampling_rate, RATE))
        inputs = self.spectra(samples, self.tuning(samples))
        return BatchFeature({name: torch.from_numpy(frames)[None] for name, frames in inputs.items()})

    @staticmethod
    def levelled(samples: np.ndarray) -> np.ndarray:
        samples = samples - samples.mean()
        samples *= _LEVEL / max(np.sqrt(np.einsum("i,i", samples, samples, dtype=float) / len(samples)), 1e-9)
        return samples

    @staticmethod
    def tuning(samples: np.ndarray) -> float:
        """Semitones above A440's scale."""
        hop = max(len(samples) // _TUNING_FRAMES, _PITCH_WINDOW // 2)
        pitches, filters = _pitch_filters(0)
        spectrum = filtered_power(samples, 2 * _PITCH_WINDOW, hop, filters) ** 0.25
        peaks = np.maximum(spectrum - uniform_filter1d(spectrum, 19, axis=1), 0).sum(0)
        return float(np.angle(peaks @ (np.exp(2j * np.pi * pitches) * (np.abs(pitches - 73) < 18.9))) / (2 * np.pi))

    @staticmethod
    def spectra(samples: np.ndarray, tuning: float) -> dict[str, np.ndarray]:
        edges = np.geomspace(420, 400 + RATE / 2, BANDS + 2) - 400  # Hz, evenly spaced low down as mels are
        bands = triangles(np.arange(_BAND_WINDOW // 2 + 1), edges * _BAND_WINDOW / RATE)
        return {
            "bands": _levels(samples, _BAND_WINDOW, RHYTHM_FPS, bands),
            "pitches": _levels(samples, _PITCH_WINDOW, MELODY_FPS, _pitch_filters(tuning)[1]),
        }

    def to_dict(self) -> dict[str, Any]:
        return {"sampling_rate": RATE, "processor_class": type(self).__name__}


def _pitch_filters(tuning: float) -> tuple[np.ndarray, np.ndarray]:
    """Each filter's pitch, and the filters [bins, pitches] of a window that is padded to twice its length."""
    pitches = SPECTRUM_PITCHES[0] + np.arange(-2, BINS_A_SEMITONE * len(SPECTRUM_PITCHES)) / BINS_A_SEMITONE
    centres = 440 * 2 ** ((pitches + tuning - 69) / 12) * 2 * _PITCH_WINDOW / RATE
    return pitches[1:-1], triangles(np.arange(_PITCH_WINDOW + 1), centres)


def _frame_count(samples: np.ndarray, fps: int) -> int:
    return (len(samples) // _WHOLE_FRAMES + 1) * _WHOLE_FRAMES * fps // RATE


def _levels(samples: np.ndarray, window: int, fps: int, filters: np.ndarray) -> np.ndarray:
    power = torch.from_numpy(filtered_power(samples, window, RATE // fps, filters))
    levels = power.div_(_FLOOR).add_(1).log10_().div_(2).numpy()
    return np.pad(levels, ((0, _frame_count(samples, fps) - len(levels)), (0, 0)))
