"""The melody of a recording, as notes."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np
import torch
from scipy.ndimage import median_filter
from swift_f0 import FRAME_PERIOD, PitchResult, SwiftF0, segment_notes

from ..music import BeatGrid, Note
from ..music.note import legato, monophonic
from ..music.quantise import quantise, triplet_beats
from .evidence import RATE, span_means

_LOWEST_HZ, _HIGHEST_HZ = 80, 1100
_VOICING_ODDS = 20.0  # in a mix, the tracker is less sure of a voice than it should be
_SURE = 0.4  # the mean confidence of a note that needs no neighbours
_JOINING_GAP, _JOINING_LEAP = 0.5, 5  # seconds, semitones
_PITCH_HOLD_MS = 60
_SHORTEST_NOTE = 0.045  # seconds
_LONGEST_GAP = 0.5  # beats: the tracker loses the voice on consonants
_TRIPLET_MARGIN = 0.06  # singers are looser than pianists
_SWINGING = 0.35  # of the divided beats
_BLIP, _BLIP_LEAP = 0.16, 4  # seconds, semitones
_LATE = 0.2  # beats
_OUTLIER = 10  # semitones from the notes around it


@cache
def _tracker(threads: int) -> SwiftF0:
    return SwiftF0(threads, spin=False)


def track_pitch(samples: np.ndarray) -> PitchResult:
    return _tracker(torch.get_num_threads()).detect(samples, RATE, _LOWEST_HZ, _HIGHEST_HZ)


def sung_notes(samples: np.ndarray, tuning: float) -> list[Note]:
    """The notes of the leading voice or instrument, timed in seconds. `tuning` is in semitones."""
    contour = track_pitch(samples)
    odds = _VOICING_ODDS * contour.confidence
    hopeful = replace(contour, confidence=odds / (odds + 1 - contour.confidence))
    found = [n for n in segment_notes(hopeful, pitch_hold_ms=_PITCH_HOLD_MS) if n.end - n.start >= _SHORTEST_NOTE]
    notes = [Note(n.start, n.end, round(69 + 12 * np.log2(n.pitch_hz / 440) - tuning)) for n in found]
    starts, ends = np.array([note.start for note in notes]), np.array([note.end for note in notes])
    kept = (span_means(contour.confidence, 1 / FRAME_PERIOD, starts, ends) >= _SURE).tolist()
    # A doubtful note counts when it carries on a line that is sure, forwards or backwards.
    for order in (range(len(notes)), range(len(notes) - 1, -1, -1)):
        last: Note | None = None
        for index in order:
            kept[index] = kept[index] or (last is not None and _joins(last, notes[index]))
            last = notes[index] if kept[index] else last
    return _without_blips(list(compress(notes, kept)))


def _without_blips(notes: list[Note]) -> list[Note]:
    """For a moment, the tracker may jump to the backing and return. The note before then goes on."""
    line: list[Note] = []
    for note, after in zip(notes, [*notes[1:], None], strict=False):
        leaps = [note.pitch - other.pitch for other in (*line[-1:], after) if other]
        away = len(leaps) == 2 and leaps[0] * leaps[1] > 0 and min(map(abs, leaps)) >= _BLIP_LEAP
        if not (away and note.duration < _BLIP):
            line.append(note)
        elif note.start - line[-1].end < _SHORTEST_NOTE:
            line[-1] = line[-1].timed(line[-1].start, note.end)
    return line


def _joins(one: Note, other: Note) -> bool:
    gap = max(one.start, other.start) - min(one.end, other.end)
    return gap <= _JOINING_GAP and abs(one.pitch - other.pitch) <= _JOINING_LEAP


def on_grid(sung: list[Note], grid: BeatGrid) -> list[Note]:
    """Notes in seconds as a line on sixteenths and triplets, with stray octaves folded in."""
    if not sung:
        return []
    starts, ends = (grid.to_beats(times).tolist() for times in zip(*((n.start, n.end) for n in sung), strict=True))
    triplets = _sung_triplets(starts)
    starts = _toward_eighths(starts, triplets)
    longest_at: dict[float, tuple[float, Note]] = {}  # of two notes on one step, the longer is the tune
    for note, start, end in zip(_folded(sung), starts, ends, strict=True):
        (snapped,) = quantise([note.timed(start, end)], triplets)
        if end > 0 and snapped.start < grid.end:
            snapped = snapped.timed(snapped.start, min(snapped.end, grid.end))
            longest_at[snapped.start] = max(longest_at.get(snapped.start, (0, snapped)), (end - start, snapped))
    return legato(monophonic(note for _, note in longest_at.values()), _LONGEST_GAP)


def _toward_eighths(starts: list[float], triplets: set[int]) -> list[float]:
    """A pitch settles after its syllable starts, so a note a little after an eighth is meant to be on it."""
    lags = [(start, start % 0.5) for start in starts]
    return [start - lag if lag < _LATE and int(start) not in triplets else start for start, lag in lags]


def _sung_triplets(starts: list[float]) -> set[int]:
    """In a song that does not swing, one loose note is no triplet: it takes two in the beat."""
    triplets = triplet_beats(starts, _TRIPLET_MARGIN)
    inside = Counter(int(start) for start in starts if abs(start - round(start)) > 1 / 8)
    return triplets if len(triplets) > _SWINGING * len(inside) else {beat for beat in triplets if inside[beat] > 1}


def _folded(notes: list[Note]) -> list[Note]:
    pitches = np.array([note.pitch for note in notes])
    middle = round(np.median(pitches))
    around = np.clip(median_filter(pitches, 11, mode="reflect"), middle - 7, middle + 7).tolist()
    return [
        note.within(range(centre - _OUTLIER, centre + _OUTLIER + 3)) for note, centre in zip(notes, around, strict=True)
    ]
