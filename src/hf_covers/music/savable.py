"""`save` and `to_pretty_midi`, for lead sheets and covers.

These methods are the only place where `music` reaches up to `formats`, and only when they are called.
"""

from os import PathLike
from typing import Any


class Savable:
    def save(self: Any, path: str | PathLike[str]) -> None:
        """Write the format that the extension names. An earlier file is replaced atomically."""
        from ..formats import save

        save(self, path)

    def to_pretty_midi(self: Any) -> Any:
        """The `pretty_midi.PrettyMIDI` of the MIDI file that `save` writes."""
        from ..formats import to_pretty_midi

        return to_pretty_midi(self)
