"""Turn the Mutopia Project's solo guitar pieces into a folder of MIDI files that `train.py` reads.

    python dataset_scripts/mutopia_guitar.py MUTOPIA data/mutopia-midi

MUTOPIA holds LilyPond sources (github.com/MutopiaProject/MutopiaProject) and a `licences.csv` with the
columns `file` and `instrument`. It needs the `lilypond` program.
"""

import argparse
import csv
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

SOLO = ("Guitar", "Classical Guitar")
# Engraving takes nearly all of LilyPond's time, so each score keeps only its MIDI block.
MIDI_ONLY = """
#(set! toplevel-score-handler (lambda (score) (for-each (lambda (output)
    (if (eq? (ly:output-def-lookup output 'output-def-kind) 'midi)
        (let ((bare (ly:make-score (ly:score-music score))))
             (ly:score-add-output-def! bare output)
             (collect-scores-for-book bare))))
  (ly:score-output-defs score))))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mutopia", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    with (arguments.mutopia / "licences.csv").open(encoding="utf-8") as listing:
        pieces = [row["file"] for row in csv.DictReader(listing) if row["instrument"] in SOLO]
    style = arguments.output.resolve() / "classical"
    style.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        sources = shutil.copytree(arguments.mutopia, Path(scratch, "sources"), copy_function=shutil.copyfile)
        files = [str(sources / piece) for piece in pieces]
        settings = Path(scratch, "midi-only.ly")
        settings.write_text(MIDI_ONLY)
        # Both programs fail if any one piece has an error, and still write the others.
        files = [file for file in files if b"unfold-repeats" not in Path(file).read_bytes()]  # this one stops them
        subprocess.run(["convert-ly", "--edit", "--loglevel=ERROR", *files], check=False)
        subprocess.run(["lilypond", "--silent", f"-dinclude-settings={settings}", *files], cwd=style, check=False)
    print(f"{len(list(style.glob('*.mid*')))} MIDI files from {len(pieces)} pieces")


if __name__ == "__main__":
    main()
