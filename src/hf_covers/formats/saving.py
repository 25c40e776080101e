"""Pick a writer by the file's extension."""

from collections.abc import Callable
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import InputError, blaming
from ..music import Cover, LeadSheet
from .atomic import replacing
from .audio import CODECS, write_audio
from .midi_writer import midi_bytes
from .synthesis import RATE, render

Music = LeadSheet | Cover


def _write_midi(music: Music, path: Path) -> None:
    path.write_bytes(midi_bytes(music))


def _write_sound(music: Music, path: Path) -> None:
    write_audio(render(music), RATE, path)


def _write_picture(music: Music, path: Path) -> None:
    from .piano_roll import write_piano_roll  # matplotlib is slow to import

    write_piano_roll(music, path)


WRITERS: dict[str, Callable[[Music, Path], None]] = {
    ".mid": _write_midi,
    ".midi": _write_midi,
    **dict.fromkeys(CODECS, _write_sound),
    ".png": _write_picture,
}


def check_output(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(WRITERS)}")


def save(music: Music, path: str | PathLike[str]) -> None:
    path = Path(path)
    check_output(path)
    with blaming(path), replacing(path) as scratch:
        WRITERS[path.suffix.lower()](music, scratch)


def to_pretty_midi(music: Music) -> Any:
    from pretty_midi import PrettyMIDI

    return PrettyMIDI(BytesIO(midi_bytes(music)))
