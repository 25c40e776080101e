"""Users' text, in formats that cannot hold every character."""

import re
from collections.abc import Iterable, Sequence


def one_line(text: str) -> str:
    """`text` with spaces for line breaks, control characters and the stray bytes of a file's name."""
    return "".join(character if character.isprintable() else " " for character in text)


def markdown_text(text: object) -> str:
    """`text` on one line, with nothing in it that Markdown or HTML would act on."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)", lambda match: f"&#{ord(match[0])};", one_line(str(text)))


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(map(markdown_text, cells)) + " |" for cells in lines)
