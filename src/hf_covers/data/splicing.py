"""Cut an arrangement and join the pieces: excerpts, and bars in metres that the corpus lacks."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..music import Arrangement, BeatGrid, Chord, LeadSheet, Metre, Note
from ..music.chord import merged

# For each metre, the eighths of 4/4 that make one bar of it. Every group starts on a beat of the source.
RECUT_EIGHTHS = {
    "2/4": (0, 1, 2, 3),
    "3/4": (0, 1, 2, 3, 4, 5),
    "5/4": (0, 1, 2, 3, 4, 5, 4, 5, 6, 7),
    "3/8": (0, 1, 2),
    "6/8": (0, 1, 2, 4, 5, 6),
    "12/8": (0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14),
    "3+3+3/8": (0, 1, 2, 4, 5, 6, 4, 5, 6),
    "2+3/8": (0, 1, 4, 5, 6),
    "3+2/8": (0, 1, 2, 4, 5),
    "3+2+2/8": (0, 1, 2, 4, 5, 6, 7),
    "2+2+3/8": (0, 1, 2, 3, 4, 5, 6),
    "2+2+2+3/8": (0, 1, 2, 3, 4, 5, 6, 7, 7),
    "2+3+2+2/8": (0, 1, 2, 3, 3, 4, 5, 6, 7),
    "3+2+2+3/8": (0, 1, 2, 4, 5, 6, 7, 4, 5, 6),
    "9/4": (*range(16), 14, 15),
}


def excerpt(song: Arrangement, first_bar: int, bars: int) -> Arrangement:
    """Up to `bars` bars, at their mean tempo."""
    grid, span = song.sheet.grid, slice(first_bar, first_bar + bars)
    metres = grid.metres[span]
    start, end = grid.bar_lines[first_bar], grid.bar_lines[first_bar + len(metres)]
    bpm = 60 * (end - start) / float(grid.to_seconds(end) - grid.to_seconds(start))
    return _joined(song, [(start, end)], BeatGrid.steady(bpm, metres), song.sheet.energy[span])


def recut(song: Arrangement, metre_name: str) -> Arrangement:
    """An excerpt in 4/4, played in one of the metres of `RECUT_EIGHTHS`."""
    eighths = RECUT_EIGHTHS[metre_name]
    source_bars = max(eighths) // 8 + 1
    firsts = range(0, len(song.sheet.grid.metres) - source_bars + 1, source_bars)
    spans: list[tuple[float, float]] = []
    for start in (4 * bar + eighth / 2 for bar in firsts for eighth in eighths):
        joined = spans and spans[-1][1] == start
        spans.append((spans.pop()[0] if joined else start, start + 0.5))
    grid = replace(song.sheet.grid, metres=(Metre.parse(metre_name),) * len(firsts))
    return _joined(song, spans, grid, song.sheet.energy[::source_bars])


def at_double_tempo(song: Arrangement) -> Arrangement:
    """The same sound counted twice as fast, as a beat tracker often hears a slow song."""
    grid = song.sheet.grid
    doubled = BeatGrid.steady(2 * grid.tempos[0].bpm, [metre for metre in grid.metres for _ in range(2)])
    stretched = _warped(song, lambda beat: 2 * beat)
    energy = [level for level in song.sheet.energy for _ in range(2)]
    return replace(stretched, sheet=replace(stretched.sheet, grid=doubled, energy=energy))


def swung(song: Arrangement) -> Arrangement:
    """Each beat's sixteenths moved to triplets, so that even eighths become long and short."""
    triplet_of = {0.25: 1 / 3, 0.5: 2 / 3, 0.75: 2 / 3}
    return _warped(song, lambda beat: beat // 1 + triplet_of.get(beat % 1, beat % 1))


def _warped(song: Arrangement, warp: Callable[[float], float]) -> Arrangement:
    def move(notes: list[Note]) -> list[Note]:
        return [note.timed(warp(note.start), warp(note.end)) for note in notes]

    chords = [chord.timed(warp(chord.start), warp(chord.end)) for chord in song.sheet.chords]
    sheet = replace(song.sheet, melody=move(song.sheet.melody), chords=chords)
    return Arrangement(sheet, move(song.melody), move(song.accompaniment), song.style)


def _joined(song: Arrangement, spans: Sequence[tuple[float, float]], grid: BeatGrid, energy: list[int]) -> Arrangement:
    parts = (song.sheet.melody, song.melody, song.accompaniment)
    joined: list[list[Note]] = [[] for _ in parts]
    chords: list[Chord] = []
    position = 0.0
    for start, end in spans:
        shift = position - start
        for source, target in zip(parts, joined, strict=True):
            first, last = (bisect_left(source, beat, key=lambda note: note.start) for beat in (start, end))
            target += [note.timed(note.start + shift, min(note.end, end) + shift) for note in source[first:last]]
        for chord in song.sheet.chords:
            if chord.start < end and chord.end > start:
                chords.append(chord.timed(max(chord.start, start) + shift, min(chord.end, end) + shift))
        position += end - start
    sheet = LeadSheet(grid, joined[0], merged(chords), song.sheet.key, energy)
    return Arrangement(sheet, joined[1], joined[2], song.style)
