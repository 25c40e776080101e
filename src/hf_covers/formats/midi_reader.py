"""Any MIDI file, as pitched tracks on the file's own grid."""

import math
from itertools import groupby
from typing import Any

import symusic

from ..errors import InputError, NoNotesError
from ..limits import MAX_BARS, MAX_BEATS, MAX_MIDI_BYTES, MAX_NOTES, check_count, check_length
from ..music import BeatGrid, Key, Metre, Note, Tempo
from ..music.grid import BPM_DECIMALS, OFFSET_DECIMALS
from ..music.metre import UNITS
from . import midi_marks as marks
from .score import Score, Track

_DEFAULT_BPM = 120.0
_DIVISION = slice(12, 14)  # the header's bytes that give the unit of time
_TRACK_COUNT = slice(10, 12)
_RIFF_HEADER = 20  # bytes before the MIDI file inside an .rmi
_BLACK_KEYS, _MOST_ACCIDENTALS = (1, 3, 6, 8, 10), 0.05  # pitch classes; their share of the notes in C major
_END_OF_TRACK = b"\x00\xff\x2f\x00"


def is_midi(first_bytes: bytes) -> bool:
    return first_bytes[:4] == b"MThd" or first_bytes[8:12] == b"RMID"


def read_midi(data: bytes) -> Score:
    check_count(len(data), MAX_MIDI_BYTES, "bytes for a MIDI file")
    score = _parse(data[_RIFF_HEADER:] if data[:4] == b"RIFF" else data)
    check_count(score.note_num(), MAX_NOTES, "notes")
    pitched = [track for track in score.tracks if not track.is_drum and track.notes]
    if not pitched:
        raise NoNotesError("it has only drums" if score.note_num() else "it has no notes")
    markers = [(marker.time, _text(marker, "text")) for marker in score.markers]
    origin = _origin(score, markers, min(track.notes[0].time for track in pitched))

    def beat(tick: int) -> float:
        return (tick - origin) / score.tpq

    tracks = []
    for track in pitched:
        notes = [Note(beat(n.time), beat(n.time + max(n.duration, 1)), n.pitch, n.velocity) for n in track.notes]
        tracks.append(Track(_text(track, "name").strip(), track.program, sorted(notes)))
    ends = [note.end for track in tracks for note in track.notes]
    # A release just past a bar line opens no new bar.
    last_onset = max(track.notes[-1].start for track in tracks)
    end = max(max(ends) - 1 / 8, last_onset + 1e-3, *(beat(t) for t, text in markers if text == marks.END_MARKER))
    check_count(end, MAX_BEATS, "beats")
    grid = BeatGrid(_tempos(score, origin), _metres(score, markers, origin, end), _offset(score, origin))
    check_length(float(grid.to_seconds(end)))

    energy = [
        control.value
        for track in pitched
        for control in track.controls
        if control.number == marks.ENERGY_CONTROLLER and _text(track, "name") == marks.CHORD_TRACK
    ]
    titles = [text.removeprefix(marks.TITLE_MARKER) for _, text in markers if text.startswith(marks.TITLE_MARKER)]
    energy = energy if len(energy) == len(grid.metres) else []
    return Score(grid, tracks, _key(score, markers, tracks), energy, next(iter(titles), ""))


def _whole_chunks(data: bytes) -> bytes:
    """symusic reads past the end of a file that is cut off. One that lacks only its last end mark loses no music."""
    end = 0
    while data[end : end + 4] in (b"MThd", b"MTrk"):
        end += 8 + int.from_bytes(data[end + 4 : end + 8].ljust(4, b"\xff"))
    missing = end - len(data)
    more_tracks = data.count(b"MTrk") < int.from_bytes(data[_TRACK_COUNT])
    if missing > 0 and (more_tracks or (missing > len(_END_OF_TRACK) and not data.endswith(_END_OF_TRACK[1:]))):
        raise InputError("it is a damaged or cut-off MIDI file")
    return data + _END_OF_TRACK[-missing:] if 0 < missing <= len(_END_OF_TRACK) else data


