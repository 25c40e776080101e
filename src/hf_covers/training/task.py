"""What the training loop needs to know of a model family."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from peft import LoraConfig, get_peft_model
from torch import nn
from transformers import BatchFeature

from .recipe import Recipe, check_names

Batches = Callable[[range], BatchFeature]  # example numbers to a model's inputs


@dataclass
class Task:
    """`model` has only the strategy's weights left trainable. `songs` are those that it trains on.

    A `harness` holds the model and is trained in its place.
    """

    model: Any
    processor: Any
    training: Batches
    validation: Batches
    songs: int
    harness: nn.Module | None = None


def section(kind: Any, settings: dict[str, Any], what: str) -> Any:
    check_names(settings, [each.name for each in fields(kind)], what)
    return kind(**settings)


def only_training(model: nn.Module, modules: Sequence[nn.Module]) -> nn.Module:
    model.requires_grad_(False)
    for module in modules:
        module.requires_grad_(True)
    return model


def with_lora(model: Any, recipe: Recipe, layers: list[str], embedding: str, rows: list[int]) -> Any:
    """The styles' own `rows` of `embedding` train too."""
    tokens = {embedding: rows} if rows else None
    rank = recipe.lora_rank
    return get_peft_model(
        model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers, trainable_token_indices=tokens)
    )
