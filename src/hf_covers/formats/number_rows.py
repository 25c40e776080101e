"""Columns of numbers, as trackers, Sonic Visualiser, Audacity and spreadsheets save them."""

import re
from pathlib import Path

import charset_normalizer

from ..limits import MAX_LIST_BYTES, check_count

_NUMBER = re.compile(r"-?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?")
_CLOCK = re.compile(r"(?:\d+:){1,2}\d+(?:[.,]\d+)?")


def number_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The line number and the cells of each line that starts with a number."""
    check_count(path.stat().st_size, MAX_LIST_BYTES, "bytes for a list")
    lines = str(charset_normalizer.from_path(path).best() or "").splitlines()
    numbered = [(place, line) for place, line in enumerate(lines, 1) if re.match(r"""[\s"']*-?\.?\d""", line)]
    # A comma parts the columns unless it is the decimal mark, as it is where no line has a point.
    cell = r"[^\s,;|\"']+" if any("." in line for _, line in numbered) else r"[^\s;|\"']+"
    return [(place, re.findall(cell, line)) for place, line in numbered]


def number(cell: str) -> float | None:
    """Such as 1.5, 1,5 or 1:05. None for anything else."""
    if not (_NUMBER.fullmatch(cell) or _CLOCK.fullmatch(cell)):
        return None
    return sum(float(part) * 60**power for power, part in enumerate(reversed(cell.replace(",", ".").split(":"))))
