"""Settle a warping path on the onsets, at a tempo that changes as a player's does.

Time warping pays for every step off the diagonal, so it lags behind a tempo that drifts. Here a tempo costs
nothing, and only its changes do.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

_NODE = 25  # frames between the points at which the tempo may change
_REACH = 75  # frames on either side of the given path
_SLOPES = np.arange(-8, 9)  # frames gained from one node to the next
_SMOOTHING = 200  # frames
_COST_OF_CHANGE = 4.0  # for the square of a change of slope
_DEAREST_CHANGE = 80.0


def refined(song: np.ndarray, cover: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """For each frame of `song`, its frame in `cover`. Both are [frames, features], alike by their dot product."""
    frames = np.arange(len(song))
    base = frames + gaussian_filter1d(rough - frames, _SMOOTHING, mode="nearest")
    margin = _REACH + _SLOPES[-1]
    padded = np.pad(cover, ((margin + 1, margin + 2), (0, 0)))
    lags, columns = np.arange(2 * _REACH + 1), np.arange(len(_SLOPES))
    # [frames of a node, the lag at its end, its slope]
    passed = lags[:, None] + _SLOPES[-1] - np.round(np.linspace(1, 0, _NODE, endpoint=False)[:, None, None] * _SLOPES)
    passed, sources = passed.astype(int), lags[:, None] - _SLOPES
    changes = np.minimum(_COST_OF_CHANGE * (_SLOPES[:, None] - _SLOPES) ** 2, _DEAREST_CHANGE)
    totals, history = np.zeros((len(lags), len(_SLOPES))), []
    for first in range(0, len(song), _NODE):
        part = slice(first, first + _NODE)
        places = np.clip(np.round(base[part]).astype(int), -1, len(cover))[:, None] + 1 + np.arange(2 * margin + 1)
        likeness = np.einsum("tf,tlf->tl", song[part], padded[places])
        gained = likeness[np.arange(len(likeness))[:, None, None], passed[: len(likeness)]].sum(0)
        options = totals[:, :, None] - changes
        inside = np.clip(sources, 0, lags[-1])
        totals = np.where(inside == sources, options.max(1)[inside, columns], -np.inf) + gained
        history.append(options.argmax(1)[inside, columns].astype(np.int8))
    lag, slope = np.unravel_index(totals.argmax(), totals.shape)
    path = [lag]
    for earlier_slopes in reversed(history):
        lag, slope = lag - _SLOPES[slope], earlier_slopes[lag, slope]
        path.append(lag)
    return np.maximum.accumulate(base + np.interp(frames, _NODE * np.arange(len(path)), path[::-1]) - _REACH)
