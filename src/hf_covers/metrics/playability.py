"""How much of a cover a hand can hold."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..music import Guitar, Note
from ..music.guitar import HIGHEST_FRET
from ..music.note import strikes
from ..playing.guitar.shapes import UNPLAYED, holdable
from ..playing.piano.hands import FINGERS, REACH


def within_reach(hands: Sequence[Sequence[Note]]) -> float | None:
    """The share of strikes at which the hand has at most five keys down, at most 14 semitones apart."""
    held = [[note.pitch for note in notes] for hand in hands for notes in _sounding(hand)]
    return float(np.mean([len(keys) <= FINGERS and max(keys) - min(keys) <= REACH for keys in held])) if held else None


def holdable_shapes(notes: Sequence[Note], guitar: Guitar) -> float | None:
    """The share of strikes at which all that rings is on strings of its own, under four fingers."""
    verdicts = []
    for sounding in _sounding(notes):
        frets = {note.string: guitar.fret(note) for note in sounding if 1 <= note.string <= len(guitar.tuning)}
        on_the_neck = len(frets) == len(sounding) and all(0 <= fret <= HIGHEST_FRET for fret in frets.values())
        verdicts.append(
            on_the_neck and holdable([frets.get(string + 1, UNPLAYED) for string in range(len(guitar.tuning))])
        )
    return float(np.mean(verdicts)) if verdicts else None


def _sounding(notes: Sequence[Note]) -> Iterator[list[Note]]:
    held: list[Note] = []
    for struck in strikes(notes):
        held = [note for note in held if note.end > struck[0].start + 1e-6] + struck
        yield held
