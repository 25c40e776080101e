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
    with blaming(source):
        played = read_performance(played_score(source), Timing())
    played.sheet.title = played.sheet.title or title_of(source)
    return played


def played_score(source: Source) -> Score:
    """The notes of a score, or of a piano recording. A recording needs the `transcription` extra."""
    opened = open_source(source, transcription.RATE)
    if not isinstance(opened, Score):
        notes = transcription.transcribe(opened)
        grid = BeatGrid.steady(_ANY_BPM, [Metre()]).reaching(max((note.end for note in notes), default=0))
        opened = Score(grid, [Track("", 0, notes)])
    if not opened.notes:
        raise InputError("no notes are played in it")
    return opened
