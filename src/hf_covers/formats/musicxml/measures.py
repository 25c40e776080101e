"""Read one part's measures as they are written, before repeats are played out. Times are beats in the measure."""

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ...errors import InputError
from ...music import Chord, Key, Metre, Note
from ...music.metre import MAX_COUNT, UNITS
from ...music.spelling import Spelling
from .names import NOTE_TYPES, QUALITY_OF_KIND

_BEATS_OF_TYPE = {name: beats for beats, name in NOTE_TYPES.items()}
# For each mode: how many fifths its tonic lies above the signature's major one, and whether its third is minor.
_MODES = {"minor": (3, True), "aeolian": (3, True), "dorian": (2, True), "phrygian": (4, True)}
_MODES |= {"locrian": (5, True), "lydian": (-1, False), "mixolydian": (1, False)}
# A quality, with a degree that is added or altered by so many semitones.
_ALTERED: dict[tuple[Any, ...], str] = {("m7", 5, -1): "m7b5", ("m", 5, -1): "dim"}
_ALTERED |= {("", 5, 1): "aug", ("7", 5, 1): "aug", ("", 4, 0): "sus4", ("7", 4, 0): "sus4"}


class Written(NamedTuple):
    note: Note
    staff: str
    tied: bool  # to the next note of its pitch


@dataclass
class Measure:
    element: Element
    metre: Metre | None = None  # the time signature in force
    length: Fraction = Fraction(0)
    notes: list[Written] = field(default_factory=list)
    chords: dict[float, Chord | None] = field(default_factory=dict)  # None is "no chord"
    tempos: dict[float, float] = field(default_factory=dict)


class PartReader:
    """Holds what stays in force from measure to measure."""

    def __init__(self) -> None:
        self.divisions = Fraction(1)
        self.metre: Metre | None = None
        self.transposition: dict[str | None, int] = {}  # by staff; None for all
        self.key: Key | None = None
        self.states_mode = False
        self.tablature: set[str] = set()
        self.approximate = False  # it has quarter tones, or a signature that is no key's

    def read(self, element: Element) -> Measure:
        measure, time, onset = Measure(element), Fraction(0), Fraction(0)
        for child in element:
            duration = max(_number(child.findtext("duration")), Fraction(0)) / self.divisions
            if child.tag == "attributes":
                self._attributes(child)
            elif child.tag in ("backup", "forward"):
                time = max(time + (duration if child.tag == "forward" else -duration), Fraction(0))
            elif child.tag == "note" and child.find("grace") is None:
                if child.find("chord") is None:
                    onset, time = time, time + duration
                self._note(child, measure, onset, onset + duration)
            elif child.tag in ("harmony", "direction", "sound"):
                beat = float(max(time + _number(child.findtext("offset")) / self.divisions, Fraction(0)))
                if child.tag == "harmony":
                    measure.chords.setdefault(beat, self._chord(child))  # a second one is an alternative
                elif bpm := _tempo(child):
                    measure.tempos[beat] = bpm
            measure.length = max(measure.length, time)
        measure.metre = self.metre
        return measure

    def _attributes(self, attributes: Element) -> None:
        if _number(attributes.findtext("divisions")) > 0:
            self.divisions = _number(attributes.findtext("divisions"))
        for transpose in attributes.iterfind("transpose"):
            semitones = _number(transpose.findtext("chromatic")) + 12 * _number(transpose.findtext("octave-change"))
            self.transposition[transpose.get("number")] = round(semitones)
        self.tablature |= {c.get("number", "1") for c in attributes.iterfind("clef") if c.findtext("sign") == "TAB"}
        if (time := attributes.find("time")) is not None:
            self.metre = _metre(time)
        if (key := attributes.find("key")) is not None:
            self.approximate |= key.find("key-step") is not None
            if self.key is None and key.find("fifths") is not None:
                fifths, minor = _MODES.get(key.findtext("mode", "").strip(), (0, False))
                tonic = Spelling(round(_number(key.findtext("fifths"))) + fifths).pitch_class
                self.states_mode = key.find("mode") is not None
                self.key = Key(tonic, minor).transposed(self._shift("1"))

    def _note(self, element: Element, measure: Measure, start: Fraction, end: Fraction) -> None:
        pitch, staff = element.find("pitch"), element.findtext("staff", "1").strip()
        # Cue notes are another player's, and slashes only mark time.
        if pitch is None or end == start or element.find("cue") is not None or element.findtext("notehead") == "slash":
            return
        octave = round(_number(pitch.findtext("octave")))
        number = 12 * (octave + 1) + self._semitones(pitch, "step", "alter") + self._shift(staff)
        string = round(_number(element.findtext("notations/technical/string")))
        ties = [tie.get("type") for tie in (*element.iterfind("tie"), *element.iterfind("notations/tied"))]
        note = Note(float(start), float(end), number, string=string)
        if number in range(128):
            measure.notes.append(Written(note, staff, "start" in ties or "continue" in ties))

    def _chord(self, harmony: Element) -> Chord | None:
        root, bass, kind = harmony.find("root"), harmony.find("bass"), harmony.findtext("kind", "").strip()
        if root is None or kind == "none":
            return None
        quality = QUALITY_OF_KIND.get(kind, "")
        degrees = {
            (_number(d.findtext("degree-value")), _number(d.findtext("degree-alter")))
            for d in harmony.iterfind("degree")
            if d.findtext("degree-type") != "subtract"
        }
        quality = next((_ALTERED[quality, *each] for each in sorted(degrees) if (quality, *each) in _ALTERED), quality)
        lowest = None if bass is None else self._semitones(bass, "bass-step", "bass-alter") % 12
        chord = Chord(0, 0, self._semitones(root, "root-step", "root-alter") % 12, quality, lowest)
        return chord.transposed(self._shift("1"))

    def _semitones(self, element: Element, step: str, alter: str) -> int:
        """Above C. A quarter tone goes to the nearer semitone, and a tie toward the natural note."""
        letter, sharps = element.findtext(step, "").strip().upper(), _number(element.findtext(alter))
        if len(letter) != 1 or letter not in "ABCDEFG":
            raise InputError(f"it has a note called {letter!r}")
        self.approximate |= sharps.denominator != 1
        return Spelling.of(letter).pitch_class + int(math.copysign(math.ceil(abs(sharps) - Fraction(1, 2)), sharps))

    def _shift(self, staff: str) -> int:
        return self.transposition.get(staff, self.transposition.get(None, 0))


