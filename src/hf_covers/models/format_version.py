"""The version that every checkpoint's config records."""

from ..errors import InputError

FORMAT_VERSION = 1


def check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"the checkpoint has format version {version}, which needs a newer hf-covers")
