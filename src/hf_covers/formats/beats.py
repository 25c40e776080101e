"""A list of beats as text: on each line a time in seconds and, if known, the beat's place in its bar."""

import re
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import numpy as np

from ..errors import InputError
from ..limits import MAX_BEATS, check_count, check_length

_NUMBER = re.compile(r"-?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_CLOCK = re.compile(r"(?:\d+:){1,2}\d+(?:[.,]\d+)?")
_CLOSEST_BEATS = 0.05  # seconds


@dataclass
class Beats:
    """`seconds` ascend. `downbeats` are indices into them, or None where the bar lines are not known."""

    seconds: np.ndarray
    downbeats: np.ndarray | None = None


def read_beats(path: Path) -> Beats:
    """Reads the files of beat trackers, Sonic Visualiser, Audacity's labels and spreadsheets."""
    lines = str(charset_normalizer.from_path(path).best() or "").splitlines()
    numbered = [(number, line) for number, line in enumerate(lines, 1) if re.match(r"""[\s"']*-?\.?\d""", line)]
    check_count(len(numbered), MAX_BEATS, "beats")
    # A comma parts the columns unless it is the decimal mark, as it is where no line has a point.
    decimal_comma = not any("." in line for _, line in numbered)
    rows = [
        (number, re.findall(r"[^\s;|\"']+" if decimal_comma else r"[^\s,;|\"']+", line)) for number, line in numbered
    ]
    if len(rows) < 2:
        raise InputError("it needs at least two lines that start with a beat's time in seconds")

    seconds: list[float] = []
    for number, cells in rows:
        time = _seconds(cells[0])
        if time is None:
            raise InputError(f"line {number}: {cells[0]!r} is not a time in seconds")
        if time < (seconds[-1] + _CLOSEST_BEATS if seconds else 0):
            raise InputError(f"line {number}: {cells[0]} is not later than the beat before it")
        seconds.append(time)
    check_length(seconds[-1])
    # Audacity repeats the time before its label.
    places = [next((cell for cell in cells[1:] if cell != cells[0]), "") for _, cells in rows]
    if all(re.fullmatch(r"\d+\.[1-9]\d?", place) for place in places):  # Sonic Visualiser's bar.beat
        places = [place.split(".")[1] for place in places]
    downbeats = np.flatnonzero([_seconds(place) == 1 for place in places])
    return Beats(np.array(seconds), downbeats if 1 < len(downbeats) < len(seconds) else None)


def _seconds(cell: str) -> float | None:
    if not (_NUMBER.fullmatch(cell) or _CLOCK.fullmatch(cell)):
        return None
    return sum(float(part) * 60**power for power, part in enumerate(reversed(cell.replace(",", ".").split(":"))))