def _parse(data: bytes) -> Any:
    data = _whole_chunks(data)
    division = int.from_bytes(data[_DIVISION])
    in_frames = division >= 0x8000
    if in_frames:  # SMPTE time, which symusic refuses: read its ticks as a second's worth a beat
        frames = 256 - (division >> 8)
        division = (30 if frames == 29 else frames) * (division & 0xFF)
        data = data[: _DIVISION.start] + division.to_bytes(2) + data[_DIVISION.stop :]
    try:
        score = symusic.Score.from_midi(data, sanitize_data=True)
    except (RuntimeError, ValueError, OverflowError, MemoryError) as error:
        raise InputError("it is a damaged or cut-off MIDI file") from error
    if division == 0:
        raise InputError("it is a damaged MIDI file, with no ticks in a beat")
    if in_frames:
        score = score.resample(2 * division)
        score.tpq = division
        score.tempos = [symusic.Tempo(0, _DEFAULT_BPM / (1.001 if frames == 29 else 1))]
    return score.sort()


def _text(event: Any, field: str) -> str:
    try:
        return getattr(event, field)
    except UnicodeDecodeError:  # MIDI does not say how its text is encoded
        return ""


def _key(score: Any, markers: list[tuple[int, str]], tracks: list[Track]) -> Key | None:
    """Sequencers write C major unless they are told otherwise, so that counts only where the notes agree."""
    keys = [Key.from_signature(key.key, bool(key.tonality)) for key in score.key_signatures]
    black = [note.pitch % 12 in _BLACK_KEYS for track in tracks for note in track.notes]
    is_ours = any(text == marks.END_MARKER for _, text in markers)
    unset = set(keys) == {Key()} and not is_ours and sum(black) > _MOST_ACCIDENTALS * len(black)
    return keys[0] if keys and not unset else None


def _origin(score: Any, markers: list[tuple[int, str]], first_note: int) -> int:
    """The tick of beat 0: after the lead-in bar, if the file is ours and that bar is still empty."""
    if (0, marks.LEAD_IN_MARKER) in markers and len(score.time_signatures) > 1:
        return score.time_signatures[1].time if score.time_signatures[1].time <= first_note else 0
    return 0


def _offset(score: Any, origin: int) -> float:
    seconds = BeatGrid(_tempos(score, 0), ()).to_seconds(origin / score.tpq) if origin else 0
    return round(float(seconds), OFFSET_DECIMALS)


def _tempos(score: Any, origin: int) -> tuple[Tempo, ...]:
    bpms = {0.0: _DEFAULT_BPM}
    for tempo in score.tempos:
        if tempo.mspq > 0:
            bpms[max(tempo.time - origin, 0) / score.tpq] = round(60e6 / tempo.mspq, BPM_DECIMALS)
    return tuple(Tempo(beat, bpm) for beat, bpm in bpms.items())


def _metres(score: Any, markers: list[tuple[int, str]], origin: int, end: float) -> tuple[Metre, ...]:
    """One for every bar up to beat `end`. A new signature in mid-bar cuts that bar short, as sequencers do."""
    groupings = {t: text.removeprefix(marks.METRE_MARKER) for t, text in markers if text.startswith(marks.METRE_MARKER)}
    changes = {0.0: Metre()}
    for signature in score.time_signatures:
        count, unit = signature.numerator, signature.denominator
        if count > 0 and unit in UNITS:
            groups = tuple(int(g) for g in groupings.get(signature.time, "").split("+") if g.isdecimal() and int(g))
            beat = round(max(signature.time - origin, 0) / score.tpq * 16) / 16
            changes[beat] = Metre(groups, unit) if sum(groups) == count else Metre.of(count, unit)
    # Converters restate the signature at the first note, wherever in the bar that is.
    starts = [next(run) for _, run in groupby((beat for beat in changes if beat < end), changes.get)]
    metres: list[Metre] = []
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        metre = changes[start]
        whole, rest = divmod(stop - start, metre.beats) if stop else (math.ceil((end - start) / metre.beats), 0)
        check_count(len(metres) + whole, MAX_BARS, "bars")
        metres += [metre] * int(whole)
        if rest:
            metres.append(metre.lasting(rest))
    return tuple(metres)
