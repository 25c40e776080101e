"""The one exception that means "the input is at fault", as opposed to a bug."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(ValueError):
    """A file or an option that cannot be used. The message is one line and names the cause."""


class NoNotesError(InputError):
    """A sound score file with nothing to play in it."""


class InputNotice(UserWarning):
    """A file was read, but not all of it could be kept exactly."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Turn what goes wrong with a file into an InputError that starts with its name."""
    prefix = f"{source}: " if isinstance(source, str | PathLike) else ""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    except OSError as error:
        raise InputError(f"{prefix}{(error.strerror or str(error)).lower()}") from error
