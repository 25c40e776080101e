"""Every test file and lead sheet, read beside an independent reader (mido or music21), and covered.

python benchmarks/formats.py DATA
"""

import warnings
from collections import Counter, defaultdict

import mido
import music21
from common import arguments, table

import hf_covers
from hf_covers import InputError
from hf_covers.listening.sources import open_source


def by_mido(path):
    """Each pitch that is struck outside the drums' channel."""
    messages = (message for track in mido.MidiFile(path, clip=True).tracks for message in track)
    return {m.note for m in messages if m.type == "note_on" and m.velocity and m.channel != 9}


def by_music21(path):
    """Each (beat, pitch) that is struck or, where repeats move the beats, each pitch."""
    score = music21.converter.parse(path, format="musicxml", forceSource=True).toSoundingPitch()
    repeats = bool(score[music21.repeat.RepeatMark])
    struck = set()
    for event in score.flatten().notes:
        if not (isinstance(event, music21.harmony.Harmony) or event.duration.isGrace):
            notes = [note for note in getattr(event, "notes", [event]) if isinstance(note, music21.note.Note)]
            fresh = [note for note in notes if not note.tie or note.tie.type in ("start", "let-ring")]
            struck |= {(0 if repeats else round(float(event.offset), 2), note.pitch.midi) for note in fresh}
    return struck, repeats


def verdict(path, make_cover):
    try:
        notes = open_source(path, 16_000).notes
        make_cover(hf_covers.lead_sheet(path), difficulty="full").to_pretty_midi()
    except InputError as error:
        return f"Refused: {str(error).split(': ')[-1]}"
    try:
        theirs, unordered = ({(0, p) for p in by_mido(path)}, True) if path.suffix == ".mid" else by_music21(path)
    except Exception:
        return "Covered; the other reader fails"
    ours = {(0 if unordered else round(note.start, 2), note.pitch) for note in notes}
    if ours == theirs:
        return "Covered; the same notes"
    same_pitches = Counter(pitch for _, pitch in ours) == Counter(pitch for _, pitch in theirs)
    return "Covered; the same pitches at other beats" if same_pitches else "Covered; other pitches"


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
