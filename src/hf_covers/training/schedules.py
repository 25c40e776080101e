"""The optimisers, and what changes from step to step."""

import math

import torch
from torch import nn
from transformers.optimization import Adafactor

from .muon import Muon
from .recipe import Recipe


def optimizers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Adam or Adafactor for everything, or Muon for the blocks' matrices and Adam for the rest."""
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    if recipe.optimizer == "adam":
        return [torch.optim.AdamW(trained.values(), weight_decay=recipe.weight_decay, fused=True)]
    if recipe.optimizer == "adafactor":  # at a set rate, as T5 is fine-tuned
        settings = {"scale_parameter": False, "relative_step": False, "weight_decay": recipe.weight_decay}
        return [Adafactor(list(trained.values()), recipe.learning_rate, **settings)]
    matrices = [
        trained.pop(name)
        for name in list(trained)
        if "block" in name and "bias" not in name and trained[name].ndim >= 2
    ]
    return [
        Muon(matrices, recipe.weight_decay),
        torch.optim.AdamW(trained.values(), betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True),
    ]


def learning_rate(step: int, last_step: int, recipe: Recipe) -> float:
    """A linear warm-up, then a cosine down to the least rate. Steps count from 1."""
    if step <= recipe.warmup_steps:
        return recipe.learning_rate * step / recipe.warmup_steps
    length = recipe.decay_steps or last_step - recipe.warmup_steps
    share = (1 + math.cos(math.pi * min((step - recipe.warmup_steps) / length, 1))) / 2
    return recipe.min_learning_rate + share * (recipe.learning_rate - recipe.min_learning_rate)


def kl_weight(step: int, recipe: Recipe) -> float:
    """Zero at first, then a ramp from zero to the greatest weight in every cycle."""
    if step <= recipe.no_kl_steps:
        return 0.0
    return recipe.max_kl_weight * ((step - recipe.no_kl_steps - 1) % recipe.kl_cycle_steps + 1) / recipe.kl_cycle_steps
