"""The written name of a pitch."""

from typing import NamedTuple

_LETTERS = "FCGDAEB"


class Spelling(NamedTuple):
    """A place on the line of fifths: F is -1, C is 0, G is 1, and F sharp is 6."""

    fifths: int

    @classmethod
    def nearest(cls, pitch: int, centre: float) -> "Spelling":
        """The name of `pitch` that lies closest to `centre` on the line of fifths."""
        return cls(7 * pitch - 12 * round((7 * pitch - centre) / 12))

    @classmethod
    def of(cls, letter: str, sharps: int = 0) -> "Spelling":
        return cls(_LETTERS.index(letter) - 1 + 7 * sharps)

    @property
    def letter(self) -> str:
        return _LETTERS[(self.fifths + 1) % 7]

    @property
    def sharps(self) -> int:
        """Negative for flats."""
        return (self.fifths + 1) // 7

    @property
    def pitch_class(self) -> int:
        return 7 * self.fifths % 12

    def octave(self, pitch: int) -> int:
        """The octave of the letter: B sharp below middle C is in octave 3."""
        return (pitch - self.sharps) // 12 - 1

    def __str__(self) -> str:
        return self.letter + "#" * self.sharps + "b" * -self.sharps
