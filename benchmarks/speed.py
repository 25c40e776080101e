"""The default route beside transformers' Pop2Piano, from the audio file to MIDI, warm.

    python benchmarks/speed.py DATA [--long]

The peer needs `pip install essentia resampy`.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, peak_gigabytes, repeated, table
from peer import Peer, random_checkpoint

import hf_covers

SONG = "recordings/songs/fantasma.mp3"
WARM_UP = Path(__file__).parent.parent / "examples/ode-to-joy.mp3"


def seconds(run, *words, **options):
    began = time.perf_counter()
    run(*words, **options)
    return time.perf_counter() - began


def main():
    given = arguments(__doc__, long="add ten times the length")
    song, make_cover = given.data / SONG, hf_covers.pipeline(seed=0)
    with TemporaryDirectory() as folder:

        def cover(path, **options):
            make_cover(path, **options).save(Path(folder, "cover.mid"))

        cover(WARM_UP)
        times = {"Piano, the default": seconds(cover, song)}
        memory = [["The song", peak_gigabytes()]]
        for label, options in (
            ("Guitar", {"instrument": "guitar"}),
            ("With --like", {"like": Path(folder, "cover.mid")}),
        ):
            cover(WARM_UP, **options)
            times[label] = seconds(cover, song, **options)
        made = make_cover(song)
        times |= {
            f"Writing {end}": seconds(made.save, Path(folder, f"a{end}"))
            for end in (".musicxml", ".pdf", ".mp3", ".png")
        }
        if given.long:
            times["Ten times the length"] = seconds(cover, repeated(song, 10, folder))
            memory.append(["Ten times the length", peak_gigabytes()])
        peer = Peer(random_checkpoint(folder))
        peer.cover(WARM_UP)
        times["transformers' Pop2Piano"] = seconds(peer.cover, song)
    table("A song of 166 seconds", ["", "Seconds"], [[label, f"{value:.1f}"] for label, value in times.items()])
    table("Peak memory", ["", ""], memory)


if __name__ == "__main__":
    main()
