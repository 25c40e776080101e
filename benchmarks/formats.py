"""Every test file and lead sheet, read beside an independent reader (mido or music21), and covered.

python benchmarks/formats.py DATA
"""

import warnings
from collections import defaultdict
from itertools import accumulate

import mido
import music21
import numpy as np
from common import arguments, table

import hf_covers
from hf_covers import InputError
from hf_covers.listening.sources import open_source


def by_mido(path):
    """Each (second, pitch) that is struck outside the drums' channel."""
    messages = list(mido.MidiFile(path, clip=True))
    timed = zip(accumulate(message.time for message in messages), messages, strict=True)
    return {(time, m.note) for time, m in timed if m.type == "note_on" and m.velocity and m.channel != 9}


def by_music21(path):
    """Each (beat, pitch) that is struck, with the repeats played out."""
    score = music21.converter.parse(path, format="musicxml", forceSource=True).toSoundingPitch()
    struck = set()
    for event in (score.expandRepeats() if score[music21.repeat.RepeatMark] else score).flatten().notes:
        if not (isinstance(event, music21.harmony.Harmony) or event.duration.isGrace):
            notes = [note for note in getattr(event, "notes", [event]) if isinstance(note, music21.note.Note)]
            fresh = [note for note in notes if not note.tie or note.tie.type in ("start", "let-ring")]
            struck |= {(float(event.offset), note.pitch.midi) for note in fresh}
    return struck


def agree(ours, theirs):
    ours, theirs = (sorted(each, key=lambda note: note[::-1]) for each in (ours, theirs))
    return len(ours) == len(theirs) and np.allclose(ours, theirs, atol=0.01)


def verdict(path, make_cover):
    try:
        score = open_source(path, 16_000)
        make_cover(hf_covers.lead_sheet(path)).to_pretty_midi()
    except InputError as error:
        return f"Refused: {str(error).split(': ')[-1]}"
    is_midi = path.suffix == ".mid"
    ours = {(note.start, note.pitch) for note in (score.grid.notes_in_seconds(score.notes) if is_midi else score.notes)}
    try:
        theirs = by_mido(path) if is_midi else by_music21(path)
    except Exception:
        return "Covered; the other reader fails"
    return "Covered; the same notes" if agree(ours, theirs) else "Covered; other notes"


def main():
    data, make_cover, found = arguments(__doc__).data, hf_covers.pipeline(seed=0), defaultdict(list)
    warnings.simplefilter("ignore")
    for folder in ("format-tests", "leadsheets"):
        for path in sorted((data / folder).rglob("*")):
            if path.suffix in (".mid", ".xml", ".mxl", ".musicxml"):
                found[folder, verdict(path, make_cover)].append(path.stem)
    rows = [[*key, len(names), ", ".join(names) * (len(names) < 25)] for key, names in sorted(found.items())]
    table("Files", ["Folder", "Result", "Count", "Which"], rows)


if __name__ == "__main__":
    main()
