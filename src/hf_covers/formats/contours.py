"""A melody's labels as text: on each line a time in seconds and a pitch in hertz, with 0 or less in a rest."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from .number_rows import number, number_rows


def read_contour(path: Path) -> tuple[np.ndarray, np.ndarray]:
    rows: list[tuple[float, float]] = []
    for line, cells in number_rows(path):
        values = [number(cell) for cell in cells[:2]]
        if len(values) < 2 or values[0] is None or (rows and values[0] <= rows[-1][0]):
            raise InputError(f"line {line} needs a time later than the one before, and a pitch in hertz")
        rows.append((values[0], max(values[1] or 0, 0)))
    if len(rows) < 2:
        raise InputError("it needs lines with a time in seconds and a pitch in hertz")
    seconds, hertz = np.array(rows).T
    return seconds, hertz
