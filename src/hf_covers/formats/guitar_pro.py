"""A guitar cover as a Guitar Pro 5 file."""

from pathlib import Path

import guitarpro as gp

from ..errors import InputError
from ..music import Cover, Guitar, Metre
from .midi_writer import PROGRAMS
from .notation import Entry, lay_out
from .notation.marks import tempo_marks
from .notation.rhythm import TICKS
from .text import one_line

_MOST_BYTES = 240  # of a text
_MOST_COUNTS = 127  # of a time signature
_ENCODING = "cp1252"  # Guitar Pro's own. Other titles are in UTF-8, which MuseScore and TuxGuitar read


def write_guitar_pro(cover: Cover, guitar: Guitar, path: Path) -> None:
    sheet, (staff,) = cover.sheet, lay_out(cover)
    title = one_line(sheet.title).encode()[:_MOST_BYTES].decode(errors="ignore")
    tempos = dict(tempo_marks(sheet.grid))
    song = gp.Song(title=title, tempo=tempos.pop(0), tempoName="", measureHeaders=[], tracks=[])
    song.key = gp.KeySignature((sheet.key.sharps, int(sheet.key.minor)))
    track = gp.Track(song, name="Guitar", offset=guitar.capo, measures=[])
    track.strings = [gp.GuitarString(number, pitch) for number, pitch in enumerate(guitar.tuning, 1)]
    track.channel.instrument = PROGRAMS["guitar"]
    song.tracks.append(track)
    names = {round(chord.start * TICKS): chord.name(sheet.key) for chord in sheet.chords}

    for bar, (metre, voices) in enumerate(zip(sheet.grid.metres, staff.bars, strict=True)):
        header = gp.MeasureHeader(number=bar + 1, keySignature=song.key, timeSignature=_signature(metre))
        song.addMeasureHeader(header)
        measure = gp.Measure(track, header)
        track.measures.append(measure)
        for voice, entries in zip(measure.voices, voices, strict=False):
            voice.beats = [_beat(voice, entry, guitar) for entry in entries]
            for beat, entry in zip(voice.beats, entries, strict=True):
                beat.text = names.pop(entry.value.start, None)
        if bar in tempos:
            measure.voices[0].beats[0].effect.mixTableChange = gp.MixTableChange(tempo=gp.MixTableItem(tempos[bar]))
    fits = title.encode(_ENCODING, "replace").decode(_ENCODING) == title
    with path.open("wb") as file:
        gp.write(song, file, version=(5, 1, 0), encoding=_ENCODING if fits else "utf-8")


def _signature(metre: Metre) -> gp.TimeSignature:
    if metre.count > _MOST_COUNTS:
        raise InputError(f"Guitar Pro cannot hold a bar of {metre}")
    signature = gp.TimeSignature(metre.count, gp.Duration(metre.unit))
    if metre.unit == 8 and len(metre.groups) <= 4:
        signature.beams = [*metre.groups, 0, 0, 0][:4]
    return signature


def _beat(voice: gp.Voice, entry: Entry, guitar: Guitar) -> gp.Beat:
    value = entry.value
    duration = gp.Duration(round(4 / value.beats), value.dotted, gp.Tuplet(3, 2) if value.triplet else gp.Tuplet())
    beat = gp.Beat(voice, duration=duration, status=gp.BeatStatus.normal if entry.notes else gp.BeatStatus.rest)
    for note in entry.notes:
        kind = gp.NoteType.tie if note.start < value.start else gp.NoteType.normal
        beat.notes.append(gp.Note(beat, guitar.fret(note), max(note.velocity, 15), note.string, type=kind))
    return beat
