"""Strings and frets for a whole piece: the cheapest path through each moment's grips."""

from collections.abc import Sequence

import numpy as np

from ...music import BeatGrid, Guitar, Note
from .shapes import SPAN, UNPLAYED, Grips, grips, holdable

_BEAM = 16
_COST_OF_SHIFTING, _COST_A_FRET_SHIFTED = 0.5, 0.12
_COST_OF_SILENCING, _COST_OF_SILENCING_MELODY = 1.2, 6.0  # for a note with a beat or more left to ring
_COST_OF_REFINGERING = 0.12  # a string's fret changes, where the hand might have stayed on its chord
_TOGETHER = 0.03  # seconds


def finger(
    melody: Sequence[Note], accompaniment: Sequence[Note], guitar: Guitar, grid: BeatGrid, easy: bool = False
) -> tuple[list[Note], list[Note]]:
    """Both parts with their strings. A note ends where its string or its finger is needed."""
    moments = _moments(melody, accompaniment, grid)
    if not moments:
        return [], []
    sung = {(note.start, note.pitch) for note in melody}
    has_melody = [(notes[-1].start, notes[-1].pitch) in sung for notes in moments]
    choices = [
        grips(tuple(note.pitch for note in notes), tune, guitar, easy)
        for notes, tune in zip(moments, has_melody, strict=True)
    ]
    path = _cheapest_path(moments, has_melody, choices, grid, 2.0 if easy else 1.0)

    done: list[tuple[Note, bool]] = []
    ringing: list[tuple[Note, bool]] = []
    for notes, tune, choice, row in zip(moments, has_melody, choices, path, strict=True):
        beat, frets = notes[0].start, choice.frets[row].tolist()
        struck = []
        for note, string in zip(notes, choice.strings[row].tolist(), strict=True):
            if string != UNPLAYED:
                played = Note(
                    note.start, note.end, guitar.open_pitches[string] + frets[string], note.velocity, string + 1
                )
                struck.append((played, tune and note is notes[-1]))
        for note, is_melody in sorted(ringing, key=lambda held: (not held[1], held[0].pitch)):
            wider = [*frets[: note.string - 1], guitar.fret(note), *frets[note.string :]]
            again = any(note.pitch == other.pitch for other, _ in struck)
            if note.end > beat and frets[note.string - 1] == UNPLAYED and holdable(wider) and not again:
                frets = wider
                struck.append((note, is_melody))
            else:
                done.append((note.timed(note.start, min(note.end, beat)), is_melody))
        ringing = struck
    done += ringing
    sung_notes = sorted(note for note, is_melody in done if is_melody)
    return sung_notes, sorted(note for note, is_melody in done if not is_melody)


def _moments(melody: Sequence[Note], accompaniment: Sequence[Note], grid: BeatGrid) -> list[list[Note]]:
    """The notes plucked together, from the bass up. They take the melody's start, and none lies above it."""
    events = sorted([(note, True) for note in melody] + [(note, False) for note in accompaniment])
    times = grid.to_seconds([note.start for note, _ in events]).tolist()
    groups: list[tuple[float, list[Note], list[Note]]] = []
    for time, (note, is_melody) in zip(times, events, strict=True):
        if not groups or time - groups[-1][0] > _TOGETHER or (is_melody and groups[-1][1]):
            groups.append((time, [], []))
        (groups[-1][1] if is_melody else groups[-1][2]).append(note)
    moments = []
    for _, tune, others in groups:
        start = (tune or others)[0].start
        under = {
            n.pitch: n.timed(start, max(n.end, start + 1 / 8)) for n in others if not tune or n.pitch < tune[0].pitch
        }
        moments.append([under[pitch] for pitch in sorted(under)] + tune)
    return moments


def _cheapest_path(
    moments: list[list[Note]], has_melody: list[bool], choices: list[Grips], grid: BeatGrid, shift_scale: float
) -> list[int]:
    """A beam search. Each path remembers what it left on each string: the fret, its end and its worth."""
    count = choices[0].frets.shape[1]
    totals, positions = np.zeros(1), np.ones(1, int)
    frets, ends, worths = np.full((1, count), UNPLAYED), np.zeros((1, count)), np.zeros((1, count))
    gaps = np.diff(grid.to_seconds([notes[0].start for notes in moments]), prepend=-np.inf)
    history = []
    for notes, tune, choice, gap in zip(moments, has_melody, choices, gaps.tolist(), strict=True):
        used = choice.frets != UNPLAYED  # [grips, strings]
        offsets = frets[:, None] - choice.positions[:, None]  # [paths, grips, strings]
        lifted = (frets[:, None] > 0) & ((offsets < 0) | (offsets > SPAN))
        left_to_ring = worths * np.clip(ends - notes[0].start, 0, 1)
        silencing = ((used | lifted) * left_to_ring[:, None]).sum(2)
        refingered = (used & (frets[:, None] != UNPLAYED) & (frets[:, None] != choice.frets))[..., 2:].sum(2)
        shift = np.abs(positions[:, None] - choice.positions)
        hurry = shift_scale * min(0.3 + 0.2 / max(gap, 0.05), 2.0)
        moving = hurry * (
            _COST_OF_SHIFTING * (shift > 0) + _COST_A_FRET_SHIFTED * shift + _COST_OF_REFINGERING * refingered
        )
        reached = totals[:, None] + silencing + moving + choice.costs
        sources = reached.argmin(0)
        best = reached.min(0)
        rows = np.argsort(best, kind="stable")[:_BEAM]
        sources = sources[rows]
        history.append((rows, sources))

        totals, positions = best[rows], choice.positions[rows]
        gone = lifted[sources, rows]
        frets = np.where(used[rows], choice.frets[rows], np.where(gone, UNPLAYED, frets[sources]))
        on_string = choice.strings[rows][:, None] == np.arange(count)[:, None]  # [paths, strings, notes]
        note_worths = [_COST_OF_SILENCING] * (len(notes) - 1) + [
            _COST_OF_SILENCING_MELODY if tune else _COST_OF_SILENCING
        ]
        ends = np.where(used[rows], on_string @ np.array([note.end for note in notes]), ends[sources] * ~gone)
        worths = np.where(used[rows], on_string @ np.array(note_worths), worths[sources])

    path, index = [], 0
    for rows, sources in reversed(history):
        path.append(int(rows[index]))
        index = sources[index]
    return path[::-1]
