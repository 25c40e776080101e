"""Open a checkpoint by bundled name, folder or Hub id. No code from a checkpoint is ever run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, PreTrainedConfig
from transformers.utils import logging

from ..checkpoints import cover_model_names, locate
from ..errors import InputError, blaming
from ..hub import reaching
from .arranger import MODEL_TYPES, ArrangerProcessor
from .listener import ListenerConfig
from .song2cover import Song2CoverConfig, Song2CoverModel, Song2CoverProcessor

COVER_TYPES = (*MODEL_TYPES, Song2CoverConfig.model_type)
ALL_TYPES = (*COVER_TYPES, ListenerConfig.model_type)


def load_model(name: str, types: tuple[str, ...] = COVER_TYPES, **hub_options: Any) -> Any:
    """In float32. `hub_options` are those of `from_pretrained`, such as `revision` and `token`."""
    folder = locate(name)
    with blaming(name), quietly():
        model_type = _settings(folder, hub_options).get("model_type")
        if model_type not in types:
            job = "makes covers" if set(COVER_TYPES) & set(types) else "listens"
            raise InputError(f"it is a {model_type or 'nameless'} model, not one that {job}")
        loader = Song2CoverModel if model_type == Song2CoverConfig.model_type else AutoModel
        try:
            model, report = loader.from_pretrained(
                folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **hub_options
            )
        except (SafetensorError, RuntimeError) as error:
            raise InputError("its weights are damaged, or do not fit its config.json") from error
        except OSError as error:
            raise InputError("it has no model.safetensors") from error
        if report["missing_keys"]:
            raise InputError(f"its weights lack {min(report['missing_keys'])}")
        if isinstance(model, Song2CoverModel):
            model.style_id(None)
    return model


def processor_for(model: Any, **hub_options: Any) -> Any:
    if not isinstance(model, Song2CoverModel):
        return ArrangerProcessor.for_config(model.config)
    config = model.config
    if not model.name_or_path:  # made in memory
        return Song2CoverProcessor(feature_size=config.d_model, instrument=config.instrument)
    with blaming(model.name_or_path):
        try:
            processor = Song2CoverProcessor.from_pretrained(model.name_or_path, **hub_options)
        except OSError as error:
            raise InputError("it has no preprocessor_config.json that can be read") from error
        if processor.feature_size != config.d_model:
            raise InputError("the feature_size in its preprocessor_config.json is not the model's d_model")
    processor.instrument = config.instrument
    return processor


def _settings(folder: str, hub_options: dict[str, Any]) -> dict[str, Any]:
    if Path(folder).exists() and not Path(folder, "config.json").is_file():
        raise InputError("it is no checkpoint folder: it has no config.json")
    unknown = f"it is not a folder, a Hub id, or one of {', '.join(cover_model_names())}"
    if not Path(folder).exists() and folder.count("/") != 1:
        raise InputError(unknown)
    try:
        with reaching("model"):
            return PreTrainedConfig.get_config_dict(folder, **hub_options)[0]
    except OSError as error:
        raise InputError("its config.json is not JSON") from error


@contextmanager
def quietly() -> Iterator[None]:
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
