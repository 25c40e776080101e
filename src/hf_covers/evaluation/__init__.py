"""Measure covers against their songs, by machine and by ear. It needs the `evaluate` extra."""
