"""What an arranger chooses, and what a player then plays."""

from dataclasses import dataclass

from .guitar import Guitar
from .lead_sheet import LeadSheet
from .note import Note
from .savable import Savable

INSTRUMENTS = ("piano", "guitar")


@dataclass
class Arrangement:
    """Notes on the grid of `sheet`, not yet given to hands. `melody` is the tune as it is played."""

    sheet: LeadSheet
    melody: list[Note]
    accompaniment: list[Note]
    style: str | None = None

    @property
    def notes(self) -> list[Note]:
        return sorted(self.melody + self.accompaniment)

    def transposed(self, semitones: int) -> "Arrangement":
        parts = ([note.transposed(semitones) for note in part] for part in (self.melody, self.accompaniment))
        return Arrangement(self.sheet.transposed(semitones), next(parts), next(parts), self.style)


@dataclass
class Cover(Savable):
    """A playable cover of `sheet`: notes by track name, and the (down, up) beats of the pedal.

    A guitar cover has a `guitar`, and its notes have strings. `sheet` holds the melody as it is played.
    """

    sheet: LeadSheet
    parts: dict[str, list[Note]]
    pedal: list[tuple[float, float]]
    guitar: Guitar | None = None

    @property
    def instrument(self) -> str:
        return "guitar" if self.guitar else "piano"

    @property
    def notes(self) -> list[Note]:
        return sorted(note for part in self.parts.values() for note in part)
