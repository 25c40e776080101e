"""The samples of a SoundFont 2 or 3, and how each is to be played. Numbers are the specification's generators."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import InputError
from .audio import read_audio

DRUM_BANK = 128
_INSTRUMENT, _SAMPLE, _KEYS, _VELOCITIES, _ROOT, _MODES = 41, 53, 43, 44, 58, 54
_DEFAULTS = {**dict.fromkeys((34, 35, 36, 38), -12000), 56: 100, _ROOT: -1}
_ALL = 127 << 8  # a range: its lowest value in the low byte, and its highest in the high
_RECORDS = {
    b"phdr": "S20,<u2,<u2,<u2,V12",  # name, program, bank, first zone
    b"inst": "S20,<u2",  # name, first zone
    **dict.fromkeys((b"pbag", b"ibag"), "<u2,<u2"),  # first generator
    **dict.fromkeys((b"pgen", b"igen"), "<u2,<i2"),  # generator, amount
    b"shdr": "S20,<u4,<u4,<u4,<u4,<u4,u1,i1,<u2,<u2",  # name, start, end, loop, rate, root, cents, link, type
}
_COMPRESSED = 0x10
Generators = dict[int, int]


@dataclass
class Voice:
    """One sample, set up for one key. Times are in seconds; `decay` and `release` are those of a fall of 100 dB."""

    samples: np.ndarray
    loop: tuple[int, int] | None
    speed: float  # samples a second
    gain: float
    attack: float
    hold: float
    decay: float
    sustain: float  # decibels below the peak
    release: float


class SoundFont:
    def __init__(self, path: Path):
        chunks = dict(_chunks(memoryview(path.read_bytes())))
        if not {b"smpl", *_RECORDS} <= chunks.keys():
            raise InputError("it is no SoundFont")
        self._data, self._decoded = chunks[b"smpl"], dict[int, np.ndarray]()
        self._tables = {name: np.frombuffer(chunks[name], kind).tolist() for name, kind in _RECORDS.items()}

    def zones(self, bank: int, program: int) -> list[tuple[Generators, Generators]]:
        """Each zone of a preset, with each zone of its instrument. A font without that preset plays its first."""
        presets, instruments = self._tables[b"phdr"], self._tables[b"inst"]
        index = next((i for i, preset in enumerate(presets[:-1]) if preset[1:3] == (program, bank)), 0)
        return [
            (outer, inner)
            for outer in self._zones(b"p", presets[index][3], presets[index + 1][3], _INSTRUMENT)
            for inner in self._zones(
                b"i", instruments[outer[_INSTRUMENT]][1], instruments[outer[_INSTRUMENT] + 1][1], _SAMPLE
            )
        ]

    def voice(self, preset: Generators, instrument: Generators, key: int) -> Voice:
        def amount(generator: int) -> int:
            return instrument.get(generator, _DEFAULTS.get(generator, 0)) + preset.get(generator, 0)

        def seconds(generator: int, by_key: int = -1) -> float:
            return 2 ** ((amount(generator) + (60 - key) * amount(by_key)) / 1200)

        _, start, end, *loop, rate, root, cents, _, kind = self._tables[b"shdr"][instrument[_SAMPLE]]
        if start not in self._decoded:
            compressed = kind & _COMPRESSED
            stored = read_audio(BytesIO(self._data[start:end]), rate) if compressed else None
            plain = np.frombuffer(self._data[2 * start : 2 * end], "<i2") if stored is None else stored * 32768
            self._decoded[start] = (plain / 32768).astype(np.float32)
        origin = 0 if kind & _COMPRESSED else start
        first, last = (
            loop[0] - origin + amount(2) + 32768 * amount(45),
            loop[1] - origin + amount(3) + 32768 * amount(50),
        )
        looped = (first, last) if amount(_MODES) & 1 and 0 <= first < last else None
        root = amount(_ROOT) if amount(_ROOT) >= 0 else root
        speed = rate * 2 ** (((key - root) * amount(56) + 100 * amount(51) + amount(52) + cents) / 1200)
        gain = 10 ** (-0.4 * amount(48) / 200)  # fonts are made for players that attenuate by 0.4 of what is stated
        envelope = (seconds(34), seconds(35, 39), seconds(36, 40), max(amount(37), 0) / 10, seconds(38))
        return Voice(self._decoded[start], looped, speed, gain, *envelope)

    def _zones(self, level: bytes, first: int, last: int, target: int) -> list[Generators]:
        """A first zone that names no `target` holds the defaults of the others."""
        bags, generators = self._tables[level + b"bag"][first : last + 1], self._tables[level + b"gen"]
        zones = [dict(generators[start:end]) for (start, _), (end, _) in pairwise(bags)]
        shared = zones[0] if zones and target not in zones[0] else {}
        return [{**shared, **zone} for zone in zones if target in zone]


def ranges(preset: Generators, instrument: Generators) -> list[range]:
    """The keys and the velocities that both zones play."""
    pairs = [(preset.get(kind, _ALL), instrument.get(kind, _ALL)) for kind in (_KEYS, _VELOCITIES)]
    return [range(max(one & 0xFF, other & 0xFF), min(one >> 8, other >> 8) + 1) for one, other in pairs]


def _chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        name, size = bytes(data[:4]), int.from_bytes(data[4:8], "little")
        if name in (b"RIFF", b"LIST"):
            yield from _chunks(data[12 : 8 + size])
        elif name.isalnum():
            yield name, data[8 : 8 + size]
        else:
            return
        data = data[8 + size :]
