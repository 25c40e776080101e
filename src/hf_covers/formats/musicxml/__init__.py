"""MusicXML, in and out."""

from .document import is_musicxml
from .reader import read_musicxml
from .writer import musicxml_bytes

__all__ = ["is_musicxml", "musicxml_bytes", "read_musicxml"]
