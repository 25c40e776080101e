"""A guitar's strings."""

import re
from dataclasses import dataclass

from ..errors import InputError
from .note import Note
from .spelling import Spelling

STANDARD = (64, 59, 55, 50, 45, 40)  # from string 1, the highest
TUNINGS = {
    "standard": STANDARD,
    "drop-d": (64, 59, 55, 50, 45, 38),
    "dadgad": (62, 57, 55, 50, 45, 38),
    "open-g": (62, 59, 55, 50, 43, 38),
    "open-d": (62, 57, 54, 50, 45, 38),
}
HIGHEST_CAPO, HIGHEST_FRET = 12, 19


@dataclass(frozen=True, slots=True)
class Guitar:
    """`tuning` is the pitch of each open string without the capo, from string 1, the highest."""

    tuning: tuple[int, ...] = STANDARD
    capo: int = 0

    def __post_init__(self) -> None:
        if self.capo not in range(HIGHEST_CAPO + 1):
            raise InputError(f"the capo must be at a fret from 0 (none) to {HIGHEST_CAPO}, not {self.capo}")

    @property
    def open_pitches(self) -> list[int]:
        return [pitch + self.capo for pitch in self.tuning]

    @property
    def pitches(self) -> range:
        return range(min(self.open_pitches), max(self.tuning) + HIGHEST_FRET + 1)

    def fret(self, note: Note) -> int:
        """Counted from the capo."""
        return note.pitch - self.tuning[note.string - 1] - self.capo

    def __str__(self) -> str:
        names = " ".join(str(Spelling.nearest(pitch, 2.5)) for pitch in reversed(self.tuning))
        return f"Tuning {names}" + (f", capo {self.capo}" if self.capo else "")


def parse_tuning(text: str) -> tuple[int, ...]:
    """One of `TUNINGS`, or six notes from the lowest string, each in the octave nearest its usual pitch."""
    named = TUNINGS.get(re.sub(r"[\s_-]*([dg])$", r"-\1", text.strip().lower())) or TUNINGS.get(text.strip().lower())
    if named:
        return named
    if not re.fullmatch(r"(?:[\s,-]*[A-Ge][#b]?\d?){6}\s*", text):
        raise InputError(f"{text!r} is no tuning: give {', '.join(TUNINGS)}, or six notes such as 'D A D G B E'")
    names = reversed(re.findall(r"([A-Ge])([#b]?)", text))
    classes = [Spelling.of(letter.upper(), (sign == "#") - (sign == "b")).pitch_class for letter, sign in names]
    return tuple(usual + (wanted - usual + 7) % 12 - 7 for usual, wanted in zip(STANDARD, classes, strict=True))
