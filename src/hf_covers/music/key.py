"""Major and minor keys."""

from dataclasses import dataclass

PITCH_NAMES = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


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

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.minor)

    def __str__(self) -> str:
        return f"{PITCH_NAMES[self.tonic]} {'minor' if self.minor else 'major'}"
