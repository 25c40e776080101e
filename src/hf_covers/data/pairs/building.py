"""From a list of pairs to a dataset with its card and its report."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Features, Value

from ...errors import InputError, blaming
from ...formats.text import one_line
from .card import About, Statistics, write_card
from .listing import Pair
from .report import PICTURE, SOUND, write_report
from .rows import DESCRIPTION, MUSIC, SCORES
from .splits import SPLITS, seeded_splits
from .storage import DATA, METADATA, REPORT, check_destination, replacing_dataset, work_folder, write_split
from .workers import COVER, prepare_each


def prepare(
    pairs: Sequence[Pair],
    folder: Path,
    *,
    about: About | None = None,
    columns: Mapping[str, Any] | None = None,
    notes: Mapping[str, str] | None = None,
    metadata_only: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Write the dataset, and return a row for every pair, whose `dropped` is empty if it was kept.

    `columns` are the features of the pairs' `extras`, and `notes` are text files to put beside the card.
    """
    check_destination(folder)
    work = work_folder(folder)
    with blaming(folder):
        results = [{"dropped": pair.problem} for pair in pairs]
        results = results if metadata_only else prepare_each(pairs, work, workers, progress)
        rows = [{**_described(pair), **result} for pair, result in zip(pairs, results, strict=True)]
        _assign_splits(rows)
        kept = (
            [] if metadata_only else [(pair, row) for pair, row in zip(pairs, rows, strict=True) if not row["dropped"]]
        )
        if not kept and any(folder.glob(f"{DATA}/*")):
            raise InputError(f"no pair could be prepared, so the dataset that is there stays. {rows[0]['dropped']}")

        statistics, described = Statistics(), {**DESCRIPTION, **(columns or {})}
        with replacing_dataset(folder) as new:
            for split in SPLITS:
                whole = (statistics.noting(split, row) for row in _with_media(kept, split, work))
                write_split(new / DATA, split, whole, Features({**described, **MUSIC, **SCORES}))
                listed = (row for row in rows if row["split"] == split)
                write_split(
                    new / METADATA, split, listed, Features({**described, **SCORES, "dropped": Value("string")})
                )
            if not metadata_only:
                _report(rows, work, new / REPORT)
            for name, text in (notes or {}).items():
                (new / name).write_text(text, encoding="utf-8")
            write_card(new, about or About(), statistics, sum(bool(row["dropped"]) for row in rows))
    return rows


def _described(pair: Pair) -> dict[str, Any]:
    return {**{name: one_line(getattr(pair, name)) for name in (*DESCRIPTION, "split")}, **pair.extras}


def _assign_splits(rows: list[dict[str, Any]]) -> None:
    """A row with no split of its own follows its song's other rows, or else trains."""
    usable = [row for row in rows if not row["dropped"] and "song_id" in row]
    splits = {row["song_id"]: row["split"] for row in usable if row["split"]}
    if not any(row["split"] for row in rows):
        splits = seeded_splits([row["song_id"] for row in usable], [row["genre"] for row in usable])
    for row in rows:
        row["split"] = row["split"] or splits.get(row.get("song_id"), "train")


def _with_media(kept: list[tuple[Pair, dict[str, Any]]], split: str, work: Path) -> Iterator[dict[str, Any]]:
    for pair, row in kept:
        if row["split"] == split and pair.song:
            audio = {"bytes": pair.song.read_bytes(), "path": one_line(pair.song.name)}
            yield {**row, "audio": audio, "midi": (work / row["evidence"] / COVER).read_bytes()}


def _report(rows: list[dict[str, Any]], work: Path, folder: Path) -> None:
    folder.mkdir()
    for name in {row["evidence"] for row in rows if "evidence" in row}:
        (folder / name).mkdir()
        for file in (PICTURE, SOUND):
            shutil.copyfile(work / name / file, folder / name / file)
    write_report(rows, folder)
