"""The bundled models. Each is an ordinary `from_pretrained` folder beside this file."""

from pathlib import Path

from ..errors import InputError

LISTENER = "listener"
_FOLDER = Path(__file__).parent


def checkpoint_names() -> list[str]:
    return sorted(config.parent.name for config in _FOLDER.glob("*/config.json"))


def cover_model_names() -> list[str]:
    return [name for name in checkpoint_names() if name != LISTENER]


def checkpoint_path(name: str) -> str:
    """The folder of a bundled checkpoint, for `from_pretrained`."""
    if name not in checkpoint_names():
        raise InputError(f"no bundled model is called {name!r}; there are: {', '.join(checkpoint_names())}")
    return str(_FOLDER / name)


def locate(model: str) -> str:
    """A bundled name's folder. A folder or Hub id is returned as it is."""
    return checkpoint_path(model) if model in checkpoint_names() else model
