"""A recipe: a YAML file of settings, any of which the command line can override."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError, blaming
from ..formats.text import read_text

CHOICES = {
    "strategy": ("scratch", "partial", "full", "lora"),
    "optimizer": ("adam", "adafactor", "muon"),
    "mixed_precision": ("auto", "no", "bf16", "fp16"),
}
SECTIONS = ("config", "processor", "generation", "augmentation")


@dataclass
class Recipe:
    """`docs/training.md` explains each field."""

    name: str = ""
    card: str = ""
    dataset: str = ""
    extra_dataset: str = ""
    output_dir: str = ""
    model_type: str = ""
    model: str = ""
    strategy: str = "scratch"
    config: dict[str, Any] = field(default_factory=dict)
    processor: dict[str, Any] = field(default_factory=dict)
    generation: dict[str, Any] = field(default_factory=dict)
    augmentation: dict[str, Any] = field(default_factory=dict)
    trained_blocks: int = 2
    lora_rank: int = 8

    stages: list["Recipe"] = field(default_factory=list)
    folds: int = 0
    fold: int = -1

    max_steps: int = 0
    epochs: int = 1
    patience: int = 0
    batch_size: int = 8
    gradient_accumulation_steps: int = 1
    optimizer: str = "adam"
    learning_rate: float = 1e-4
    min_learning_rate: float = 5e-6
    warmup_steps: int = 200
    decay_steps: int = 0
    weight_decay: float = 0.0
    max_grad_norm: float = 0.5
    no_kl_steps: int = 5000
    kl_cycle_steps: int = 5000
    max_kl_weight: float = 1.0

    mixed_precision: str = "auto"
    seed: int = 3407
    eval_steps: int = 250
    eval_examples: int = 128
    report_to: str = ""
    half_precision_weights: bool = False


def read_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """`overrides` are command-line words: `--max_steps 10`, `--seed=1`, `--config.use_chords false`.

    They hold for every stage, unless they name one, counted from 1: `--stages.2.dataset FOLDER`.
    """
    with blaming(path):
        text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path}: a recipe is a list of `field: value` lines")
    words = [part for word in overrides for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if len(words) % 2 or not all(word.startswith("--") for word in words[::2]):
        raise InputError("after the recipe, give pairs of --field VALUE")
    given = [(option[2:].replace("-", "_"), value) for option, value in zip(words[::2], words[1::2], strict=True)]
    stages = settings.pop("stages", None) or [{}]
    if not isinstance(stages, list) or not all(isinstance(stage, dict) for stage in stages):
        raise InputError(f"{path}: stages must be a list, each with its own `field: value` lines")
    if settings.get("card"):
        settings["card"] = str(path.parent / settings["card"])
    recipes = []
    for number, stage in enumerate(stages, 1):
        own = [(name.removeprefix(f"stages.{number}."), value) for name, value in sorted(given, key=_names_a_stage)]
        others = [f"stages.{other}." for other in range(1, len(stages) + 1)]
        own = [each for each in own if not each[0].startswith(tuple(others))]
        recipes.append(_recipe({**settings, **stage}, own, follows_a_stage=number > 1))
    if not recipes[0].model and (recipes[0].strategy != "scratch" or not recipes[0].model_type):
        raise InputError("give --model to start from, or a model_type to train from scratch")
    return replace(recipes[-1], stages=recipes) if len(recipes) > 1 else recipes[0]


def _names_a_stage(override: tuple[str, str]) -> bool:
    return override[0].startswith("stages.")


def _recipe(settings: dict[str, Any], overrides: list[tuple[str, str]], follows_a_stage: bool) -> Recipe:
    for option, text in overrides:
        section, dot, name = option.partition(".")
        if dot and section in SECTIONS:
            settings[section] = {**(settings.get(section) or {}), name: yaml.safe_load(text)}
        else:
            settings[option] = text
    if "epochs" in dict(overrides) and "max_steps" not in dict(overrides):
        settings["max_steps"] = 0
    if not settings.get("strategy") and (settings.get("model") or follows_a_stage):
        settings["strategy"] = "full"
    types = {each.name: each.type for each in fields(Recipe) if each.name != "stages"}
    check_names(settings, types, "recipe field")
    recipe = Recipe(**{name: _typed(name, value, types[name]) for name, value in settings.items() if value is not None})
    _check_values(recipe)
    return recipe


def check_names(given: Iterable[str], known: Iterable[str], what: str) -> None:
    known = list(known)
    for name in given:
        if name not in known:
            close = get_close_matches(str(name), known, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"known: {', '.join(known)}"
            raise InputError(f"unknown {what} {name!r}; {hint}")


def _typed(name: str, value: Any, kind: Any) -> Any:
    if kind is str:
        value = value.lower() if name in CHOICES and isinstance(value, str) else value
        return "no" if value is False else str(value)  # YAML reads a bare `no` as false
    try:
        value = yaml.safe_load(value) if isinstance(value, str) else value
        if name in SECTIONS:
            return {key: _number_or_text(each) for key, each in dict(value).items()}
        # YAML reads `1e-4` as text.
        if kind is float or (kind is int and float(value).is_integer()) or isinstance(value, kind):
            return kind(float(value))
    except (TypeError, ValueError, yaml.YAMLError):
        pass
    wanted = {int: "a whole number", float: "a number", bool: "true or false"}.get(kind, "a mapping")
    raise InputError(f"{name} must be {wanted}, not {value!r}")


def _number_or_text(value: Any) -> Any:
    if not isinstance(value, str) or not re.fullmatch(r"-?[\d.]+(e-?\d+)?|true|false", value):
        return value
    return float(value) if "e" in value and value[-1].isdigit() else yaml.safe_load(value)


def _check_values(recipe: Recipe) -> None:
    for name, choices in CHOICES.items():
        check_names([getattr(recipe, name)], choices, name)
    for name in ("dataset", "output_dir"):
        if not getattr(recipe, name):
            raise InputError(f"give --{name}")
    for name in (
        "epochs",
        "trained_blocks",
        "lora_rank",
        "batch_size",
        "gradient_accumulation_steps",
        "eval_steps",
        "eval_examples",
        "learning_rate",
    ):
        if getattr(recipe, name) <= 0:
            raise InputError(f"{name} must be above 0")
    if recipe.max_steps < 0 or recipe.folds < 0 or recipe.folds == 1 or recipe.fold >= max(recipe.folds, 0):
        raise InputError("max_steps must not be negative, folds must be 0 or at least 2, and fold must be under folds")
    check_names(filter(None, map(str.strip, recipe.report_to.split(","))), ("tensorboard", "wandb"), "tracker")
    if recipe.card and not Path(recipe.card).is_file():
        raise InputError(f"{recipe.card}: no such card; give --card '' for a plain one")
