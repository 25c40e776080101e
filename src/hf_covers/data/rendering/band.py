"""A backing band that reads only the chords and the bars, so that it never plays the cover's own notes."""

from collections.abc import Iterator
from itertools import accumulate
from random import Random

from ...music import LeadSheet, Note
from ...playing.difficulty import harmony_spans

KICK, SNARE, RIM, CLAP, HAT, RIDE, SHAKER, CRASH = 36, 38, 37, 39, 42, 51, 70, 49
BASSES = (32, 33, 34, 35, 38, 43)  # General MIDI programs
COMPING = (0, 4, 5, 15, 21, 24, 25, 26, 27, 29, 46, 104, 105)
PADS = (16, 19, 48, 49, 50, 52, 61, 89, 90)


def drums(sheet: LeadSheet, random: Random) -> list[Note]:
    """A kick and a backbeat on alternate pulses, and a cymbal in between."""
    backbeat, cymbal = random.choice((SNARE, SNARE, RIM, CLAP)), random.choice((HAT, HAT, RIDE, SHAKER))
    step, on_the_floor, pushed = random.choice((0.25, 0.5, 0.5, 0.5)), random.random() < 0.2, random.random() < 0.4
    hits = []
    for bar, (line, metre) in enumerate(zip(sheet.grid.bar_lines, sheet.grid.metres, strict=False)):
        for index, (beat, length) in enumerate(zip(accumulate(metre.pulses, initial=line), metre.pulses, strict=False)):
            strong = index == 0 or (index % 2 == 0 and len(metre.groups) != 3)
            hits += [(beat, KICK, 110 if index == 0 else 95)] * (strong or on_the_floor)
            hits += [(beat, backbeat, 100)] * (not strong)
            hits += [(beat + length - 0.5, KICK, 80)] * (pushed and index == 1)
            hits += [(beat + n * step, cymbal, 55 if n else 80) for n in range(round(length / step))]
        hits += [(line, CRASH, 85)] * (bar % 8 == 0)
    return [Note(beat, beat + 0.2, key, velocity + random.randint(-8, 8)) for beat, key, velocity in hits]


def bass(sheet: LeadSheet, random: Random) -> list[Note]:
    step, fifths, lowest = random.choice((0.5, 1, 2, 8)), random.random() < 0.4, random.randint(28, 34)
    notes = []
    for span in harmony_spans(sheet):
        for index, (start, end) in enumerate(_steps(sheet, span.start, span.end, step)):
            fifth = fifths and index % 2 and (span.root + 7) % 12 in span.pitch_classes
            note = Note(start, end - 0.05, span.root + 7 if fifth else span.lowest, 100 - 12 * bool(index))
            notes.append(note.within(range(lowest, lowest + 12)))
    return notes


def chords(sheet: LeadSheet, random: Random, held: bool) -> list[Note]:
    """Held, strummed, struck off the beat, or broken."""
    manner = "held" if held else random.choice(("strummed", "strummed", "off the beat", "broken"))
    step, lowest = 8 if held else random.choice((0.5, 0.5, 1)), random.randint(48, 58)
    notes = []
    for span in harmony_spans(sheet):
        voicing = [pitch for pitch in range(lowest, lowest + 16) if pitch % 12 in span.pitch_classes]
        for index, (start, end) in enumerate(_steps(sheet, span.start, span.end, step)):
            pitches = [voicing[index % len(voicing)]] if manner == "broken" else voicing
            if manner != "off the beat" or index % 2:
                velocity = random.randint(62, 78) + 12 * (index == 0)
                notes += [Note(start + 0.012 * string, end, pitch, velocity) for string, pitch in enumerate(pitches)]
    return notes


def _steps(sheet: LeadSheet, start: float, end: float, step: float) -> Iterator[tuple[float, float]]:
    """Spans of about `step` beats. Those of a beat or more start on pulses."""
    if step < 1:
        times = [start + count * step for count in range(max(round((end - start) / step), 1))]
    else:
        times = [start, *(line for line in sheet.grid.pulse_lines if start < line < end)][:: int(step)]
    return zip(times, [*times[1:], end], strict=True)
