"""Any MusicXML score, played as a musician reads it."""

import json
import warnings
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import BinaryIO
from xml.etree.ElementTree import Element

from ...errors import InputNotice, NoNotesError
from ...limits import MAX_BARS, MAX_BEATS, MAX_NOTES, check_count, check_length
from ...music import BeatGrid, Chord, Metre, Note, Tempo
from ...music.metre import MAX_COUNT
from ..midi_marks import MELODY_TRACK
from ..score import Score, Track
from .document import open_document
from .measures import Measure, PartReader
from .names import TIMING_FIELD
from .repeats import playing_order

_UNMARKED_BPM = 120.0
_SAME_TIME = 1e-3  # beats


def read_musicxml(file: BinaryIO) -> Score:
    root = open_document(file)
    elements = _parts(root)
    readers = {name: PartReader() for name in elements}
    parts = {name: [readers[name].read(measure) for measure in measures] for name, measures in elements.items()}
    if not any(measure.notes or any(measure.chords.values()) for part in parts.values() for measure in part):
        raise NoNotesError("it has no pitched notes")
    if any(reader.approximate for reader in readers.values()):
        notice = "it has quarter tones or a signature that is no major or minor key; pitches go to the nearest semitone"
        warnings.warn(notice, InputNotice, stacklevel=2)

    leading = max(parts.values(), key=len)
    order = playing_order([measure.element for measure in leading])
    check_count(sum(len(part[i].notes) for part in parts.values() for i in order if i < len(part)), MAX_NOTES, "notes")
    written = [max(part[i].length for part in parts.values() if i < len(part)) for i in range(len(leading))]
    lengths = [_played_length(written[index], leading[index].metre) for index in order]
    check_count(float(sum(lengths)), MAX_BEATS, "beats")
    starts = [float(start) for start in accumulate(lengths, initial=Fraction(0))]
    played = {
        name: [(t, part[i]) for t, i in zip(starts, order, strict=False) if i < len(part)]
        for name, part in parts.items()
    }

    bpms = {start + beat: bpm for part in played.values() for start, m in part for beat, bpm in m.tempos.items()}
    bpms[0.0] = bpms.pop(min(bpms)) if bpms else _UNMARKED_BPM
    metres = _bars(lengths, [leading[index].metre for index in order])
    grid, energy = _with_timing(BeatGrid(tuple(Tempo(*each) for each in sorted(bpms.items())), metres), root)
    check_length(float(grid.to_seconds(grid.end)))

    names = {part.get("id"): part.findtext("part-name", "").strip() for part in root.iter("score-part")}
    tracks = [track for name in parts for track in _tracks(played[name], names.get(name, ""), readers[name])]
    chords = max((_chords(part, grid.end) for part in played.values()), key=len)
    keyed = next((reader for reader in readers.values() if reader.key), PartReader())
    title = root.findtext("work/work-title", "").strip() or root.findtext("movement-title", "").strip()
    return Score(grid, tracks, keyed.key, energy, title, chords, notated=True, states_mode=keyed.states_mode)


def _parts(root: Element) -> dict[str | None, list[Element]]:
    """Each part's measures. In a timewise score, it is the `part` elements that hold the notes."""
    parts: dict[str | None, list[Element]] = {}
    for part in root.iterfind("measure/part" if root.tag == "score-timewise" else "part"):
        parts.setdefault(part.get("id"), []).extend([part] if root.tag == "score-timewise" else part.findall("measure"))
    check_count(max(map(len, parts.values()), default=0), MAX_BARS, "bars")
    return parts


def _played_length(written: Fraction, metre: Metre | None) -> Fraction:
    """An empty measure is a whole one, and so is one that rounding has left a hair off."""
    whole = Fraction((metre or Metre()).beats)
    return whole if not written or abs(written - whole) < Fraction(1, 16) else Fraction(max(round(written * 16), 1), 16)


def _bars(lengths: list[Fraction], signatures: list[Metre | None]) -> tuple[Metre, ...]:
    """Two short measures that make one whole are one bar, parted by a repeat sign or a line break."""
    bars: list[tuple[float, Metre]] = []
    for length, signature in zip(map(float, lengths), signatures, strict=True):
        metre = signature or Metre()
        if len(bars) > 1 and bars[-1] == (metre.beats - length, metre):
            length += bars.pop()[0]
        bars.append((length, metre))
    metres: list[Metre] = []
    for length, metre in bars:
        whole, rest = divmod(length, metre.beats) if length * 16 > MAX_COUNT and length != metre.beats else (0, length)
        metres += [metre] * int(whole) + ([metre.lasting(rest)] if rest else [])
    check_count(len(metres), MAX_BARS, "bars")
    return tuple(metres)


def _with_timing(grid: BeatGrid, root: Element) -> tuple[BeatGrid, list[int]]:
    """Our own scores carry the recording's timing. It holds until someone changes their bars or their tempo."""
    try:
        stored = json.loads(root.findtext(f".//miscellaneous-field[@name='{TIMING_FIELD}']", ""))
        tempos = tuple(Tempo(float(beat), float(bpm)) for beat, bpm in stored["tempos"])
        offset, energy = float(stored["offset"]), [int(value) for value in stored["energy"]]
        sound = all(a.beat < b.beat for a, b in pairwise(tempos)) and all(1 <= bpm < 1e5 for _, bpm in tempos)
        unchanged = stored["beats"] == grid.end and stored["marked"] == [round(bpm) for _, bpm in grid.tempos]
        if sound and unchanged and tempos[0].beat == 0 and offset >= 0:
            stated = {str(Metre.of(m.count, m.unit)): m for m in map(Metre.parse, stored["metres"])}
            metres = tuple(stated.get(str(metre), metre) for metre in grid.metres)
            return BeatGrid(tempos, metres, offset), energy
    except (ValueError, TypeError, LookupError, OverflowError, AttributeError):
        pass
    return grid, []


def _tracks(part: list[tuple[float, Measure]], name: str, reader: PartReader) -> list[Track]:
    """One for each staff, with tied notes joined. Tablature stands in for the staff that it repeats."""
    staves: dict[str, list[Note]] = {}
    tied: dict[tuple[str, int], int] = {}  # the index of the note that waits for its continuation
    for start, measure in part:
        for note, staff, ties_on in sorted(measure.notes):
            notes = staves.setdefault(staff, [])
            index = tied.get((staff, note.pitch))
            if index is not None and abs(notes[index].end - start - note.start) < _SAME_TIME:
                notes[index] = notes[index].timed(notes[index].start, start + note.end)
                del tied[staff, note.pitch]
            else:
                index = len(notes)
                notes.append(note.timed(start + note.start, start + note.end))
            if ties_on:
                tied[staff, note.pitch] = index
    if any(measure.element.find("note/lyric") is not None for _, measure in part) and len(staves) == 1:
        name = MELODY_TRACK
    return [Track(name, 0, sorted(staves[staff])) for staff in sorted(staves.keys() & reader.tablature or staves)]


def _chords(part: list[tuple[float, Measure]], end: float) -> list[Chord]:
    """Each symbol holds until the next."""
    symbols = {start + beat: chord for start, measure in part for beat, chord in measure.chords.items()}
    times = sorted(time for time in symbols if time < end)
    return [chord.timed(start, stop) for start, stop in pairwise([*times, end]) if (chord := symbols[start])]
