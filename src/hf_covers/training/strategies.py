"""The model that a run starts from, and which of its weights are trained."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import fields
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import CONFIG_MAPPING, AutoModel, GenerationConfig

from ..errors import InputError
from ..models.arranger import MODEL_TYPES, ArrangerConfig, ArrangerModel, ArrangerVaeConfig
from ..models.loading import load_model
from .recipe import Recipe, check_names

LORA_LAYERS = ["project", "merge", "query", "key_value", "expand", "contract"]


def starting_model(recipe: Recipe, styles: Sequence[str]) -> Any:
    """A model with a token for each of `styles`, and with only the strategy's weights left trainable."""
    base = load_model(recipe.model) if recipe.model else None
    if base is not None and not isinstance(base, ArrangerModel):
        raise InputError(f"{recipe.model} is a {base.config.model_type} model, but this recipe trains an arranger")
    model = AutoModel.from_config(_config(recipe, base, styles))
    inherited = base.generation_config.to_diff_dict() if base else {}
    model.generation_config = GenerationConfig(**{**inherited, "do_sample": True, **recipe.generation})
    if recipe.strategy == "scratch":
        return model
    assert base is not None
    _inherit_weights(model, base)
    if recipe.strategy == "partial":
        model.requires_grad_(False)
        for module in (*model.decoder.blocks[-recipe.trained_blocks :], model.decoder.norm, model.head):
            module.requires_grad_(True)
        model.decoder.tokens.requires_grad_(model.config.styles != base.config.styles)
    if recipe.strategy == "lora":
        rows = list(model.vocabulary.style.values())
        adapter = LoraConfig(
            r=recipe.lora_rank,
            lora_alpha=2 * recipe.lora_rank,
            target_modules=LORA_LAYERS,
            trainable_token_indices={"decoder.tokens": rows} if rows else None,
        )
        return get_peft_model(model, adapter)
    return model


def merged(model: Any) -> ArrangerModel:
    """`model` as a plain checkpoint: with LoRA, a copy that has the adapter folded in."""
    return deepcopy(model).merge_and_unload() if isinstance(model, PeftModel) else model


def _config(recipe: Recipe, base: ArrangerModel | None, styles: Sequence[str]) -> ArrangerConfig:
    model_type = recipe.model_type or (base.config.model_type if base else "")
    check_names([model_type], MODEL_TYPES, "model_type")
    config_class = CONFIG_MAPPING[model_type]
    names = [each.name for each in fields(config_class) if each.name != "architectures"]
    check_names(recipe.config, names, "config field")
    # A base model's shape wins over the recipe's, so that any recipe runs on any --model.
    inherited = {name: getattr(base.config, name) for name in names if base and hasattr(base.config, name)}
    shape = {name: value for name, value in inherited.items() if name.endswith(("_size", "_layers", "_heads"))}
    settings = {**inherited, **recipe.config, **shape}
    if base and recipe.strategy != "scratch":
        settings["vocabulary"] = base.config.vocabulary
    # The data's styles come first, so that the default style is one that was just learned.
    listed = [style for style in settings.get("styles", []) if style in styles]
    kept = base.config.styles if base and recipe.strategy != "scratch" else []
    settings["styles"] = [] if config_class is ArrangerVaeConfig else list(dict.fromkeys([*listed, *styles, *kept]))
    return config_class(**settings)


@torch.no_grad()
def _inherit_weights(model: ArrangerModel, base: ArrangerModel) -> None:
    """Copy what the two share. A new style starts as the base's default; a new branch starts silent."""
    weights, old = model.state_dict(), base.state_dict()
    for name, weight in weights.items():
        source = old.get(name)
        if name.endswith("tokens.weight"):
            source = old.get(name, old["decoder.tokens.weight"])
            shared = model.vocabulary.size - len(model.vocabulary.style)
            weight[:shared] = source[:shared]
            for style, token in model.vocabulary.style.items():
                if base.config.styles:
                    weight[token] = source[base.vocabulary.style.get(style, shared)]
        elif source is not None:
            weight.copy_(source)
        elif name.endswith(("cross_attention.merge.weight", "from_latent.weight")):
            weight.zero_()
