"""The entry point."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .arguments import parser
from .printing import complain

INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(words)
    try:
        with _loading():  # only now, since these load torch
            from hf_covers import InputError

            from . import commands, measuring

        try:
            return {**vars(commands), **vars(measuring)}[arguments.command.replace("-", "_")](arguments)
        except InputError as error:
            complain(error)
            return 1
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make millions of objects that last. Searching them for garbage takes a fifth of a short run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
