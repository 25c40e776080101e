"""Open the folder that `--dataset` names."""

from pathlib import Path

from ..errors import InputError
from ..music import Arrangement
from . import pop909


def read_corpus(folder: Path) -> dict[str, list[Arrangement]]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return pop909.read_corpus(folder)
