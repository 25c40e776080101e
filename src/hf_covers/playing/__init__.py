"""What a hand can do: from notes on a grid to a cover."""

from .difficulty import DIFFICULTIES
from .guitar import play_guitar
from .piano import play_piano

__all__ = ["DIFFICULTIES", "play_guitar", "play_piano"]
