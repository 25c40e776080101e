"""Columns of numbers, as trackers, Sonic Visualiser, Audacity, pandas and spreadsheets save them."""

import re
import unicodedata
from pathlib import Path

from ..errors import InputError
from .text import read_text

_NUMBER = re.compile(r"-?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?")
_CLOCK = re.compile(r"(?:\d+:){1,2}\d+(?:[.,]\d+)?")
_THOUSANDS_MARK = re.compile(r"[\xa0\u202f]|[.,](?=\d{3}[.,]\d)")
_SEPARATORS = r"[\t;,|]"


def number_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The line number and the cells of each line that starts with a number. A column headed "time" comes first."""
    lines = read_text(path).splitlines()
    numbered = {index: line for index, line in enumerate(lines) if re.match(r"""[\s"']*-?\.?\d""", line)}
    if not numbered:
        return []
    for index in range(min(numbered), max(numbered)):
        if index not in numbered and re.fullmatch(rf"(?!# )[^\t;,|]*{_SEPARATORS} *[\d.]+\s*", lines[index]):
            raise InputError(f"line {index + 1} does not start with a time in seconds")
    # A comma is the decimal mark where no line has a point, or where tabs or semicolons part the columns.
    text = "\n".join(map(str.strip, numbered.values()))
    cell = r"[^ \t,;|\"']+" if "." in text and not re.search("[\t;]", text) else r"[^ \t;|\"']+"
    rows = [(index + 1, _cells(line, cell)) for index, line in numbered.items()]
    header = re.split(_SEPARATORS, lines[min(numbered) - 1]) if min(numbered) else []
    times = [index for index, name in enumerate(header) if re.search(r"time|sec", name, re.I)]
    first = times[0] if times and len(header) == len(rows[0][1]) else 0
    return [(line, cells[first:] + cells[:first]) for line, cells in rows]


def number(cell: str) -> float | None:
    """Such as 1.5, 1,5, 1,046.5 or 1:05. None for anything else."""
    cell = unicodedata.normalize("NFKC", _THOUSANDS_MARK.sub("", cell))
    if not (_NUMBER.fullmatch(cell) or _CLOCK.fullmatch(cell)):
        return None
    return sum(float(part) * 60**power for power, part in enumerate(reversed(cell.replace(",", ".").split(":"))))


def _cells(line: str, bare: str) -> list[str]:
    cells = (quoted or plain for quoted, plain in re.findall(rf'"([^"]*)"|({bare})', line))
    return [text for cell in cells if (text := cell.strip().strip(","))]
