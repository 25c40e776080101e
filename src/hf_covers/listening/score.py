"""A written or played score (a tune, a performance or a band) to a lead sheet."""

from dataclasses import replace

import numpy as np

from ..formats.midi_marks import CHORD_TRACK
from ..formats.midi_writer import chord_blocks
from ..formats.score import Score, Track
from ..formats.synthesis import render_notes
from ..models.listener import RATE, ListenerProcessor
from ..music import Arrangement, BeatGrid, Chord, Key, LeadSheet, Metre, Note
from ..music.energy import energy_of
from ..music.quantise import quantise, triplet_beats
from . import harmony
from .evidence import listen
from .grouping import regrouped
from .melody_track import chords_of, find_melody
from .timing import Timing, find_grid, tempo_unit

_DIVISIONS = np.array([1, 2, 3, 4, 6])  # of a beat
_ON_GRID = 0.3  # how closely onsets must gather on one division: 0 is at random, 1 exactly
_LATEST = 0.06  # beats: a performance that is always later or earlier than this is off the grid
_FEWEST_TO_JUDGE = 24  # onsets


def read_lead_sheet(song: Score, timing: Timing) -> LeadSheet:
    """The melody stays where it was played. Chords are read from a `Chords` track, heard, or invented."""
    written = [track for track in song.tracks if track.name.casefold() in (CHORD_TRACK.casefold(), "chord")]
    blocks = song.chords or harmony.read_blocks([note for track in written for note in track.notes])
    played = [track for track in song.tracks if track not in written]
    melody = find_melody(played) if played else []
    struck = {(note.start, note.pitch) for note in melody}
    backing = [note for note in song.notes if (note.start, note.pitch) not in struck]

    grid = _true_grid(song, timing, blocks)
    same_bars = grid is song.grid
    melody = _moved(melody, song.grid, grid)
    accented = _moved(song.notes, song.grid, grid)
    grid = regrouped(grid, np.array([n.start for n in accented]), np.array([min(n.duration, 1) for n in accented]))
    if blocks:
        chords = _moved_chords(blocks, song.grid, song.grid if same_bars else grid)
    elif len(backing) > len(melody) / 4:
        counted = song.grid.notes_in_seconds(song.notes + backing)  # the backing counts twice
        chords = harmony.find_chords(counted, grid)
    else:
        chords = harmony.harmonise(melody, grid)

    energy = song.energy if same_bars else []
    if not written and len(backing) > len(melody):
        energy = energy_of(_moved(backing, song.grid, grid), grid)
    return LeadSheet(grid, melody, chords, _key(song), energy, song.title)


def read_performance(song: Score, timing: Timing) -> Arrangement:
    """A piano performance, quantised, with the lead sheet that it is a performance of."""
    grid = _true_grid(song, timing, None)
    tracks = [replace(track, notes=_moved(track.notes, song.grid, grid)) for track in song.tracks]
    triplets = triplet_beats([note.start for track in tracks for note in track.notes])
    tracks = [Track(track.name, track.program, quantise(track.notes, triplets)) for track in tracks]
    grid = grid.reaching(max(track.notes[-1].start for track in tracks) + 1 / 8)
    song = replace(song, grid=grid, tracks=tracks)
    sheet = read_lead_sheet(song, Timing())
    struck = {(note.start, note.pitch) for note in sheet.melody}
    return Arrangement(sheet, sheet.melody, [note for note in song.notes if (note.start, note.pitch) not in struck])


def _key(song: Score) -> Key:
    if song.key and song.states_mode:
        return song.key
    notes = song.notes + chord_blocks(song.chords)
    heard = harmony.find_key(harmony.pitch_class_weights(notes))
    return heard if song.key is None or song.key.sharps == heard.sharps else song.key


def _true_grid(song: Score, timing: Timing, blocks: list[Chord] | None) -> BeatGrid:
    """The file's own grid, unless the user overrules it or the notes were played without regard to it."""
    if song.notated and timing == Timing():
        return song.grid
    onsets = [chord.start for chord in blocks] if blocks else [chord[0].start for chord in chords_of(song.notes)]
    gathering = np.exp(2j * np.pi * np.outer(_DIVISIONS, onsets)).mean(1)
    best = int(np.abs(gathering).argmax())
    too_few = song.notated or (len(onsets) < _FEWEST_TO_JUDGE and not blocks)
    in_tempo = too_few or abs(gathering[best]) > _ON_GRID
    lateness = abs(np.angle(gathering[best])) / (2 * np.pi * _DIVISIONS[best])
    in_time = too_few or (in_tempo and lateness < _LATEST)
    has_bars = song.grid.metre.count > 1 or len(song.grid.metres) < 3
    if in_time and has_bars and timing == Timing():
        return song.grid
    if in_time and has_bars and timing.metre and timing == Timing(metre=timing.metre):
        return _rebarred(song.grid, timing.metre)

    if has_bars and song.grid.metre != Metre() and timing == Timing():
        # Someone chose this metre, so the notes have only slipped from it, as they do where grace notes take time.
        own, grid = song.grid.metre, song.grid
        timing = Timing(own, grid.bpm / tempo_unit(own), float(grid.to_seconds(grid.bar_lines[grid.metres.index(own)])))
    elif timing.beats is None:
        metre = timing.metre or (song.grid.metre if in_time and has_bars else None)
        tempo = timing.tempo or (song.grid.bpm / (tempo_unit(metre) if metre else 1) if in_tempo else None)
        timing = replace(timing, metre=metre, tempo=tempo)
    notes = song.grid.notes_in_seconds(song.notes or chord_blocks(song.chords))
    heard = listen(ListenerProcessor.levelled(render_notes(notes, 0, RATE)), melody=False)
    return find_grid(replace(heard, seconds=max(note.end for note in notes) + 0.1), timing, first_note=notes[0].start)


def _rebarred(grid: BeatGrid, metre: Metre) -> BeatGrid:
    """Bars of the right length already, as when only their grouping is given, stay where they are."""
    if grid.metre.beats == metre.beats:
        return replace(grid, metres=tuple(metre if each.beats == metre.beats else each for each in grid.metres))
    return replace(grid, metres=(metre,)).reaching(grid.end)


def _moved(notes: list[Note], source: BeatGrid, target: BeatGrid) -> list[Note]:
    """The same sound, counted on another grid."""
    if (source.tempos, source.offset) == (target.tempos, target.offset):
        return notes
    moved = target.notes_in_beats(source.notes_in_seconds(notes))
    return [note.timed(max(note.start, 0), max(note.end, 1 / 16)) for note in moved]


def _moved_chords(chords: list[Chord], source: BeatGrid, target: BeatGrid) -> list[Chord]:
    """A chord that is released early still holds until the next, if that comes within a beat."""
    spans = np.array([(chord.start, chord.end) for chord in chords])
    if source is not target:
        spans = np.maximum(np.round(2 * target.to_beats(source.to_seconds(spans))) / 2, 0)
    gaps = spans[1:, 0] - spans[:-1, 1]
    spans[:-1, 1] = np.where(gaps < 1, spans[1:, 0], spans[:-1, 1])
    return [chord.timed(start, end) for chord, (start, end) in zip(chords, spans.tolist(), strict=True) if start < end]
