"""Users' text: read in any encoding, and written to formats that cannot hold every character."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import chardet

from ..limits import MAX_LIST_BYTES, check_count


def read_text(path: Path) -> str:
    check_count(path.stat().st_size, MAX_LIST_BYTES, "bytes for a list")
    data = path.read_bytes()
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MAX_LIST_BYTES)
    return data.decode(found["encoding"] or "utf-8", "replace")


def one_line(text: str) -> str:
    """`text` with spaces for line breaks, control characters and the stray bytes of a file's name."""
    return "".join(character if character.isprintable() else " " for character in text)


def markdown_text(text: object) -> str:
    """`text` on one line, with nothing in it that Markdown or HTML would act on."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)", lambda match: f"&#{ord(match[0])};", one_line(str(text)))


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(map(markdown_text, cells)) + " |" for cells in lines)
