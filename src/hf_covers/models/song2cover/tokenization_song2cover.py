"""Notes as the tokens of segments, and back. Time is in steps, which are eighth notes."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ...music import Note
from ...music.note import PIANO_KEYS, one_finger_a_key

PAD, END, FIRST_PITCH, OFF, ON, FIRST_SHIFT = 0, 1, 4, 132, 133, 134
SHIFTS = 100
FIRST_ARRANGER = 2052
STEPS_A_BEAT = 2
PITCHES = {"piano": PIANO_KEYS, "guitar": range(40, 89)}
VELOCITY = 77
_OVERHANG = 4  # steps past its segment that a sequence may reach, as the published model's do


class _Event(NamedTuple):
    step: int
    on: bool
    pitch: int
    segment: int = 0


def quantised(notes: Iterable[Note], pitches: range) -> list[Note]:
    """Notes in beats, on eighths and at least one long, inside the instrument's range."""
    snapped = []
    for note in notes:
        start = max(round(note.start * STEPS_A_BEAT), 0)
        end = max(round(note.end * STEPS_A_BEAT), start + 1)
        snapped.append(Note(start / STEPS_A_BEAT, end / STEPS_A_BEAT, note.within(pitches).pitch, VELOCITY))
    return one_finger_a_key(snapped)


def segment_tokens(notes: Iterable[Note], first: int, steps: int) -> list[int]:
    """The segment from step `first`. A note that began earlier still has its note-off here."""
    events = []
    for note in notes:
        start, end = round(note.start * STEPS_A_BEAT) - first, round(note.end * STEPS_A_BEAT) - first
        events += [_Event(start, True, note.pitch)] * (0 <= start < steps)
        events += [_Event(end, False, note.pitch)] * (0 < end <= steps)
    tokens, now, on = [], 0, False
    for step, together in groupby(sorted(events), lambda event: event.step):
        tokens.append(FIRST_SHIFT + step - now)
        now = step
        for event in together:
            tokens += [ON if event.on else OFF] * (event.on != on) + [FIRST_PITCH + event.pitch]
            on = event.on
    return [*tokens, END]


def notes_of(segments: Sequence[Sequence[int]], steps: int, pitches: range) -> list[Note]:
    """Any tokens at all, as notes in beats. A note that is never released ends a little after its segment."""
    events = sorted(event for index, tokens in enumerate(segments) for event in _events(tokens, index, steps))
    sounding: dict[int, _Event] = {}
    spans = []

    def latest_end(onset: _Event) -> int:
        return max((onset.segment + 1) * steps + _OVERHANG, onset.step + 1)

    for event in events:
        onset = sounding.get(event.pitch)
        if onset and onset.step < event.step and (event.on or event.segment >= onset.segment):
            spans.append((onset, min(event.step, latest_end(onset)) if event.on else event.step))
            del sounding[event.pitch]
        if event.on:
            sounding.setdefault(event.pitch, event)
    spans += [(onset, latest_end(onset)) for onset in sounding.values()]
    notes = (Note(onset.step / STEPS_A_BEAT, end / STEPS_A_BEAT, onset.pitch, VELOCITY) for onset, end in spans)
    return one_finger_a_key(note.within(pitches) for note in notes)


def _events(tokens: Sequence[int], segment: int, steps: int) -> Iterable[_Event]:
    now, on = 0, False
    for token in tokens:
        if token == END:
            return
        if token in (OFF, ON):
            on = token == ON
        elif FIRST_SHIFT <= token < FIRST_SHIFT + SHIFTS:
            now = min(now + token - FIRST_SHIFT, steps + _OVERHANG)
        elif FIRST_PITCH <= token < OFF and not (on and now == steps + _OVERHANG):
            yield _Event(segment * steps + now, on, token - FIRST_PITCH, segment)


def port_vocabulary() -> dict[str, int]:
    """The `vocab.json` of transformers' own Pop2PianoTokenizer."""
    kinds = {"SPECIAL": FIRST_PITCH, "NOTE": OFF - FIRST_PITCH, "VELOCITY": 2, "TIME": SHIFTS}
    names = [f"{number}_TOKEN_{kind}" for kind, count in kinds.items() for number in range(count)]
    return {name: token for token, name in enumerate(names)}
