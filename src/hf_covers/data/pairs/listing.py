"""A list of songs and their covers, as a spreadsheet saves it."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InputError, blaming
from ...formats.tables import read_table
from ...music.cover import INSTRUMENTS

_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
    "": "",
}


@dataclass
class Pair:
    """`problem` says why a pair cannot be prepared, where that is known already. `extras` are further columns."""

    id: str
    song: Path | None
    cover: Path | None
    instrument: str = "piano"
    arranger: str = ""
    genre: str = ""
    title: str = ""
    split: str = ""
    problem: str = ""
    extras: dict[str, Any] = field(default_factory=dict)


def read_pairs(path: Path) -> list[Pair]:
    pairs: list[Pair] = []
    taken: set[str] = set()
    spellings: dict[tuple[str, str], str] = {}
    with blaming(path):
        for number, header, cells in read_table(path, ("song", "cover")):
            if any(cells[len(header) :]):
                raise InputError(f"row {number} has more cells than the header; quote a name that holds the separator")
            pair = _pair(dict(zip(header, cells, strict=False)), path.parent, number)
            if pair.id in taken:
                pair.id += f"-{number}"
            taken.add(pair.id)
            # "maria" and "Maria" are one arranger, spelt as it first was.
            pair.arranger = spellings.setdefault(("arranger", pair.arranger.casefold()), pair.arranger)
            pair.genre = spellings.setdefault(("genre", pair.genre.casefold()), pair.genre)
            pairs.append(pair)
        if not pairs:
            raise InputError("it lists no pairs")
    return pairs


def _pair(row: dict[str, str], folder: Path, number: int) -> Pair:
    instrument, split = row.get("instrument", "").casefold() or "piano", row.get("split", "").casefold()
    if instrument not in INSTRUMENTS:
        raise InputError(f"row {number}: the instrument is {row['instrument']!r}, not piano or guitar")
    if split not in _SPLIT_NAMES:
        raise InputError(f"row {number}: the split is {row['split']!r}, not train, validation or test")
    song, cover = (_file(row.get(name, ""), folder) for name in ("song", "cover"))
    name = row.get("id") or (cover.stem if cover else f"row-{number}")
    title = row.get("title") or (song.stem if song else "")
    problem = "" if song and cover else f"row {number} names no {'cover' if song else 'song'}"
    described = (row.get("arranger", ""), row.get("genre", ""), title, _SPLIT_NAMES[split], problem)
    return Pair(name, song, cover, instrument, *described)


def _file(name: str, folder: Path) -> Path | None:
    """Windows writes backslashes, and macOS keeps accents apart from their letters."""
    if not name:
        return None
    forms = [
        folder / Path(unicodedata.normalize(form, name.replace("\\", "/"))).expanduser() for form in ("NFC", "NFD")
    ]
    return next((path for path in forms if path.exists()), forms[0])
