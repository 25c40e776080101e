"""Chord symbols."""

from dataclasses import dataclass

from .key import PITCH_NAMES

# Semitones above the root. These are the eleven qualities of the style-transfer thesis.
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
    "dim": (0, 3, 6),
    "m7b5": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
}


@dataclass(frozen=True, slots=True)
class Chord:
    """A chord from `start` to `end` (beats). `root` is a pitch class, with C as 0.

    `bass` is the pitch class after the slash, or None when the root is lowest.
    """

    start: float
    end: float
    root: int
    quality: str = ""
    bass: int | None = None

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise ValueError(f"unknown chord quality {self.quality!r}; known: {list(QUALITIES)}")
        if self.bass == self.root:
            object.__setattr__(self, "bass", None)

    @property
    def lowest(self) -> int:
        return self.root if self.bass is None else self.bass

    @property
    def pitch_classes(self) -> set[int]:
        return {(self.root + step) % 12 for step in QUALITIES[self.quality]} | {self.lowest}

    @property
    def name(self) -> str:
        slash = "" if self.bass is None else "/" + PITCH_NAMES[self.bass]
        return PITCH_NAMES[self.root] + self.quality + slash

    def timed(self, start: float, end: float) -> "Chord":
        return Chord(start, end, self.root, self.quality, self.bass)

    def transposed(self, semitones: int) -> "Chord":
        root, bass = (self.root + semitones) % 12, (self.lowest + semitones) % 12
        return Chord(self.start, self.end, root, self.quality, bass)
