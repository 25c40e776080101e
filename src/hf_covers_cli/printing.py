"""Lines for the terminal."""

import sys


def printable(text: str) -> str:
    """A file's name may hold line breaks or terminal escapes."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def complain(problem: object) -> None:
    print(f"hf-covers: {printable(str(problem))}", file=sys.stderr)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    lines = [list(map(printable, cells)) for cells in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for cells in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip())
