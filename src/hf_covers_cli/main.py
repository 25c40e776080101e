"""The entry point."""

from collections.abc import Sequence

from .arguments import parser
from .printing import complain

INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(words)
    try:
        # Imported only now, since these load torch.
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
