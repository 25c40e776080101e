"""Bar lines: where the harmony changes and the bass strikes, in bars that rarely change length."""

from itertools import accumulate

import numpy as np
from scipy.ndimage import maximum_filter1d

from .best_path import best_path
from .evidence import CHROMA_FPS, FPS, Evidence, span_means

# Chord and bass change over one beat and over two; then low, middle and high onsets.
_CUE_WEIGHTS = np.array([0.3, 0.3, 0.3, 0.3, 0.3, 0.0, -0.2])
_ODD_BAR_COST = 7.0
_THREE_MARGIN = 0.12  # how much better, a beat, bars of three must fit than bars of four


def find_downbeats(evidence: Evidence, beats: np.ndarray, groupings: list[tuple[int, ...]] | None) -> np.ndarray:
    """Indices into `beats`. A bar is the best fitting of `groupings` or, for None, of three beats and four."""
    cues = beat_cues(evidence, beats)
    if groupings:
        return max((_best_bars(cues, groups) for groups in groupings), key=lambda found: found[1])[0]
    (in_four, four_fit), (in_three, three_fit) = _best_bars(cues, (2, 2)), _best_bars(cues, (3,))
    return in_three if three_fit > four_fit + _THREE_MARGIN else in_four


def beat_cues(evidence: Evidence, beats: np.ndarray) -> np.ndarray:
    """[beats, 7], each column standardised. `_CUE_WEIGHTS` names them."""
    period = np.median(np.diff(beats))
    cues = []
    for frames in (evidence.chroma, evidence.bass):
        for reach in (period, 2 * period):
            before = span_means(frames, CHROMA_FPS, beats - reach, beats)
            after = span_means(frames, CHROMA_FPS, beats, beats + reach)
            lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
            change = 1 - (before * after).sum(1) / (lengths + 1e-9)
            cues.append(np.sqrt(np.maximum(np.where(lengths > 0, change, np.median(change)), 0)))
    at_beats = np.clip(np.round(beats * FPS).astype(int), 0, len(evidence.onsets) - 1)
    table = np.column_stack([*cues, np.sqrt(maximum_filter1d(evidence.onsets, 7, axis=0)[at_beats])])
    return np.clip((table - table.mean(0)) / (table.std(0) + 0.02), -2.5, 2.5)


def _best_bars(cues: np.ndarray, groups: tuple[int, ...]) -> tuple[np.ndarray, float]:
    """The downbeats, and how well they fit, a beat."""
    count = sum(groups)
    if count == 1:
        return np.arange(len(cues)), 0.0
    stress = np.zeros(count)
    stress[list(accumulate(groups[:-1]))] = 0.4
    stress[0] = 1
    scores = np.outer(cues @ _CUE_WEIGHTS, (stress - stress.mean()) / stress.std())
    moves = np.full((count, count), -np.inf)
    moves[1:, 0] = -_ODD_BAR_COST  # a short bar
    moves[-1, -1] = -1.5 * _ODD_BAR_COST  # a long one
    moves[np.arange(count), (np.arange(count) + 1) % count] = 0
    places = best_path(scores, moves)
    fit = scores[np.arange(len(places)), places].sum() + moves[places[:-1], places[1:]].sum()
    return np.flatnonzero(places == 0), fit / len(places)
