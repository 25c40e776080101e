"""A run's output folder: the best checkpoint at the top, and the latest state for resuming."""

import json
import os
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from peft import PeftModel

from ..errors import InputError
from ..formats.atomic import replacing
from .recipe import Recipe

STATE, HISTORY, RECIPE, ADAPTER = "training_state.pt", "history.json", "recipe.json", "adapter"
FOLDS, LOGS = "folds.json", "logs"
_FREE_TO_CHANGE = ("max_steps", "epochs", "eval_steps", "patience", "report_to", "output_dir", "card")


class RunFolder:
    def __init__(self, recipe: Recipe):
        self.recipe, self.path = recipe, Path(recipe.output_dir)

    def check_it_is_ours(self) -> None:
        """Refuses a folder that holds anything but an earlier part of this same run."""
        recipe = self.recipe
        if (self.path / RECIPE).exists():
            earlier = json.loads((self.path / RECIPE).read_text())
            changed = [k for k, v in asdict(recipe).items() if earlier.get(k, v) != v and k not in _FREE_TO_CHANGE]
            if changed:
                raise InputError(f"{self.path} holds a run with another {changed[0]}; choose a new --output_dir")
        elif self.path.is_file() or any(not path.name.startswith("stage-") for path in self.path.glob("*")):
            raise InputError(f"{self.path} is not empty; choose a new --output_dir")

    def begin(self) -> None:
        with replacing(self.path / RECIPE) as file:
            file.write_text(json.dumps(asdict(self.recipe), indent=2))

    def saved_state(self) -> dict[str, Any] | None:
        path = self.path / STATE
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

    def save_state(self, state: dict[str, Any]) -> None:
        with replacing(self.path / STATE) as file:
            torch.save(state, file)
        with replacing(self.path / HISTORY) as file:
            file.write_text(json.dumps(state["history"], indent=2))

    def save_checkpoint(self, model: Any, processor: Any) -> None:
        """An adapter is folded in, and also kept by itself."""
        plain = deepcopy(model).merge_and_unload() if isinstance(model, PeftModel) else model
        weights = plain.state_dict()
        if self.recipe.half_precision_weights:  # tied weights stay one tensor
            halves = {weight.data_ptr(): weight.half() for weight in weights.values()}
            weights = {name: halves[weight.data_ptr()] for name, weight in weights.items()}
        with TemporaryDirectory(dir=self.path, prefix=".saving") as folder:
            plain.save_pretrained(folder, state_dict=weights)
            processor.save_pretrained(folder)
            if isinstance(model, PeftModel):
                model.save_pretrained(Path(folder, ADAPTER), save_embedding_layers=False)
            for file in [path for path in Path(folder).rglob("*") if path.is_file()]:
                target = self.path / file.relative_to(folder)
                target.parent.mkdir(exist_ok=True)
                os.replace(file, target)
