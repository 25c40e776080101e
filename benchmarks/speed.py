"""Every door, cold and warm, on three lengths, and the default route beside transformers' Pop2Piano.

    python benchmarks/speed.py DATA [--peer] [--doors] [--many]

With no flag it measures all. The peer needs `pip install essentia resampy`.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, repeated, seconds, table
from peer import Peer, random_checkpoint
from transformers import AutoModel, AutoProcessor

import hf_covers
from hf_covers.formats.audio import write_audio
from hf_covers.listening.sources import open_source

SONG, OTHER_SONG = "recordings/songs/fantasma.mp3", "recordings/songs/de_bonne_humeur.mp3"
WARM_UP = Path(__file__).parent.parent / "examples/ode-to-joy.mp3"
COMMAND = shutil.which("hf-covers")
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"


def process(*words):
    """A whole process's seconds."""
    return seconds(subprocess.run, list(map(str, words)), capture_output=True, cwd=Path(__file__).parent)


def command(*words):
    """A whole run of the command: its seconds and its peak gigabytes."""
    script = f"{PEAK}; import sys; from hf_covers_cli.main import main; sys.exit(main(sys.argv[1:]))"
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", script, *map(str, words)], capture_output=True, check=True)
    return time.perf_counter() - began, int(done.stdout.split()[-1]) / 1e6


def peer(data, folder):
    song, make_cover, output = data / SONG, hf_covers.pipeline(seed=0), folder / "cover.mid"

    def cover(path, **options):
        make_cover(path, **options).save(output)

    times = {}
    for label, options in (("Piano", {}), ("Guitar", {"instrument": "guitar"}), ("`--like`", {"like": output})):
        cover(WARM_UP, **options)
        times[label] = min(seconds(cover, song, **options) for _ in range(2))
    theirs = Peer(checkpoint := random_checkpoint(folder / "peer"))
    theirs.cover(WARM_UP)
    process(COMMAND, "cover", WARM_UP, "-o", output)  # so that both sides find their bytecode compiled
    peer_warm = min(seconds(theirs.cover, song) for _ in range(2))
    rows = [[f"{label}, warm", f"{s:.1f}", f"{peer_warm:.1f}", f"{peer_warm / s:.1f}"] for label, s in times.items()]
    ours = process(COMMAND, "cover", song.resolve(), "-o", output)
    peer_cold = process(sys.executable, "-c", f"import peer; peer.Peer('{checkpoint}').cover('{song.resolve()}')")
    rows.append(["Piano, whole processes", f"{ours:.1f}", f"{peer_cold:.1f}", f"{peer_cold / ours:.1f}"])
    table("A song of 166 seconds", ["", "Ours", "The peer", "Ratio"], rows)

    made = make_cover(song, instrument="guitar")
    ends = (".mid", ".musicxml", ".gp5", ".txt", ".svg", ".pdf", ".png", ".wav", ".flac", ".mp3")
    table("Seconds to write its guitar cover", ends, [[f"{seconds(made.save, folder / f'a{e}'):.2f}" for e in ends]])
    torch = min(process(sys.executable, "-c", "import torch") for _ in range(2))
    shares = [f"{min(process(COMMAND, *w) for _ in range(3)) / torch:.2f}" for w in (["--help"], ["cover", "--sed"])]
    table("Over `import torch`", ["`--help`", "A mistyped option"], [shares])


def doors(data, folder):
    song, clip = data / OTHER_SONG, folder / "clip.mp3"
    write_audio(open_source(song, 44_100)[40 * 44_100 : 50 * 44_100], 44_100, clip)
    lead_sheet_route, direct_route = hf_covers.pipeline(seed=0), hf_covers.pipeline("song2piano-small")
    path = hf_covers.checkpoint_path("arranger-decoder")
    model, processor = AutoModel.from_pretrained(path), AutoProcessor.from_pretrained(path)
    lead_sheet_route(WARM_UP), direct_route(WARM_UP)
    columns = []
    for each in (clip, song, repeated(song, 10, folder)):
        sheet, cover, pairs = hf_covers.lead_sheet(each), folder / "cover.mid", folder / "pairs.csv"
        pairs.write_text(f"song,cover\n{each.resolve()},{cover}\n")
        warm = {
            "`lead_sheet`": seconds(hf_covers.lead_sheet, each),
            "`pipeline()`": seconds(lead_sheet_route, each),
            '`pipeline("song2piano-small")`': seconds(direct_route, each),
            "`from_pretrained` and `generate`": seconds(model.generate, **processor(sheet), seed=0),
        }
        cold = {
            "`hf-covers cover`": command("cover", each, "-o", cover),
            "`hf-covers evaluate`": command("evaluate", each, cover),
            "`hf-covers prepare`": command("prepare", pairs, "-o", folder / "pairs", "--workers", 1),
        }
        columns.append(
            {"Seconds of sound": f"{float(sheet.grid.to_seconds(sheet.grid.end)):.0f}"}
            | {f"{name}, warm": f"{value:.2f} s" for name, value in warm.items()}
            | {f"{name}, cold": f"{value:.1f} s, {peak:.1f} GB" for name, (value, peak) in cold.items()}
        )
    table("Each door", ["", "A clip", "A song", "Ten times that"], [[n, *(c[n] for c in columns)] for n in columns[0]])


def many(data, folder):
    songs = [folder / f"{number}.mp3" for number in range(20)]
    for song in songs:
        os.symlink((data / OTHER_SONG).resolve(), song)
    make_cover = hf_covers.pipeline()
    make_cover(WARM_UP)
    warm = seconds(lambda: make_cover(songs[0]).save(folder / "a.mid"))
    (two, few), (twenty, all_of_them) = (command("cover", *songs[:count], "-o", f"{folder}/out/") for count in (2, 20))
    row = [f"{warm:.2f} s", f"{(twenty - two) / 18:.2f} s", f"{few:.2f} GB; {all_of_them:.2f} GB"]
    table("Twenty songs in one call", ["One warm song", "Each further song", "Peak for two; for twenty"], [row])


def main():
    parts = {part.__name__: part for part in (peer, doors, many)}
    given = arguments(__doc__, **dict.fromkeys(parts, "only this"))
    for name in [name for name in parts if getattr(given, name)] or parts:
        with TemporaryDirectory() as folder:
            parts[name](given.data, Path(folder))


if __name__ == "__main__":
    main()
