"""A lead sheet's chords as text that a person can correct: `C | G . Am . | . | N.C.`.

A bar is shared evenly between its symbols. A dot holds the chord before it.
"""

import re
from bisect import bisect_right

from ..errors import InputError
from ..music import BeatGrid, Chord, LeadSheet
from ..music.chord import QUALITIES, merged
from ..music.spelling import Spelling

HOLD, NO_CHORD = ".", "N.C."
_BARS_A_LINE = 4
_SYMBOL = re.compile(r"([A-Ga-g])([#b]?)(.*?)(?:/([A-Ga-g])([#b]?))?")
_ALSO_WRITTEN = {"maj": "", "M": "", "6": "", "add9": "", "min": "m", "-": "m", "m6": "m", "9": "7", "sus": "sus4"}
_ALSO_WRITTEN |= {"min7": "m7", "-7": "m7", "m9": "m7", "M7": "maj7", "+": "aug", "°": "dim", "ø": "m7b5"}


def write_chart(sheet: LeadSheet) -> str:
    starts, bars, latest = [chord.start for chord in sheet.chords], [], ""
    for line, metre in zip(sheet.grid.bar_lines, sheet.grid.metres, strict=False):
        symbols: list[str] = []
        for pulse in metre.pulses:
            index = bisect_right(starts, line + pulse / 2) - 1
            name = sheet.chords[index].name(sheet.key) if index >= 0 and sheet.chords[index].end > line else NO_CHORD
            symbols.append(HOLD if name == latest and symbols else name)
            latest, line = name, line + pulse
        bars.append(symbols[0] if set(symbols[1:]) <= {HOLD} else " ".join(symbols))
    return "\n".join(" | ".join(bars[first : first + _BARS_A_LINE]) for first in range(0, len(bars), _BARS_A_LINE))


def read_chart(text: str, grid: BeatGrid) -> list[Chord]:
    bars = [symbols for bar in re.split(r"[|\n]", text) if (symbols := bar.split())]
    if len(bars) != len(grid.metres):
        raise InputError(f"the chords are for {len(bars)} bars, but the song has {len(grid.metres)}")
    chords: list[Chord] = []
    sounding = None
    for number, (symbols, metre, start) in enumerate(zip(bars, grid.metres, grid.bar_lines, strict=False), 1):
        lengths = metre.pulses if len(symbols) == len(metre.pulses) else [metre.beats / len(symbols)] * len(symbols)
        for symbol, length in zip(symbols, lengths, strict=True):
            sounding = sounding if symbol in (HOLD, "%", "/") else _chord(symbol, number)
            if sounding:
                chords.append(sounding.timed(start, start + length))
            start += length
    return merged(chords)


def _chord(symbol: str, bar: int) -> Chord | None:
    if symbol.upper().replace(".", "") == "NC":
        return None
    match = _SYMBOL.fullmatch(symbol.replace("♯", "#").replace("♭", "b"))
    if not match or (quality := _ALSO_WRITTEN.get(match[3], match[3])) not in QUALITIES:
        raise InputError(f"bar {bar}: {symbol!r} is no chord; write it like C, F#m, Bb7, Gsus4 or C/E")
    root, bass = (
        Spelling.of(letter.upper(), (sign == "#") - (sign == "b")).pitch_class if letter else None
        for letter, sign in (match.group(1, 2), match.group(4, 5))
    )
    return Chord(0, 0, root or 0, quality, bass)
