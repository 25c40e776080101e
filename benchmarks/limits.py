"""A file past each limit, given to the command under a cap on memory and time.

python benchmarks/limits.py
"""

import resource
import subprocess
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import symusic
from common import table

from hf_covers import limits
from hf_covers.formats.audio import write_audio

GIGABYTES, SECONDS = 2, 30
EXAMPLE = Path(__file__).resolve().parent.parent / "examples/ode-to-joy.mp3"
NOTE = "<note><pitch><step>C</step><octave>4</octave></pitch><duration>4</duration></note>"


def midi(path, starts, bpm=120):
    score, count = symusic.Score(480), len(starts)
    score.tempos.append(symusic.Tempo(0, bpm))
    score.tracks.append(symusic.Track())
    columns = (np.array(starts, np.int32), np.ones(count, np.int32), *np.full((2, count), 64, np.int8))
    score.tracks[0].notes = symusic.Note.from_numpy(*columns)
    score.dump_midi(path)


def musicxml(measures):
    return f'<score-partwise><part id="P">{measures}</part></score-partwise>'


def write_files():
    write_audio(np.zeros(8000 * 60 * (limits.MAX_MINUTES + 1), np.float32), 8000, Path("long.flac"))
    midi("long.mid", [0, 480 * 2000], bpm=20)
    midi("notes.mid", range(0, 2 * limits.MAX_NOTES + 2, 2))
    midi("beats.mid", [0, 480 * (limits.MAX_BEATS + 1)], bpm=1000)
    Path("large.mid").write_bytes(Path("notes.mid").read_bytes().ljust(limits.MAX_MIDI_BYTES + 1))
    Path("bars.musicxml").write_text(musicxml(f"<measure>{NOTE}</measure>" * (limits.MAX_BARS + 1)))
    again = '<barline><repeat direction="backward" times="999999999"/></barline>'
    Path("repeats.musicxml").write_text(musicxml(f"<measure>{NOTE}{again}</measure>"))
    Path("large.musicxml").write_text(musicxml(" " * limits.MAX_XML_BYTES))
    with ZipFile("unpacked.mxl", "w", ZIP_DEFLATED) as archive:
        archive.writestr("score.xml", musicxml(" " * 10 * limits.MAX_XML_BYTES))
    Path("many.beats").write_text("".join(f"{beat / 10}\n" for beat in range(limits.MAX_BEATS + 1)))
    Path("large.beats").write_text("0\n" * (limits.MAX_LIST_BYTES // 2 + 1))


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES * 10**9,) * 2)


def refusal(path):
    inputs = [EXAMPLE, "--beats", path] if path.suffix == ".beats" else [path]
    began, words = time.perf_counter(), ["hf-covers", "cover", *inputs, "-o", "out/cover.mid"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=SECONDS, preexec_fn=cap)
    return [done.stderr.strip().removeprefix("hf-covers: "), done.returncode, f"{time.perf_counter() - began:.1f} s"]


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        write_files()
        table(f"Under {GIGABYTES} GB", ["Message", "Status", "With the start"], map(refusal, sorted(Path().iterdir())))
