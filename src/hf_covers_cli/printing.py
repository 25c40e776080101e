"""Lines for the terminal."""

import sys


def printable(text: str) -> str:
    """A file's name may hold line breaks or terminal escapes."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def complain(problem: object) -> None:
    print(f"hf-covers: {printable(str(problem))}", file=sys.stderr)
