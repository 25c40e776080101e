"""A pair dataset on disk or on the Hub: Parquet shards, named by the `configs` of its card."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import ClassLabel, Features
from huggingface_hub import snapshot_download

from ...errors import InputError, blaming
from ...hub import reaching
from .rows import FORMAT_VERSION, REQUIRED

CARD, DATA, METADATA, REPORT, PLOTS = "README.md", "data", "metadata", "report", "statistics.png"
MISSING, DOWNLOADS = "missing.txt", "downloads.txt"
MARK = "hf_covers_format_version"
_OURS = {CARD, DATA, METADATA, REPORT, PLOTS, MISSING, DOWNLOADS, ".DS_Store"}
_SHARD_BYTES = 400_000_000


def check_destination(folder: Path) -> None:
    """A folder is replaced whole, so it must be new, empty, or a dataset of ours and nothing else."""
    if folder.is_file():
        raise InputError(f"{folder}: it is a file; give a folder")
    names = {path.name for path in folder.glob("*")} - {".DS_Store"}
    if names and not (names <= _OURS and CARD in names and MARK.encode() in (folder / CARD).read_bytes()):
        raise InputError(f"{folder}: it holds files that are not a prepared dataset's; give a new folder")


def work_folder(folder: Path) -> Path:
    """Beside the dataset, and kept until that is complete, so that a killed run goes on where it was."""
    return folder.resolve().with_name(f".{folder.resolve().name}.preparing")


@contextmanager
def replacing_dataset(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, which then takes the place of `folder`."""
    check_destination(folder)
    folder, work = folder.resolve(), work_folder(folder)
    shutil.rmtree(work / "new", ignore_errors=True)
    (work / "new").mkdir(parents=True)
    yield work / "new"
    check_destination(folder)
    if folder.exists():
        shutil.rmtree(work / "old", ignore_errors=True)
        folder.rename(work / "old")
    (work / "new").rename(folder)
    shutil.rmtree(work)


def write_split(folder: Path, split: str, rows: Iterable[dict[str, Any]], features: Features) -> None:
    """A row a group, so that writing and streaming hold one song at a time."""
    folder.mkdir(exist_ok=True)
    writer, shard, size = None, 0, 0
    for row in rows:
        if writer is None:
            writer = pq.ParquetWriter(folder / f"{split}-{shard:05}.parquet", features.arrow_schema)
        labels = {
            name: kind.str2int(row[name])
            for name, kind in features.items()
            if isinstance(kind, ClassLabel) and row[name]
        }
        table = pa.Table.from_pylist([{**row, **labels}], writer.schema)
        writer.write_table(table)
        if (size := size + table.nbytes) > _SHARD_BYTES:
            writer.close()
            writer, shard, size = None, shard + 1, 0
    if writer:
        writer.close()


def locate_dataset(name: str) -> Path:
    if Path(name).exists() or name.count("/") != 1 or Path(name).parent.exists():
        return Path(name)
    with blaming(name), reaching("dataset"):
        return Path(snapshot_download(name, repo_type="dataset", allow_patterns=[f"{DATA}/*.parquet", CARD]))


def is_pair_dataset(folder: Path) -> bool:
    return any(folder.glob(f"{DATA}/*.parquet")) or any(folder.glob(f"{METADATA}/*.parquet"))


def read_split(folder: Path, split: str, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    """Rows one at a time. Of `columns`, those that the dataset has are read."""
    for path in sorted(folder.glob(f"{DATA}/{split}-*.parquet")):
        try:
            shard = pq.ParquetFile(path)
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"{path}: it is no Parquet file") from error
        names = shard.schema_arrow.names
        if missing := [name for name in REQUIRED if name not in names]:
            raise InputError(f"{folder}: the dataset has no column {missing[0]!r}")
        wanted = columns and [name for name in (*columns, "format_version") if name in names]
        for batch in shard.iter_batches(1, columns=wanted):
            (row,) = batch.to_pylist()
            if row.get("format_version", 1) > FORMAT_VERSION:
                raise InputError(
                    f"{folder}: it has format version {row['format_version']}, which needs a newer hf-covers"
                )
            yield row
