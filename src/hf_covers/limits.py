"""The largest inputs that are accepted. `docs/covers.md` lists them."""

from .errors import InputError

MAX_MINUTES = 90
MAX_MIDI_BYTES = 16_000_000
MAX_XML_BYTES = 50_000_000
MAX_LIST_BYTES = 50_000_000
MAX_NOTES = 500_000
MAX_BARS = 10_000
MAX_BEATS = 40_000


def check_length(seconds: float) -> None:
    if seconds > 60 * MAX_MINUTES:
        raise InputError(f"it is longer than the limit of {MAX_MINUTES} minutes")


def check_count(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"it has more than the limit of {limit:,} {things}")
