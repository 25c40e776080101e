"""What a hand can do: from notes on a grid to a cover."""

from ..music import Arrangement, Cover
from .dynamics import shape_dynamics
from .hands import split_hands
from .pedal import pedal_by_harmony
from .voicing import clear_above

RIGHT_HAND, LEFT_HAND = "Right hand", "Left hand"


def play_piano(arrangement: Arrangement) -> Cover:
    sheet = arrangement.sheet
    melody, accompaniment = shape_dynamics(arrangement)
    right, left = split_hands(melody, clear_above(melody, accompaniment))
    return Cover(sheet, {RIGHT_HAND: right, LEFT_HAND: left}, pedal_by_harmony(sheet))
