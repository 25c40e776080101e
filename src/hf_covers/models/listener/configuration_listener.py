"""The listener's sizes, and what its frames and classes mean."""

from enum import IntEnum
from typing import Any

from transformers import PreTrainedConfig

from ...music.chord import QUALITIES
from ..format_version import FORMAT_VERSION, check_format_version

RATE = 16_000
RHYTHM_FPS, MELODY_FPS, HARMONY_FPS = 50, 25, 12.5  # frames a second
BANDS = 64
SPECTRUM_PITCHES, BINS_A_SEMITONE = range(23, 119), 3
MELODY_PITCHES = range(40, 90)
CHORDS = [(root, quality) for quality in QUALITIES for root in range(12)]  # one more class, the last, is no chord


class Division(IntEnum):
    """Of a pulse into eighths: two (4/4, 3/4), three (6/8), or now two and now three (7/8)."""

    SIMPLE, COMPOUND, UNEVEN = range(3)


class Label(IntEnum):
    """The columns of `labels`. `PULSE`, `EIGHTH` and `ONSET` run from 0, far from one, to `ON_TIME`."""

    PULSE, EIGHTH, DOWNBEAT, DIVISION, CHORD, BASS, PITCH, SUNG, ONSET = range(9)


ON_TIME, IGNORED = 10, -100


class ListenerConfig(PreTrainedConfig):
    """Each of the three networks has a width, and a block for each of its dilations in time."""

    model_type = "listener"

    rhythm_width: int = 64
    rhythm_dilations: list[int] | tuple[int, ...] = (1, 2, 3, 6, 11, 20, 37, 70, 5, 27)
    harmony_width: int = 12
    harmony_dilations: list[int] | tuple[int, ...] = (1, 2, 4, 9, 18, 1)
    melody_width: int = 24
    melody_dilations: list[int] | tuple[int, ...] = (1, 2, 5, 1)
    phrase_width: int = 32
    phrase_dilations: list[int] | tuple[int, ...] = (1, 3, 9, 27)
    dropout: float = 0.1
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        super().__post_init__(**kwargs)
