"""A guitar cover as plain-text tablature."""

from bisect import bisect_left
from itertools import pairwise

from ..music import Cover, Guitar, Key, Note
from .notation import lay_out
from .notation.rhythm import TICKS, pulse_ticks
from .text import one_line

_LINE_WIDTH = 100
_TICKS_A_CHARACTER = 6


def text_tab(cover: Cover, guitar: Guitar) -> str:
    """Chord names above the strings, and a mark on each pulse below. Space is in proportion to time."""
    sheet, (staff,) = cover.sheet, lay_out(cover)
    grid = sheet.grid
    chord_ticks = [round(chord.start * TICKS) for chord in sheet.chords]
    labels = ["  ", *(f"{Key().spell(pitch)!s:<2}" for pitch in guitar.tuning), "  "]
    edges = [" ", *"|" * len(guitar.tuning), " "]
    systems: list[list[str]] = []
    for bar, voices in enumerate(staff.bars):
        first, last = (round(line * TICKS) for line in grid.bar_lines[bar : bar + 2])
        notes = [n for entries in voices for e in entries for n in e.notes if n.start == e.value.start]
        inside = range(bisect_left(chord_ticks, first), bisect_left(chord_ticks, last))
        names = {chord_ticks[index]: sheet.chords[index].name(sheet.key) for index in inside}
        rows = _bar(notes, names, [first + tick for tick in pulse_ticks(grid.metres[bar])], guitar)
        if not systems or len(systems[-1][1]) + len(rows[1]) >= _LINE_WIDTH:
            systems.append([label + edge for label, edge in zip(labels, edges, strict=True)])
        systems[-1] = [line + row + edge for line, row, edge in zip(systems[-1], rows, edges, strict=True)]
    heading = [one_line(sheet.title), f"{sheet.key}, {grid.metre}, {grid.bpm:.0f} BPM", str(guitar)]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in (heading, *systems)).lstrip("\n") + "\n"


def _bar(notes: list[Note], names: dict[int, str], pulses: list[int], guitar: Guitar) -> list[str]:
    frets = {(int(note.start), note.string): str(guitar.fret(note)) for note in notes}
    fills = [" ", *"-" * len(guitar.tuning), " "]
    rows = fills.copy()
    for tick, following in pairwise(sorted({*pulses, *names, *(tick for tick, _ in frets)})):
        cells = [frets.get((tick, string), "") for string in range(1, len(guitar.tuning) + 1)]
        width = max((following - tick) // _TICKS_A_CHARACTER, max(map(len, cells)) + 1, len(names.get(tick, "")) + 1)
        cells = [names.get(tick, ""), *cells, "'" if tick in pulses else ""]
        rows = [row + cell.ljust(width, fill) for row, cell, fill in zip(rows, cells, fills, strict=True)]
    return rows
