"""Write the example: Beethoven's Ode to Joy (public domain) as a lead sheet, and sung over a small band.

    python examples/make_example.py [SOUNDFONT]

The recording in this folder was made with MuseScore General (MIT).
"""

import sys
from pathlib import Path

from hf_covers import BeatGrid, Chord, LeadSheet, Metre, Note
from hf_covers.data.rendering import RATE, rendered_song
from hf_covers.formats.audio import write_audio

PITCHES = {"g": 55, "C": 60, "D": 62, "E": 64, "F": 65, "G": 67}
CHORDS = {"C": (0, ""), "G": (7, ""), "F": (5, ""), "Am": (9, "m"), "D": (2, "")}
OPENING, CLOSE = "E2 E2 F2 G2 G2 F2 E2 D2 C2 C2 D2 E2", "D3 C1 C4"  # with lengths in eighths
TUNE = f"{OPENING} E3 D1 D4 {OPENING} {CLOSE} D2 D2 E2 C2 D2 E1 F1 E2 C2 D2 E1 F1 E2 D2 C2 D2 g4 {OPENING} {CLOSE}"
HALF_BARS = "C C G G Am Am G G  C C G G Am F G C  G C G C G G Am G  C C G G Am F G C"


def ode_to_joy() -> LeadSheet:
    melody, chords, beat = [], [], 0.0
    for word in TUNE.split():
        melody.append(Note(beat, beat := beat + int(word[1]) / 2, PITCHES[word[0]]))
    for index, name in enumerate(HALF_BARS.split()):
        held = chords and (chords[-1].root, chords[-1].quality) == CHORDS[name]
        chords.append(Chord(chords.pop().start if held else 2 * index, 2 * index + 2, *CHORDS[name]))
    return LeadSheet(BeatGrid.steady(108, [Metre()] * 16), melody, chords, title="Ode to Joy")


if __name__ == "__main__":
    sheet, folder = ode_to_joy(), Path(__file__).parent
    sheet.save(folder / "ode-to-joy.musicxml")
    write_audio(rendered_song(sheet, 4, sys.argv[1:]), RATE, folder / "ode-to-joy.mp3")
