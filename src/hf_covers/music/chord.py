"""Chord symbols."""

from collections.abc import Iterable
from dataclasses import dataclass

from .key import Key
from .spelling import Spelling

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
_FIFTHS_FROM_ROOT = {2: 2, 3: -3, 4: 4, 5: -1, 6: -6, 7: 1, 8: 8, 9: -9, 10: -2, 11: 5}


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
    def minor(self) -> bool:
        """Whether its third is."""
        return 3 in QUALITIES[self.quality]

    def spell(self, pitch: int, key: Key) -> Spelling:
        """A note of the chord is named from its root, and any other by the key."""
        steps = QUALITIES[self.quality]
        # Outside the key, major chords are borrowed from the flat side and minor ones from the sharp.
        root = Spelling.nearest(self.root, key.sharps + (2.5 if self.minor else 0.5 + key.minor))
        root = root if abs(root.sharps) < 2 else Key().spell(self.root)
        step = (pitch - self.root) % 12
        spelt = Spelling(root.fifths + _FIFTHS_FROM_ROOT.get(step, 0))
        names = [*[spelt] * (step in steps), key.spell(pitch), Key().spell(pitch)]
        return next(name for name in names if abs(name.sharps) < 2)

    def name(self, key: Key) -> str:
        slash = "" if self.bass is None else f"/{self.spell(self.bass, key)}"
        return f"{self.spell(self.root, key)}{self.quality}{slash}"

    def timed(self, start: float, end: float) -> "Chord":
        return Chord(start, end, self.root, self.quality, self.bass)

    def transposed(self, semitones: int) -> "Chord":
        root, bass = (self.root + semitones) % 12, (self.lowest + semitones) % 12
        return Chord(self.start, self.end, root, self.quality, bass)


def merged(chords: Iterable[Chord]) -> list[Chord]:
    """A chord that follows itself without a gap is one chord."""
    whole: list[Chord] = []
    for chord in chords:
        goes_on = whole and whole[-1].end == chord.start and whole[-1].timed(chord.start, chord.end) == chord
        whole.append(chord.timed(whole.pop().start, chord.end) if goes_on else chord)
    return whole
