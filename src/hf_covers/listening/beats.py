"""Beat tracking: one tempo path that may drift, then the beats that fit it best (Ellis 2007)."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from .best_path import best_path
from .evidence import FPS, Evidence

USUAL_BPM = 115
_REGISTER_WEIGHTS = np.array([0.8, 1.0, 0.9])
_TEMPO_WINDOW, _TEMPO_HOP = 12 * FPS, 2 * FPS  # frames
_TEMPO_SPREAD = 1.0  # octaves: how far from the usual tempo a song's is likely to be
_GIVEN_TEMPO_RANGE = 0.15  # octaves on either side of a tempo that the user gives
_DRIFT_COST, _JUMP_COST = 15.0, 5.0  # for an octave of drift; for any sudden change
_TIGHTNESS = 150.0


def track_beats(evidence: Evidence, multiples: tuple[float, ...], bpm: float, bpm_is_given: bool) -> np.ndarray:
    """Beat times in seconds. The rhythm is expected to repeat at `multiples` of the beat."""
    strength = evidence.onsets @ _REGISTER_WEIGHTS
    strength = np.maximum(strength - uniform_filter1d(strength, FPS // 2), 0)
    # Quiet passages count nearly as much as loud ones.
    strength /= np.sqrt(np.maximum(uniform_filter1d(strength**2, 8 * FPS), 0)) + 0.3 * strength.std() + 1e-9
    strength = gaussian_filter1d(strength, 1.5)
    return _best_beats(strength, _periods(strength, multiples, bpm, bpm_is_given)) / FPS


def _periods(strength: np.ndarray, multiples: tuple[float, ...], bpm: float, bpm_is_given: bool) -> np.ndarray:
    """The beat's period at each frame, in frames."""
    reach = _GIVEN_TEMPO_RANGE if bpm_is_given else 1.2
    octaves = np.linspace(-reach, reach, round(200 * reach) + 1)
    periods = 60 * FPS / bpm * 2**octaves
    padded = np.pad(strength - strength.mean(), _TEMPO_WINDOW // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, _TEMPO_WINDOW)[::_TEMPO_HOP]
    repeats = np.fft.irfft(np.abs(np.fft.rfft(windows * np.hanning(_TEMPO_WINDOW), 2 * _TEMPO_WINDOW)) ** 2)
    repeats = repeats[:, :_TEMPO_WINDOW] / (repeats[:, :1] + 0.1 * repeats[:, 0].mean() + 1e-9)
    lags = np.arange(_TEMPO_WINDOW)
    salience = np.array([np.mean([np.interp(periods * m, lags, row) for m in multiples], 0) for row in repeats])
    likelihood = np.exp(-0.5 * (octaves / (reach if bpm_is_given else _TEMPO_SPREAD)) ** 2)
    scores = (np.maximum(salience, 0) + 0.02) * likelihood
    moves = -np.minimum(_DRIFT_COST * np.abs(octaves[:, None] - octaves), _JUMP_COST)
    path = best_path(scores / scores.max(1).mean(), moves)
    return np.interp(np.arange(len(strength)), np.arange(len(path)) * _TEMPO_HOP, periods[path])


def _best_beats(strength: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """The frames that gather the most strength while keeping about a period apart."""
    total, previous = strength.copy(), np.full(len(strength), -1)
    first = 0
    while first < len(strength):
        period = periods[first]
        gaps = np.arange(max(round(period * 0.6), 1), round(period * 1.6) + 1)
        frames = np.arange(first, min(first + gaps[0], len(strength)))  # none of these can precede another
        sources = frames[:, None] - gaps
        options = np.where(sources >= 0, total[np.maximum(sources, 0)], 0) - _TIGHTNESS * np.log(gaps / period) ** 2
        rows, best = np.arange(len(frames)), options.argmax(1)
        total[frames] += options[rows, best]
        previous[frames] = sources[rows, best]
        first += gaps[0]
    tail = max(len(total) - round(periods[-1]), 0)
    beats = [tail + int(total[tail:].argmax())]
    while previous[beats[-1]] >= 0:
        beats.append(previous[beats[-1]])
    return np.array(beats[::-1]) if len(beats) > 1 else beats[0] + np.array([0, periods[0]])
