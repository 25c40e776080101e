"""A dataset's card, with the thesis's statistics."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import DatasetCard, DatasetCardData
from matplotlib.figure import Figure

from ...formats.text import markdown_table
from .rows import FORMAT_VERSION, cover_notes
from .splits import SPLITS
from .storage import CARD, DATA, MARK, METADATA, PLOTS


@dataclass
class About:
    """What a card says before its statistics. `text` is Markdown."""

    name: str = "Songs and their covers"
    text: str = (
        "Songs, each with a cover whose notes are aligned to it, made by `hf-covers prepare`. "
        "The recordings and the covers belong to their makers."
    )
    licence: str = "other"
    tags: list[str] = field(default_factory=list)


class Statistics:
    """Gathered row by row, so that no row is kept."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, str, str, float, float]] = []  # split, genre, arranger, seconds, tempo
        self.pitches: dict[str, np.ndarray] = {}

    def noting(self, split: str, row: dict[str, Any]) -> dict[str, Any]:
        genre = row["genre"] or "(none)"
        self.rows.append((split, genre, row["arranger"] or "(none)", row["seconds"], row["tempo"]))
        counts = np.bincount([note.pitch for note in cover_notes(row["midi"])], minlength=128)
        self.pitches[genre] = self.pitches.get(genre, 0) + counts
        return row

    def tables(self) -> str:
        splits = [split for split in SPLITS if any(row[0] == split for row in self.rows)]
        groups = {split: [row for row in self.rows if row[0] == split] for split in splits} | {"all": self.rows}
        sizes = [[name, len(rows), f"{sum(row[3] for row in rows) / 3600:.2f}"] for name, rows in groups.items()]
        genres = [[g, *(sum(row[1] == g for row in rows) for rows in groups.values())] for g in sorted(self.pitches)]
        arrangers = Counter(row[2] for row in self.rows).most_common(20)
        tables = (
            (["Split", "Pairs", "Hours"], sizes),
            (["Genre", *groups], genres),
            (["Arranger", "Pairs"], arrangers),
        )
        return "\n\n".join(markdown_table(*table) for table in tables)

    def plot(self, path: Path) -> None:
        figure = Figure((12, 7), 90, layout="constrained")
        (counts, lengths), (tempos, pitches) = figure.subplots(2, 2)
        genres = Counter(row[1] for row in self.rows).most_common(10)
        names = [name.replace("$", r"\$") for name, _ in genres]
        counts.barh(
            range(len(genres)), [count for _, count in genres], tick_label=names, color=[f"C{i}" for i in range(10)]
        )
        lengths.hist([row[3] for row in self.rows], 20)
        tempos.hist([[row[4] for row in self.rows if row[1] == genre] for genre, _ in genres], 20, stacked=True)
        for genre, _ in genres:
            pitches.plot(range(21, 109), self.pitches[genre][21:109] / self.pitches[genre].sum())
        labels = (
            "Pairs in each genre",
            "Seconds a song",
            "Beats a minute, by genre",
            "MIDI pitches of the covers, by genre",
        )
        for axes, label in zip((counts, lengths, tempos, pitches), labels, strict=True):
            axes.set_xlabel(label)
        with warnings.catch_warnings(action="ignore"):  # a letter that the font lacks
            figure.savefig(path)


def write_card(folder: Path, about: About, statistics: Statistics, dropped: int) -> None:
    configs = []
    for name, part in (("default", DATA), (METADATA, METADATA)):
        files = [{"split": s, "path": f"{part}/{s}-*.parquet"} for s in SPLITS if any(folder.glob(f"{part}/{s}-*"))]
        configs += [{"config_name": name, "data_files": files}] * bool(files)
    tags = ["music", "hf-covers", *about.tags]
    data = DatasetCardData(pretty_name=about.name, license=about.licence, tags=tags, configs=configs)
    data[MARK] = FORMAT_VERSION
    sections = [f"---\n{data.to_yaml()}\n---", f"# {about.name}", about.text]
    if statistics.rows:
        statistics.plot(folder / PLOTS)
        sections += ["## Statistics", statistics.tables(), f"![Genres, lengths, tempos and pitches]({PLOTS})"]
    if dropped:
        sections.append(f"Pairs left out: {dropped}. The `metadata` configuration lists every pair, with the reason.")
    DatasetCard("\n\n".join(sections) + "\n").save(folder / CARD)
