"""What the benchmarks share: their options, the layout of their data, and Markdown tables."""

import argparse
import json
import resource
import time
from pathlib import Path

import av
import numpy as np

from hf_covers import BeatGrid, Metre, Note
from hf_covers.evaluation.pieces import Piece
from hf_covers.formats.audio import to_mono
from hf_covers.formats.score import Score, Track

BEGIN, END = "<!-- made by the command above -->\n", "<!-- end -->"


def arguments(description, **flags):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="a checkpoint to measure in place of the bundled one")
    for name, explanation in flags.items():
        parser.add_argument(f"--{name}", action="store_true", help=explanation)
    return parser.parse_args()


def table(title, header, rows):
    print(f"### {title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)


def rewrite(page, tables):
    """The part of a page of the manual that a benchmark makes."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    page.write_text(before + BEGIN + tables + END + rest.partition(END)[2], encoding="utf-8")
    print(tables)


def seconds(run, *words, **options):
    began = time.perf_counter()
    run(*words, **options)
    return time.perf_counter() - began


def whole_songs(data):
    return sorted(path for path in (data / "recordings/songs").iterdir() if path.suffix in (".mp3", ".ogg"))


def song_channel(path, rate):
    """On Pop2Piano's demo page, the right channel is the song."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    return to_mono(np.concatenate([frame.to_ndarray()[-1] for frame in frames]), frames[0].rate, rate)


def demo_notes(path):
    return sorted(Note(note["start"], note["end"], note["pitch"]) for note in json.loads(path.read_text()))


def of_notes(notes):
    return Piece(Score(BeatGrid.steady(60, [Metre()]).reaching(notes[-1].end), [Track("", 0, notes)]))


def written_notes(midi):
    """The notes of a `PrettyMIDI`, in seconds."""
    return sorted(Note(n.start, n.end, n.pitch, n.velocity) for track in midi.instruments for n in track.notes)


def repeated(path, times, folder):
    """An MP3 is a run of frames, so copies of it make a longer one."""
    longer = Path(folder, f"long{path.suffix}")
    longer.write_bytes(path.read_bytes() * times)
    return longer


def peak_gigabytes():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
