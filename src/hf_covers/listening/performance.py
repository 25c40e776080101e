"""A piano performance, as MIDI or as a recording, to notes on a grid."""

from ..errors import InputError, blaming
from ..formats.score import Score, Track
from ..music import Arrangement, BeatGrid, Metre
from . import transcription
from .score import read_performance
from .sources import Source, open_source, title_of
from .timing import Timing

_ANY_BPM = 60  # at this tempo, beats are seconds


def performance(source: Source) -> Arrangement:
    """A recording needs the `transcription` extra."""
    with blaming(source):
        opened = open_source(source, transcription.RATE)
        if not isinstance(opened, Score):
            notes = transcription.transcribe(opened)
            if not notes:
                raise InputError("no piano notes can be heard in it")
            grid = BeatGrid.steady(_ANY_BPM, [Metre()]).reaching(max(note.end for note in notes))
            opened = Score(grid, [Track("", 0, notes)])
        played = read_performance(opened, Timing())
    played.sheet.title = played.sheet.title or title_of(source)
    return played
