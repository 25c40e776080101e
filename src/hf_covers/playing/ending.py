"""The last chord."""

from dataclasses import replace

from ..music import Arrangement
from .difficulty import harmony_spans

_SHORTEST, _TOGETHER = 1, 0.2  # beats
_ABOVE_THE_BASS = 3  # notes


def with_final_chord(arrangement: Arrangement) -> Arrangement:
    """Once the last bar's chord and the tune's last note have come, the figure stops, and its notes are held."""
    spans = harmony_spans(arrangement.sheet)
    if not spans:
        return arrangement
    final = spans[-1]
    start = max([final.start, *(note.start for note in arrangement.melody)])
    figure = [n for n in arrangement.accompaniment if n.start >= final.start and n.pitch % 12 in final.pitch_classes]
    if final.end - start < _SHORTEST or not figure:
        return arrangement
    bass, *above = sorted(figure, key=lambda note: note.pitch)
    bass = replace(bass, pitch=bass.pitch + (final.lowest - bass.pitch) % 12)
    highest = {note.pitch % 12: note for note in above if note.pitch > bass.pitch}
    chord = [bass, *sorted(highest.values(), key=lambda note: note.pitch)[-_ABOVE_THE_BASS:]]
    earlier = [n.timed(n.start, min(n.end, start)) for n in arrangement.accompaniment if n.start < start - _TOGETHER]
    return replace(arrangement, accompaniment=earlier + [note.timed(start, final.end) for note in chord])
