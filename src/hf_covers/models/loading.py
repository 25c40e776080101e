"""Open a checkpoint by bundled name, folder or Hub id. No code from a checkpoint is ever run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, PreTrainedConfig
from transformers.utils import logging

from ..checkpoints import checkpoint_names, locate
from ..errors import InputError, blaming
from .arranger import MODEL_TYPES, ArrangerProcessor


def load_model(name: str, **hub_options: Any) -> Any:
    """In float32. `hub_options` are those of `from_pretrained`, such as `revision` and `token`."""
    folder = locate(name)
    with blaming(name), _quietly():
        model_type = _settings(folder, hub_options).get("model_type")
        if model_type not in MODEL_TYPES:
            raise InputError(f"it is a {model_type} model, not one that makes covers")
        try:
            model, report = AutoModel.from_pretrained(
                folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **hub_options
            )
        except (SafetensorError, RuntimeError) as error:
            raise InputError("its weights are damaged, or do not fit its config.json") from error
        except OSError as error:
            raise InputError("it has no model.safetensors") from error
        if report["missing_keys"]:
            raise InputError(f"its weights lack {min(report['missing_keys'])}")
    return model


def processor_for(model: Any) -> Any:
    return ArrangerProcessor.for_config(model.config)


def _settings(folder: str, hub_options: dict[str, Any]) -> dict[str, Any]:
    if Path(folder).exists() and not Path(folder, "config.json").is_file():
        raise InputError("it is no checkpoint folder: it has no config.json")
    unknown = f"it is not a folder, a Hub model that can be reached, or one of {', '.join(checkpoint_names())}"
    if not Path(folder).exists() and folder.count("/") != 1:
        raise InputError(unknown)
    try:
        return PreTrainedConfig.get_config_dict(folder, **hub_options)[0]
    except (OSError, ValueError) as error:
        raise InputError("its config.json is not JSON" if Path(folder).exists() else unknown) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Loading takes a moment and its faults become one line, so it needs no bar and no report."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
