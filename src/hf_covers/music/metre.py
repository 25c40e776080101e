"""The length of a bar and the way it is felt."""

import re
from dataclasses import dataclass

from ..errors import InputError

UNITS = (1, 2, 4, 8, 16, 32, 64)
MAX_COUNT = 255  # what a MIDI time signature can hold
_USUAL_UNEVEN_GROUPS = {7: (3, 2, 2), 10: (3, 2, 2, 3)}


@dataclass(frozen=True, slots=True)
class Metre:
    """A bar as felt pulses, each a group of 1/`unit` notes: 7/8 is `Metre((3, 2, 2), 8)`."""

    groups: tuple[int, ...] = (1, 1, 1, 1)
    unit: int = 4

    @classmethod
    def of(cls, count: int, unit: int) -> "Metre":
        """The time signature `count`/`unit` with its usual grouping."""
        if unit <= 4:
            return cls((1,) * count, unit)
        if count <= 3:
            return cls((count,), unit)
        if count % 3 == 0:
            return cls((3,) * (count // 3), unit)
        twos_then_rest = (2,) * (count // 2 - 1) + (2 + count % 2,)
        return cls(_USUAL_UNEVEN_GROUPS.get(count, twos_then_rest), unit)

    @classmethod
    def parse(cls, text: str) -> "Metre":
        """Read `3/4`, or `2+2+3/8` to state the grouping."""
        match = re.fullmatch(r"\(?(\d{1,3}(?:\+\d{1,3})*)\)?/(\d{1,2})", "".join(text.split()))
        if match:
            groups, unit = tuple(map(int, match[1].split("+"))), int(match[2])
            if unit in UNITS and min(groups) > 0 and sum(groups) <= MAX_COUNT:
                return cls(groups, unit) if len(groups) > 1 else cls.of(groups[0], unit)
        raise InputError(
            f"{text!r} is no metre: write it as 3/4, 7/8 or 2+2+3/8, with a power of two below the line"
        )

    @property
    def count(self) -> int:
        return sum(self.groups)

    @property
    def beats(self) -> float:
        return self.count * 4 / self.unit

    @property
    def pulses(self) -> list[float]:
        """The length of each group, in beats."""
        return [group * 4 / self.unit for group in self.groups]

    def __str__(self) -> str:
        usual = self == Metre.of(self.count, self.unit)
        return f"{self.count if usual else '+'.join(map(str, self.groups))}/{self.unit}"
