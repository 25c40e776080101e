"""Readers and writers of files."""

from .saving import check_output, save, to_pretty_midi

__all__ = ["check_output", "save", "to_pretty_midi"]