def _number(text: str | None) -> Fraction:
    if not text or not text.strip():
        return Fraction(0)
    if not re.fullmatch(r"\s*[-+]?(\d{1,9}\.?\d{0,20}|\.\d{1,20})\s*", text):
        raise InputError(f"it has {text[:20]!r} where a number belongs")
    return Fraction(text.strip())


def _metre(time: Element) -> Metre | None:
    """3+2/8 states a grouping, and so does 3/8+2/4. None where the music is unmeasured."""
    parts = [
        ([int(count) for count in re.findall(r"\d{1,3}", beats.text or "")], round(_number(unit.text)))
        for beats, unit in zip(time.iterfind("beats"), time.iterfind("beat-type"), strict=False)
    ]
    if not parts or any(unit not in UNITS for _, unit in parts):
        return None
    finest = max(unit for _, unit in parts)
    groups = tuple(count * finest // unit for counts, unit in parts for count in counts if count)
    if not 0 < sum(groups) <= MAX_COUNT:
        return None
    return Metre(groups, finest) if len(groups) > 1 else Metre.of(groups[0], finest)


def _tempo(element: Element) -> float:
    """Quarter notes a minute, or 0."""
    for sound in element.iter("sound"):
        if (bpm := _number(sound.get("tempo"))) >= 1:
            return float(bpm)
    for mark in element.iter("metronome"):
        if figure := re.search(r"[1-9]\d{1,2}", mark.findtext("per-minute", "")):
            dotted = 1.5 if mark.find("beat-unit-dot") is not None else 1
            return int(figure[0]) * _BEATS_OF_TYPE.get(mark.findtext("beat-unit", ""), 1) * dotted
    return 0
