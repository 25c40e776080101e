"""What a cover keeps of a recording, read from the MIDI file that is written.

    python benchmarks/listening.py DATA [--sheets]

Listening's constants were chosen on `more-clips`, and on the even half of `recordings/melody`.
"""

import csv

import mir_eval
import numpy as np
from common import arguments, table, written_notes

import hf_covers
from hf_covers.metrics.intervals import Estimate
from hf_covers.metrics.melody import Contour, melody_scores, top_line
from hf_covers.music.spelling import Spelling


def melody_rows(data, make_cover):
    scores = []
    for path in sorted(data.glob("recordings/melody/*.flac")):
        labels, sheet = Contour(*np.loadtxt(path.with_suffix(".f0.txt")).T), hf_covers.lead_sheet(path)
        lines = [sheet.grid.notes_in_seconds(sheet.melody)]
        lines += [written_notes(make_cover(sheet).to_pretty_midi())] if make_cover else []
        scores.append([share for line in lines for share in melody_scores(labels, top_line(line, labels.seconds))])
    names = [
        "Lead sheet's melody, sung frames",
        "Lead sheet's melody, all frames",
        "Cover's top line, sung frames (MCA)",
    ]
    halves = (slice(None), slice(1, None, 2))
    return [
        [name, *(Estimate.of(column[half]) for half in halves)]
        for name, column in zip(names, np.transpose(scores), strict=False)
    ]


def clip_rows(data):
    """A cover has its lead sheet's tempo map and bars, so the lead sheet's file stands for it."""
    clips, scores = data / "recordings/clips", []
    keys = {row["id"]: row["key"].split() for row in csv.DictReader((clips / "keys.csv").read_text().splitlines())}
    for path in sorted(clips.glob("song/*")):
        labels, sheet = np.loadtxt(clips / f"beats/{path.stem}.beats", ndmin=2), hf_covers.lead_sheet(path)
        midi, trim = sheet.to_pretty_midi(), mir_eval.beat.trim_beats
        pairs = [(labels[:, 0], midi.get_beats()), (labels[labels[:, -1] == 1, 0], midi.get_downbeats())]
        row = [mir_eval.beat.f_measure(trim(truth), trim(found)) if len(truth) else None for truth, found in pairs]
        if len(key := keys.get(path.stem, [])) == 2:
            tonic = Spelling.of(key[0][0], key[0].count("#") - key[0].count("b")).pitch_class
            row.append(float(sheet.key == hf_covers.Key(tonic, key[1] == "minor")))
        scores.append([*row, None])
    return [
        [name, Estimate.of(row[index] for row in scores)]
        for index, name in enumerate(("Beat F", "Downbeat F", "Key right"))
    ]


def main():
    given = arguments(__doc__, sheets="measure the lead sheets only", melody="leave out the beats")
    make_cover = None if given.sheets else hf_covers.pipeline(given.model, seed=0)
    table("Melody", ["Measure", "All 20 clips", "The 10 not tuned on"], melody_rows(given.data, make_cover))
    if not given.melody:
        table("Beats and keys", ["Measure", "All 71 clips"], clip_rows(given.data))


if __name__ == "__main__":
    main()
