"""Pick a writer by the file's extension. Writers that are slow to import are imported when they are used."""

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
from .musicxml import musicxml_bytes
from .musicxml.document import packed
from .synthesis import RATE, render
from .text_tab import text_tab

Music = LeadSheet | Cover


def _write_picture(music: Music, path: Path) -> None:
    from .piano_roll import write_piano_roll

    write_piano_roll(music, path)


def _write_pages(music: Music, path: Path) -> None:
    from .engraving import write_pdf, write_svg

    (write_pdf if path.suffix.lower() == ".pdf" else write_svg)(music, path)


def _write_tab(music: Music, path: Path) -> None:
    from .guitar_pro import write_guitar_pro

    assert isinstance(music, Cover) and music.guitar
    if path.suffix.lower() == ".gp5":
        write_guitar_pro(music, music.guitar, path)
    else:
        path.write_text(text_tab(music, music.guitar), encoding="utf-8")


TABLATURES = (".gp5", ".txt", ".tab")
WRITERS: dict[str, Callable[[Music, Path], object]] = {
    **dict.fromkeys((".mid", ".midi"), lambda music, path: path.write_bytes(midi_bytes(music))),
    **dict.fromkeys((".musicxml", ".xml"), lambda music, path: path.write_bytes(musicxml_bytes(music))),
    ".mxl": lambda music, path: path.write_bytes(packed(musicxml_bytes(music))),
    **dict.fromkeys((".pdf", ".svg"), _write_pages),
    **dict.fromkeys(TABLATURES, _write_tab),
    **dict.fromkeys(CODECS, lambda music, path: write_audio(render(music), RATE, path)),
    ".png": _write_picture,
}


def check_output(path: Path, is_guitar: bool = True) -> None:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(WRITERS)}")
    if path.suffix.lower() in TABLATURES and not is_guitar:
        raise InputError(f"{path}: only a guitar cover has tablature; add --instrument guitar")


def save(music: Music, path: str | PathLike[str]) -> None:
    path = Path(path)
    check_output(path, isinstance(music, Cover) and music.guitar is not None)
    with blaming(path), replacing(path) as scratch:
        WRITERS[path.suffix.lower()](music, scratch)


def to_pretty_midi(music: Music) -> Any:
    from pretty_midi import PrettyMIDI

    return PrettyMIDI(BytesIO(midi_bytes(music)))
