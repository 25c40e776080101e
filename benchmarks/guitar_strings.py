"""Our string for each note against the arranger's, given only pitches and times.

    python benchmarks/guitar_strings.py DATA

The costs of the search were chosen on the odd-numbered pieces of AnimeTAB, so the even ones are the test.
"""

from dataclasses import replace

import numpy as np
from common import arguments, table

from hf_covers import Guitar, InputError
from hf_covers.formats.musicxml import read_musicxml
from hf_covers.formats.musicxml.document import open_document
from hf_covers.playing.guitar.fingering import finger


def read_piece(path):
    """The notes with their strings, their grid, and the guitar on which their frets give their pitches."""
    with path.open("rb") as file:
        score = read_musicxml(file)
        root = open_document(file)
    opens = {}
    for note in root.iterfind(".//note[pitch]/notations/technical[fret]/../.."):
        semitones = "C.D.EF.G.A.B".index(note.findtext("pitch/step")) + int(note.findtext("pitch/alter", "0"))
        pitch = 12 * (int(note.findtext("pitch/octave")) + 1) + semitones
        opens.setdefault(int(note.findtext(".//string")), []).append(pitch - int(note.findtext(".//fret")))
    if sorted(opens) != [1, 2, 3, 4, 5, 6]:
        raise InputError("not six strings")
    guitar = Guitar(tuple(int(np.bincount(opens[string]).argmax()) for string in sorted(opens)))
    return [note for note in score.notes if note.string and guitar.fret(note) >= 0], score.grid, guitar


def agreement(notes, grid, guitar):
    """(ours, the lowest fret's) for each note. A note that we move or leave out counts as wrong."""
    _, played = finger([], [replace(note, string=0) for note in notes], guitar, grid)
    chosen = {(round(note.start, 2), note.pitch): note.string for note in played}
    lowest = [next(s for s, pitch in enumerate(guitar.tuning, 1) if pitch <= note.pitch) for note in notes]
    return [
        (chosen.get((round(n.start, 2), n.pitch)) == n.string, s == n.string)
        for n, s in zip(notes, lowest, strict=True)
    ]


def main():
    paths, rows = sorted(arguments(__doc__).data.glob("guitar/animetab/*.mxl")), []
    for name, half in (("Even pieces (test)", paths[::2]), ("Odd pieces", paths[1::2])):
        verdicts, pieces = [], []
        for path in half:
            try:
                found = agreement(*read_piece(path))
            except InputError:
                continue
            verdicts += found
            pieces.append(np.mean(found, 0)[0])
        rows.append(
            [
                name,
                f"{len(pieces)} of {len(half)}",
                len(verdicts),
                *(f"{share:.1%}" for share in (*np.mean(verdicts, 0), np.mean(pieces))),
            ]
        )
    table(
        "The arranger's string",
        ["", "Pieces with six strings", "Notes", "Ours", "Always the lowest fret", "Ours, by piece"],
        rows,
    )


if __name__ == "__main__":
    main()
