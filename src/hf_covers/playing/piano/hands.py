"""Share the notes between two hands."""

from collections.abc import Sequence
from itertools import groupby

from ...music import Note

REACH, FINGERS = 14, 5  # the widest stretch in semitones, and the most keys in a hand
REACHES = {"medium": 12, "full": REACH}
_COMFORTABLE = 12
_MIDDLE = 57  # other things equal, the left hand plays below this pitch


class _Hand:
    def __init__(self, position: float, reach: int):
        self.reach = reach
        self.position = position  # the pitch that it was last over
        self.held: list[Note] = []
        self.released: list[Note] = []

    def cost(self, pitches: list[int], beat: float) -> float:
        """How awkward it is to strike `pitches` now."""
        if not pitches:
            return 0
        low, high = min(pitches), max(pitches)
        let_go = sum(
            note.end > beat and max(high, note.pitch) - min(low, note.pitch) > self.reach for note in self.held
        )
        move = max(abs((low + high) / 2 - self.position) - 5, 0)
        return 0.15 * move + 1.5 * let_go + max(high - low - _COMFORTABLE, 0) + 0.5 * max(len(pitches) - 3, 0)

    def strike(self, notes: list[Note], beat: float, melody: Note | None = None) -> None:
        """Held keys that no longer fit the hand are let go, and left to the pedal. The melody never is."""
        if not notes:
            return
        kept = list(notes)
        for note in sorted(self.held, key=lambda note: (note is not melody, -note.start)):
            if note.end > beat and _fits([each.pitch for each in (*kept, note)], self.reach):
                kept.append(note)
            else:
                self.released.append(note.timed(note.start, min(note.end, beat)))
        self.held = kept
        self.position = (min(note.pitch for note in notes) + max(note.pitch for note in notes)) / 2


def split_hands(
    melody: Sequence[Note], accompaniment: Sequence[Note], reach: int = REACH
) -> tuple[list[Note], list[Note]]:
    """The right hand, which has the whole melody, and the left. What neither can reach is left out."""
    right, left = _Hand(72, reach), _Hand(48, reach)
    events = sorted([(note, True) for note in melody] + [(note, False) for note in accompaniment])
    sung: Note | None = None
    for beat, group in groupby(events, lambda event: event[0].start):
        struck = list(group)
        tune = [note for note, is_melody in struck if is_melody]
        sung = tune[-1] if tune else sung if sung and sung.end > beat else None
        others = sorted((note for note, is_melody in struck if not is_melody), key=lambda note: note.pitch)
        shares = [_share(others, split, sung, reach) for split in range(len(others) + 1)]
        shares = [share for share in shares if share[0] or len(share[1]) == len(others)]  # the bass is always played
        held = [sung.pitch] if sung else []
        lower, upper = min(shares, key=lambda share: _cost(share, len(others), held, left, right, beat))
        left.strike(lower, beat)
        right.strike(tune + upper, beat, sung)
    return sorted(right.released + right.held), sorted(left.released + left.held)


def _share(notes: list[Note], split: int, melody: Note | None, reach: int) -> tuple[list[Note], list[Note]]:
    """What each hand can take of its side of `split`: the left from the bass up, the right from the top down."""
    lower = [note for note in notes[:split] if note.pitch - notes[0].pitch <= reach][:FINGERS]
    top = melody.pitch if melody else notes[-1].pitch if notes else 0
    upper = [note for note in notes[split:] if 0 <= top - note.pitch <= reach]
    return lower, upper[-(FINGERS - bool(melody)) :]


def _cost(
    share: tuple[list[Note], list[Note]], wanted: int, melody: list[int], left: _Hand, right: _Hand, beat: float
) -> float:
    lower, upper = ([note.pitch for note in notes] for notes in share)
    out_of_place = sum(max(pitch - _MIDDLE, 0) for pitch in lower) + sum(max(_MIDDLE - pitch, 0) for pitch in upper)
    left_out = wanted - len(lower) - len(upper)
    return 10 * left_out + 0.2 * out_of_place + left.cost(lower, beat) + right.cost(upper + melody, beat)


def _fits(pitches: list[int], reach: int) -> bool:
    return len(pitches) <= FINGERS and max(pitches) - min(pitches) <= reach
