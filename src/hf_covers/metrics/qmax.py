"""The Qmax distance between two recordings (Serra, Serra and Andrzejak 2009). Lower is closer."""

from collections.abc import Iterator

import numpy as np

from ..listening.evidence import RATE, filtered_spectra

HOP = 1456  # samples: 11 frames a second
STACK, NEAREST, GAP = 9, 0.1, 0.5
_PITCHES = np.arange(24, 108)
_WINDOWS = {8192: range(24, 60), 4096: range(60, 72), 2048: range(72, 84), 1024: range(84, 108)}
_ROWS_AT_ONCE = 512


def chroma(samples: np.ndarray) -> np.ndarray:
    """[frames, 12] of mono `samples` at `RATE`, standardised by frame.

    The semitone filters have a constant Q. Each octave is read through a window that is long enough for it.
    """
    bands = []
    for window, pitches in _WINDOWS.items():
        semitones = 69 + 12 * np.log2(np.maximum(np.fft.rfftfreq(window, 1 / RATE), 1) / 440)
        filters = np.maximum(1 - np.abs(semitones[:, None] - pitches), 0).astype(np.float32)
        scale = np.sqrt(2 ** (-np.array(pitches) / 12) / np.maximum(filters.sum(0), 1)) / window
        bands.append(filtered_spectra(samples, window, HOP, filters) * scale)
    classes = np.hstack(bands) @ np.eye(12)[_PITCHES % 12]
    return ((classes - classes.mean(1, keepdims=True)) / (classes.std(1, keepdims=True) + 1e-9)).astype(np.float32)


def qmax_distance(song: np.ndarray, cover: np.ndarray) -> float | None:
    """Both are from `chroma`. None where either is silent or too short to stack, or nothing at all is alike."""
    if min(len(song), len(cover)) < STACK + 2 or not (song.any() and cover.any()):
        return None
    shift = max(range(12), key=lambda shift: song.mean(0) @ np.roll(cover.mean(0), shift))
    longest = longest_match(_recurrences(_stacked(song), _stacked(np.roll(cover, shift, 1))))
    return float(np.sqrt(len(song)) / longest) if longest else None


def longest_match(rows: Iterator[np.ndarray]) -> float:
    """Qmax: the best run through rows of booleans, by diagonal steps of slope 1, 2 or a half."""
    best, last, before_last = 0.0, None, None
    for row in rows:
        if last is None or before_last is None:
            last = before_last = np.zeros(len(row) + 2, np.float32)
        reached = np.maximum(np.maximum(last[1:-1], before_last[1:-1]), last[:-2])
        current = np.zeros_like(last)
        current[2:] = np.where(row, reached + 1, np.maximum(reached - GAP, 0))
        best, last, before_last = max(best, float(current.max())), current, last
    return best


def _stacked(frames: np.ndarray) -> np.ndarray:
    return np.hstack([frames[lag : len(frames) - STACK + 1 + lag] for lag in range(STACK)])


def _recurrences(song: np.ndarray, cover: np.ndarray) -> Iterator[np.ndarray]:
    """For each frame of the song, the cover's frames that are among its nearest tenth, and it among theirs."""
    cover_limits = np.concatenate([_limits(block) for block in _distances(cover, song)])
    for block in _distances(song, cover):
        yield from (block <= _limits(block)[:, None]) & (block <= cover_limits)


def _distances(rows: np.ndarray, columns: np.ndarray) -> Iterator[np.ndarray]:
    """Squared, a block of rows at a time. Silence is far from everything, even from silence."""
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[first : first + _ROWS_AT_ONCE]
        squares = (block**2).sum(1)[:, None], (columns**2).sum(1)
        yield np.where((squares[0] > 1) & (squares[1] > 1), squares[0] + squares[1] - 2 * block @ columns.T, np.inf)


def _limits(distances: np.ndarray) -> np.ndarray:
    count = int(NEAREST * (distances.shape[1] - 1))
    return np.minimum(np.partition(distances, count, 1)[:, count] + 1e-3, np.finfo(np.float32).max)
