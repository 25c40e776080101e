"""Open the folder that `--dataset` names."""

from pathlib import Path

from ..errors import InputError
from ..music import Arrangement
from . import performances, pop909


def read_corpus(folder: Path) -> dict[str, list[Arrangement]]:
    """The `train` and `validation` pieces of POP909, or of a folder of performances."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if pop909.is_pop909(folder):
        return pop909.read_corpus(folder)
    corpus = {split: performances.read_split(folder, split) for split in ("train", "validation")}
    for split, pieces in corpus.items():
        if not pieces:
            raise InputError(f"{folder}: the {split} split is empty; an arranger needs two performances or more")
    return corpus
