"""Users' text, in formats that cannot hold every character."""


def one_line(text: str) -> str:
    """`text` with spaces for line breaks, control characters and the stray bytes of a file's name."""
    return "".join(character if character.isprintable() else " " for character in text)
