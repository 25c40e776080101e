"""Six strings and four fingers."""

from dataclasses import replace

from ...music import Arrangement, Cover, Guitar
from ..difficulty import at_difficulty
from ..dynamics import shape_dynamics
from ..voicing import clear_above
from .fingering import finger
from .reduction import reduced

GUITAR = "Guitar"


def play_guitar(arrangement: Arrangement, guitar: Guitar, difficulty: str = "full") -> Cover:
    easy_bass = range(guitar.pitches.start, guitar.pitches.start + 12)
    arrangement = at_difficulty(reduced(arrangement, guitar), difficulty, easy_bass)
    melody, accompaniment = shape_dynamics(arrangement)
    accompaniment = [note for note in clear_above(melody, accompaniment) if note.pitch in guitar.pitches]
    melody, accompaniment = finger(melody, accompaniment, guitar, arrangement.sheet.grid, easy=difficulty == "easy")
    return Cover(replace(arrangement.sheet, melody=melody), {GUITAR: sorted(melody + accompaniment)}, [], guitar)
