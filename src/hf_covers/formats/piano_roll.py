"""A piano roll as a picture."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..music import Cover, LeadSheet, Note
from .midi_marks import CHORD_TRACK, MELODY_TRACK
from .midi_writer import chord_blocks
from .text import one_line

COLOURS = ("#d1495b", "#1d6996")
BARS_A_ROW, MOST_ROWS = 16, 24
_WIDTH, _ROW_HEIGHT, _TITLE_HEIGHT, _DPI = 14, 2.1, 0.5, 100  # inches, and dots an inch


def write_piano_roll(music: LeadSheet | Cover, path: Path) -> None:
    """Rows of sixteen bars (more, for a very long piece), with bar numbers and chords. Darker is louder."""
    if isinstance(music, Cover):
        sheet, parts = music.sheet, music.parts
    else:
        sheet, parts = music, {MELODY_TRACK: music.melody, CHORD_TRACK: chord_blocks(music.chords)}
    bars = len(sheet.grid.metres)
    rows = min(math.ceil(bars / BARS_A_ROW), MOST_ROWS)
    bars_a_row = math.ceil(bars / rows)
    firsts = range(0, bars, bars_a_row)
    height = _ROW_HEIGHT * len(firsts) + _TITLE_HEIGHT
    figure = Figure((_WIDTH, height), _DPI)
    margins = {"left": 0.03, "right": 0.99, "bottom": 0.3 / height, "top": 1 - (_TITLE_HEIGHT + 0.2) / height}
    all_axes = figure.subplots(len(firsts), squeeze=False, gridspec_kw={**margins, "hspace": 0.3})[:, 0]
    pitches = [note.pitch for notes in parts.values() for note in notes] or [60]
    row_beats = max(np.diff([*sheet.grid.bar_lines[:-1:bars_a_row], sheet.grid.end]))
    for axes, first in zip(all_axes, firsts, strict=True):
        lines = sheet.grid.bar_lines[first : first + bars_a_row + 1]
        octaves = range(12 * math.ceil(min(pitches) / 12), max(pitches) + 1, 12)
        axes.set(xlim=(lines[0], lines[0] + row_beats), ylim=(min(pitches) - 2, max(pitches) + 2))
        axes.set_yticks(octaves, [f"C{pitch // 12 - 1}" for pitch in octaves], fontsize=7)
        numbered = range(0, len(lines) - 1, 4 * math.ceil(bars_a_row / BARS_A_ROW))
        axes.set_xticks([lines[bar] for bar in numbered], [str(first + bar + 1) for bar in numbered], fontsize=7)
        axes.vlines(lines, 0, 128, colors="0.85", linewidth=0.6, zorder=0)
        for notes, colour in zip(parts.values(), COLOURS, strict=False):
            _draw_notes(axes, [note for note in notes if note.end > lines[0] and note.start < lines[-1]], colour)
        for chord in sheet.chords if bars_a_row <= BARS_A_ROW else []:
            if lines[0] <= chord.start < lines[-1]:
                axes.text(chord.start, max(pitches) + 3, chord.name(sheet.key), fontsize=7)

    heading = [one_line(sheet.title), str(sheet.key), str(sheet.grid.metre), f"{sheet.grid.bpm:.0f} BPM"]
    figure.text(0.03, 1 - 0.3 / height, "  ·  ".join(filter(None, heading)), fontsize=12, parse_math=False)
    handles = [Patch(color=colour, label=name) for name, colour in zip(parts, COLOURS, strict=False)]
    figure.legend(handles=handles, loc="upper right", ncols=2, frameon=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, format="png")


def _draw_notes(axes: Axes, notes: list[Note], colour: str) -> None:
    if notes:
        corners = [
            [(n.start, n.pitch - 0.5), (n.start, n.pitch + 0.5), (n.end, n.pitch + 0.5), (n.end, n.pitch - 0.5)]
            for n in notes
        ]
        shades = to_rgba_array(colour, np.clip([note.velocity / 90 for note in notes], 0.3, 1))
        axes.add_collection(PolyCollection(corners, facecolors=shades, edgecolors="white", linewidths=0.2))
