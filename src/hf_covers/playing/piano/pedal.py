"""The sustain pedal."""

from ...music import LeadSheet
from ..difficulty import harmony_spans

_CATCH = 1 / 8  # beats: the pedal goes down just after the new chord, once the old one is damped
_SHORTEST = 0.5  # beats


def pedal_by_harmony(sheet: LeadSheet) -> list[tuple[float, float]]:
    """(down, up) beats: a fresh pedal for every chord and every bar."""
    return [(span.start + _CATCH, span.end) for span in harmony_spans(sheet) if span.end - span.start >= _SHORTEST]
