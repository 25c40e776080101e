"""A page on which each pair is checked by eye and by ear."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ...formats.audio import side_by_side, write_audio
from ...formats.midi_writer import PROGRAMS
from ...formats.synthesis import render_notes
from ...formats.text import one_line
from ...models.listener import RATE
from .preparation import Prepared

PICTURE, SOUND = "alignment.png", "both.mp3"
_SCORES = {"match": "Match", "mca": "MCA", "key_difference": "Key difference"}
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Pairs</title>
<style>body{{font:15px sans-serif;margin:2em}} td,th{{padding:.5em;text-align:left;border-bottom:1px solid #ccc}}
.dropped{{background:#fdecec}}</style>
<h1>{kept} of {count} pairs kept</h1>
<p>The song is in the left ear and the cover in the right. The most doubtful pairs come first.</p>
<table><tr><th>Pair<th>Verdict{headings}<th>Alignment<th>Listen</tr>
{rows}
</table></html>
"""


def write_evidence(prepared: Prepared, instrument: str, folder: Path) -> None:
    figure = Figure((3, 2.4), 80)
    axes = figure.add_axes((0.2, 0.2, 0.77, 0.77), xlabel="Song (s)", ylabel="Cover (s)")
    axes.plot(prepared.alignment.song_seconds, prepared.alignment.cover_seconds)
    figure.savefig(folder / PICTURE)
    cover = render_notes(prepared.notes, PROGRAMS[instrument], RATE)
    write_audio(side_by_side(prepared.samples, cover), RATE, folder / SOUND)


def write_report(rows: Sequence[dict[str, Any]], folder: Path) -> None:
    """A row's `evidence` names its subfolder of `folder`, if it has one."""
    lines = []
    for row in sorted(rows, key=lambda row: (not row["dropped"], row.get("match") or 0)):
        scores = ["" if row.get(name) is None else f"{round(row[name], 2):g}" for name in _SCORES]
        cells = [
            f"{_text(row['title'])}<br><small>{_text(row['id'])}</small>",
            _text(row["dropped"] or "kept"),
            *scores,
        ]
        if name := row.get("evidence"):
            cells.append(f'<img loading="lazy" alt="The alignment" src="{name}/{PICTURE}">')
            cells.append(f'<audio controls preload="none" src="{name}/{SOUND}"></audio>')
        lines.append(f'<tr class="{"dropped" if row["dropped"] else "kept"}"><td>{"<td>".join(cells)}</tr>')
    headings, kept = "".join(f"<th>{name}" for name in _SCORES.values()), sum(not row["dropped"] for row in rows)
    page = _PAGE.format(kept=kept, count=len(rows), headings=headings, rows="\n".join(lines))
    (folder / "index.html").write_text(page, encoding="utf-8")


def _text(text: str) -> str:
    return escape(one_line(text))
