"""Two hands and a pedal."""

from dataclasses import replace

from ...music import Arrangement, Cover
from ...music.note import BREATH, PIANO_KEYS, legato
from ..difficulty import at_difficulty
from ..dynamics import shape_dynamics
from ..voicing import clear_above, joined
from .hands import REACHES, split_hands
from .leaps import without_wild_leaps
from .pedal import pedal_by_harmony

RIGHT_HAND, LEFT_HAND = "Right hand", "Left hand"
_EASY_BASS = range(41, 53)


def play_piano(arrangement: Arrangement, difficulty: str = "full") -> Cover:
    melody, accompaniment = shape_dynamics(at_difficulty(arrangement, difficulty, _EASY_BASS))
    melody, accompaniment = ([note.within(PIANO_KEYS) for note in part] for part in (melody, accompaniment))
    melody = legato(melody, BREATH)
    accompaniment = clear_above(
        melody, accompaniment if difficulty == "easy" else joined(accompaniment, arrangement.sheet)
    )
    hands = (melody, accompaniment) if difficulty == "easy" else split_hands(melody, accompaniment, REACHES[difficulty])
    sheet = replace(arrangement.sheet, melody=melody)
    right, left = (without_wild_leaps(hand, melody, sheet.grid) for hand in hands)
    return Cover(sheet, {RIGHT_HAND: right, LEFT_HAND: left}, pedal_by_harmony(sheet))
