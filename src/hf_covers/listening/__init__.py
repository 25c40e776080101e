"""A recording or a score to a LeadSheet. Each stage is a plain function in its own file."""

from os import PathLike

from tqdm.auto import tqdm

from ..errors import blaming
from ..formats.beats import Beats
from ..formats.score import Score
from ..models.listener import RATE
from ..music import LeadSheet, Metre
from .recording import hear, heard_lead_sheet
from .score import read_lead_sheet
from .sources import Source, open_source, title_of
from .timing import Timing


def lead_sheet(
    song: Source,
    *,
    metre: Metre | str | None = None,
    tempo: float | None = None,
    first_downbeat: float | None = None,
    beats: Beats | str | PathLike[str] | None = None,
    progress: bool = False,
) -> LeadSheet:
    """The melody, chords, key and bars of a recording, a video, a MIDI file or a MusicXML score.

    Args:
        song: A path, a file's bytes, or `(samples, sampling rate)`.
        metre: Such as "3/4", "7/8" or "2+2+3/8".
        tempo: Beats a minute, roughly; the beats still follow the performance.
        first_downbeat: The second at which a bar starts. All bars are counted from it.
        beats: A text file with a beat's time on each line and, optionally, its place in the bar.
        progress: Show a progress bar.
    """
    timing = Timing.of(metre, tempo, first_downbeat, beats)
    with blaming(song):
        opened = open_source(song, RATE)
        if isinstance(opened, Score):
            sheet = read_lead_sheet(opened, timing)
        else:
            with tqdm(total=2, desc="Listening", unit="stage", leave=False, disable=not progress) as meter:
                heard = hear(opened)
                meter.update()
                sheet = heard_lead_sheet(heard, timing)
    sheet.title = sheet.title or title_of(song)
    return sheet
