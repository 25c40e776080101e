"""What a run ends with: a plot of its losses, and a model card."""

from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from matplotlib.figure import Figure

from ..formats.atomic import replacing
from ..formats.text import markdown_table, markdown_text
from .recipe import Recipe

CARD, PLOT = "README.md", "loss.png"


def write_summary(recipe: Recipe, history: list[dict[str, float]], model: Any, hardware: str) -> None:
    folder = Path(recipe.output_dir)
    figure = Figure((7, 4), 100, layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Step", "ylabel": "Nats a token"})
    for name, label in (("loss", "Training"), ("validation_loss", "Validation")):
        axes.plot([record["step"] for record in history], [record[name] for record in history], ".-", label=label)
    axes.legend()
    with replacing(folder / PLOT) as file:
        figure.savefig(file)

    best = min(history, key=lambda record: record["validation_loss"])
    dataset, name = _public(recipe.dataset), recipe.name or folder.resolve().name
    steps, seconds = history[-1]["step"], history[-1]["seconds"]
    facts = {
        **({"Instrument": model.config.instrument} if hasattr(model.config, "instrument") else {}),
        "Data": " and ".join(_public(each) for each in (recipe.dataset, recipe.extra_dataset) if each),
        "Started from": _public(recipe.model) if recipe.strategy != "scratch" else "random weights",
        "Strategy": f"{recipe.strategy}, with {recipe.optimizer} at {recipe.learning_rate:g}",
        "Compute": f"{steps:.0f} steps of {recipe.batch_size} examples in {seconds / 60:.0f} minutes, on {hardware}",
        "Best validation loss": f"{best['validation_loss']:.4f} nats a token, at step {best['step']:.0f}",
    }
    results = f"## This checkpoint\n\n{markdown_table(['', ''], facts.items())}\n\n![The losses]({PLOT})\n"
    card = ModelCard.load(recipe.card) if recipe.card else ModelCard(f"---\n{{}}\n---\n# {markdown_text(name)}\n")
    score = EvalResult(
        "audio-to-audio", dataset, dataset, "loss", round(best["validation_loss"], 4), dataset_split="validation"
    )
    stated = {"library_name": "transformers", "tags": ["music", "hf-covers"], **card.data.to_dict()}
    stated.pop("model-index", None)
    data = ModelCardData(**{**stated, "model_name": name}, eval_results=[score])
    # A card of the repository's has a section that stands in for these results.
    text = card.text.partition("## This checkpoint")[0].strip()
    with replacing(folder / CARD) as file:
        ModelCard(f"---\n{data.to_yaml()}\n---\n\n{text}\n\n{results}").save(file)


def _public(name: str) -> str:
    """A folder's own name, since a card is published and its path is nobody's business."""
    return Path(name).resolve().name if Path(name).exists() else name
