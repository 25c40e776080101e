"""Lead sheets and covers as MIDI."""

import math
from collections.abc import Iterable, Sequence

import symusic

from ..music import BeatGrid, Chord, Cover, LeadSheet, Metre, Note
from ..music.chord import QUALITIES
from ..music.note import one_finger_a_key
from . import midi_marks as marks
from .text import one_line

TICKS = 480  # in a beat
PROGRAMS = {"piano": 0, "guitar": 24}
_PEDAL = 64
_CHORD_VELOCITY, _BASS_OCTAVE, _CHORD_OCTAVE = 56, 36, 48


def midi_bytes(music: LeadSheet | Cover) -> bytes:
    if isinstance(music, Cover):
        writer = _Writer(music.sheet)
        end = music.sheet.grid.end - 1 / TICKS
        pedal = [(min(beat, end), value) for span in music.pedal for beat, value in zip(span, (127, 0), strict=True)]
        for name, notes in music.parts.items():
            for layer in _unisons_apart(note.timed(note.start, min(note.end, end)) for note in notes):
                writer.add_track(name, layer, PROGRAMS[music.instrument], _PEDAL, pedal)
    else:
        writer = _Writer(music)
        writer.add_track(marks.MELODY_TRACK, music.melody)
        energy = zip(music.grid.bar_lines, music.energy, strict=False)
        writer.add_track(marks.CHORD_TRACK, chord_blocks(music.chords), 0, marks.ENERGY_CONTROLLER, energy)
    return writer.score.dumps_midi()


def performance_bytes(notes: Sequence[Note], grid: BeatGrid, instrument: str) -> bytes:
    """One track of `notes`, which are timed in seconds, under the tempo map of `grid`."""
    writer = _Writer(LeadSheet(grid, [], []))
    writer.score.key_signatures.clear()
    writer.add_track(instrument.title(), grid.notes_in_beats(notes), PROGRAMS[instrument])
    return writer.score.dumps_midi()


def chord_blocks(chords: Iterable[Chord]) -> list[Note]:
    """Each bass, and above it the chord in root position, so that the same chord is read back."""
    notes = []
    for chord in chords:
        above = [_CHORD_OCTAVE + chord.root + step for step in QUALITIES[chord.quality]]
        notes += [
            Note(chord.start, chord.end, pitch, _CHORD_VELOCITY) for pitch in (_BASS_OCTAVE + chord.lowest, *above)
        ]
    return notes


def _unisons_apart(notes: Iterable[Note]) -> list[list[Note]]:
    """A pitch that rings on two strings at once needs a second track, since a channel has each pitch once."""
    layers: list[list[Note]] = [[]]
    latest: dict[tuple[int, int], Note] = {}  # by layer and pitch
    for note in sorted(notes):
        layer = 0
        while (held := latest.get((layer, note.pitch))) and held.end > note.start and held.string != note.string:
            layer += 1
        layers += [[]] * (layer == len(layers))
        layers[layer].append(note)
        latest[layer, note.pitch] = note
    return layers


class _Writer:
    def __init__(self, sheet: LeadSheet):
        self.score = symusic.Score(TICKS)
        self.lead_in = 0.0  # beats
        if sheet.title:
            self._mark(0, marks.TITLE_MARKER + one_line(sheet.title))
        self.score.key_signatures.append(symusic.KeySignature(0, sheet.key.sharps, int(sheet.key.minor)))
        self._add_lead_in(sheet.grid)
        for beat, bpm in sheet.grid.tempos:
            self.score.tempos.append(symusic.Tempo(self._tick(beat), mspq=round(60e6 / bpm)))
        previous = None
        for beat, metre in zip(sheet.grid.bar_lines, sheet.grid.metres, strict=False):
            if metre != previous:
                self.score.time_signatures.append(symusic.TimeSignature(self._tick(beat), metre.count, metre.unit))
                if metre != Metre.of(metre.count, metre.unit) or len(metre.groupings) > 1:
                    self._mark(self._tick(beat), f"{marks.METRE_MARKER}{'+'.join(map(str, metre.groups))}")
            previous = metre
        # At the bar line itself, some readers would count one more bar.
        self._mark(self._tick(sheet.grid.end) - 1, marks.END_MARKER)

    def add_track(
        self,
        name: str,
        notes: Iterable[Note],
        program: int = 0,
        controller: int = 0,
        values: Iterable[tuple[float, int]] = (),
    ) -> None:
        track = symusic.Track(name, program)
        # In whole ticks and with each key released before it is struck again, every reader pairs them alike.
        starts = ((max(self._tick(note.start), 0), note) for note in notes)
        in_ticks = (note.timed(start, max(self._tick(note.end), start + 1)) for start, note in starts)
        for note in one_finger_a_key(in_ticks):
            pitch, velocity = note.within(range(128)).pitch, min(max(note.velocity, 1), 127)
            track.notes.append(symusic.Note(int(note.start), int(note.duration), pitch, velocity))
        for beat, value in values:
            track.controls.append(symusic.ControlChange(self._tick(beat), controller, value))
        self.score.tracks.append(track)

    def _add_lead_in(self, grid: BeatGrid) -> None:
        """A bar of one note value, the nearest in length to the offset, at the tempo that makes it exact."""
        if grid.offset <= 0:
            return
        unit = 2 ** min(max(round(math.log2(240 / grid.tempos[0].bpm / grid.offset)), 0), 6)
        count = math.ceil(grid.offset * unit / 64)  # a beat of a MIDI file lasts 16.7 seconds at most
        self.lead_in = 4 * count / unit
        self.score.tempos.append(symusic.Tempo(0, mspq=max(round(1e6 * grid.offset / self.lead_in), 1)))
        self.score.time_signatures.append(symusic.TimeSignature(0, count, unit))
        self._mark(0, marks.LEAD_IN_MARKER)

    def _mark(self, tick: int, text: str) -> None:
        self.score.markers.append(symusic.TextMeta(tick, text))

    def _tick(self, beat: float) -> int:
        return round((beat + self.lead_in) * TICKS)
