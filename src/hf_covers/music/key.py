"""Major and minor keys."""

from dataclasses import dataclass

from .spelling import Spelling


@dataclass(frozen=True, slots=True)
class Key:
    """`tonic` is a pitch class, with C as 0."""

    tonic: int = 0
    minor: bool = False

    @classmethod
    def from_signature(cls, sharps: int, minor: bool) -> "Key":
        return cls((7 * sharps + 9 * minor) % 12, minor)

    @property
    def sharps(self) -> int:
        """The key signature, from -5 (five flats) to 6."""
        return (7 * (self.tonic + 3 * self.minor) + 5) % 12 - 5

    def spell(self, pitch: int) -> Spelling:
        """In C major the black keys are C#, Eb, F#, G# and Bb; in A minor, Eb is D#."""
        return Spelling.nearest(pitch, self.sharps + 2.5 + self.minor)

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.minor)

    def __str__(self) -> str:
        return f"{self.spell(self.tonic)} {'minor' if self.minor else 'major'}"
