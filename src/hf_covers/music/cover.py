"""What an arranger chooses, and what a player then plays."""

from dataclasses import dataclass

from .lead_sheet import LeadSheet
from .note import Note
from .savable import Savable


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


@dataclass
class Cover(Savable):
    """A playable cover of `sheet`: notes by track name, and the (down, up) beats of the pedal."""

    sheet: LeadSheet
    parts: dict[str, list[Note]]
    pedal: list[tuple[float, float]]
    instrument: str = "piano"

    @property
    def notes(self) -> list[Note]:
        return sorted(note for part in self.parts.values() for note in part)
