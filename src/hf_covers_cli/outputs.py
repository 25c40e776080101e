"""Which files each input is written to."""

import os
from collections.abc import Sequence
from pathlib import Path

from hf_covers.errors import InputError, blaming
from hf_covers.formats import check_output


def plan_outputs(inputs: Sequence[Path], outputs: Sequence[str], also_read: Sequence[Path]) -> list[list[Path]]:
    """The paths for each input. None is a file that is read, and no two inputs share one."""
    planned: list[list[Path]] = [[] for _ in inputs]
    read = {_identity(path) for path in (*inputs, *also_read)}
    for output in dict.fromkeys(outputs):
        path = Path(output).expanduser()
        with blaming(output):
            is_folder = output.endswith(("/", os.sep)) or path.is_dir()
        if is_folder:
            for paths, name in zip(planned, _distinct_stems(inputs), strict=True):
                paths.append(path / f"{name}.mid")
        elif len(inputs) > 1:
            raise InputError(f"{output}: several inputs cannot share one file; give a folder, ending in /")
        else:
            check_output(path)
            planned[0].append(path)
    for path in (path for paths in planned for path in paths):
        if _identity(path) in read:
            raise InputError(f"{path}: it is an input, so it will not be replaced; choose another output")
    return planned


def _identity(path: Path) -> object:
    """The same for every name of one file: links, and other letter case where the disk ignores it."""
    try:
        status = path.stat()
    except OSError:
        return os.path.abspath(path)
    return status.st_dev, status.st_ino


def _distinct_stems(inputs: Sequence[Path]) -> list[str]:
    """A repeated stem gets a number, as in song, song-2, and never takes another input's own stem."""
    own = {path.stem.casefold() for path in inputs}
    taken: set[str] = set()
    names = []
    for path in inputs:
        name, number = path.stem, 1
        while name.casefold() in taken or (number > 1 and name.casefold() in own):
            number += 1
            name = f"{path.stem}-{number}"
        taken.add(name.casefold())
        names.append(name)
    return names
