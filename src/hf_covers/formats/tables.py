"""A table with a header, as a spreadsheet saves it."""

import csv
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from .text import read_text


def read_table(path: Path, required: Sequence[str]) -> Iterator[tuple[int, list[str], list[str]]]:
    """For each row under the header that has the `required` columns: its number, the header and its cells."""
    lines = read_text(path).splitlines(keepends=True)
    for first, line in enumerate(lines):
        if not all(name in line.casefold() for name in required):
            continue
        try:
            delimiter = csv.Sniffer().sniff(line, ",;\t|").delimiter
        except csv.Error:
            continue  # a title
        rows = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True, strict=False)
        header = [cell.strip().casefold() for cell in next(rows)]
        if not set(required) <= set(header):
            continue
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"row {first + 1} has two columns called {repeated[0]!r}")
        try:
            for cells in rows:
                cells = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
                if any(cells) and cells != ["```"]:
                    yield first + rows.line_num, header, cells
        except csv.Error as error:
            raise InputError(f"row {first + rows.line_num}: {error}") from error
        return
    raise InputError(f"it has no header row with the columns {' and '.join(required)}")
