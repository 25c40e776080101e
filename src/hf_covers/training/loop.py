"""The training loop."""

import math
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from tqdm.auto import tqdm

from ..data.corpus import read_corpus
from ..data.passages import Augmentation, Passages
from ..errors import InputError
from ..models.hardware import has_fast_bfloat16
from ..music import Arrangement
from . import schedules
from .recipe import Recipe
from .run_folder import RunFolder
from .strategies import starting_model


def train(recipe: Recipe, corpus: dict[str, list[Arrangement]] | None = None) -> list[dict[str, float]]:
    """Run or resume `recipe`, and return its history. `corpus` saves reading the dataset again."""
    folder = RunFolder(recipe)
    corpus = corpus or read_corpus(Path(recipe.dataset))
    return Run(recipe, folder, corpus).to_the_end()


class Run:
    def __init__(self, recipe: Recipe, folder: RunFolder, corpus: dict[str, list[Arrangement]]):
        self.recipe, self.folder = recipe, folder
        precision = recipe.mixed_precision
        if precision == "auto":
            precision = "bf16" if has_fast_bfloat16("cuda" if torch.cuda.is_available() else "cpu") else "no"
        self.accelerator = Accelerator(mixed_precision=precision)
        set_seed(recipe.seed)
        model = starting_model(recipe, sorted({song.style for song in corpus["train"] if song.style}))
        augmentation = Augmentation(**recipe.augmentation)
        self.passages = Passages(corpus["train"], model.config, augmentation, recipe.seed)
        held_out = Passages(corpus["validation"], model.config, augmentation, seed=0)
        firsts = range(0, recipe.eval_examples, recipe.batch_size)
        self.validation = [held_out.batch(range(first, first + recipe.batch_size)) for first in firsts]
        self.bare_model = model
        self.model, *self.optimizers = self.accelerator.prepare(model, *schedules.optimizers(model, recipe))
        self.history: list[dict[str, float]] = []
        if state := folder.saved_state():
            model.load_state_dict(state["model"])
            for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
                optimizer.load_state_dict(saved)
            self.history = state["history"]

    def to_the_end(self) -> list[dict[str, float]]:
        recipe, accelerator = self.recipe, self.accelerator
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            self.folder.begin()
        latest = self.history[-1] if self.history else {"step": 0, "seconds": 0.0}
        done, began, losses = int(latest["step"]), time.monotonic() - latest["seconds"], []
        steps = range(done + 1, recipe.max_steps + 1)
        hidden = None if accelerator.is_main_process else True
        for step in tqdm(steps, "Training", recipe.max_steps, initial=done, disable=hidden):
            losses.append(self._step(step))
            if step % recipe.eval_steps == 0 or step == recipe.max_steps:
                record = {"loss": sum(losses) / len(losses), "validation_loss": self._validation_loss()}
                self._record({"step": step, **record, "seconds": round(time.monotonic() - began, 1)})
                losses = []
        accelerator.wait_for_everyone()
        return self.history

    def _step(self, step: int) -> float:
        recipe, accelerator = self.recipe, self.accelerator
        self.model.train()
        torch.manual_seed(hash((recipe.seed, step, accelerator.process_index)))  # the same after a resume
        options = {"kl_weight": schedules.kl_weight(step, recipe)} if self.passages.processor.takes_reference else {}
        parts, size = recipe.gradient_accumulation_steps, recipe.batch_size
        first = ((step - 1) * accelerator.num_processes + accelerator.process_index) * parts * size
        batches = [self.passages.batch(range(first + i * size, first + (i + 1) * size)) for i in range(parts)]
        # Weighing each part by its tokens gives the loss of one large batch.
        tokens = torch.stack([(batch["labels"] >= 0).sum() for batch in batches]).to(accelerator.device)
        weights = tokens / accelerator.reduce(tokens.sum().float(), "mean")
        total = torch.zeros((), device=accelerator.device)
        for index, batch in enumerate(batches):
            with accelerator.no_sync(self.model) if index < parts - 1 else nullcontext():
                output = self.model(**batch.to(accelerator.device), **options)
                accelerator.backward(output.loss * weights[index])
            total += output.token_loss.detach() * weights[index]
        loss = accelerator.reduce(total, "mean").item()
        if not math.isfinite(loss):
            raise InputError(f"the loss is {loss} at step {step}; try a lower learning_rate")
        accelerator.clip_grad_norm_(self.model.parameters(), recipe.max_grad_norm)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = schedules.learning_rate(step, recipe)
            optimizer.step()
            optimizer.zero_grad()
        return loss

    @torch.no_grad()
    def _validation_loss(self) -> float:
        self.model.eval()
        tokens = [int((batch["labels"] >= 0).sum()) for batch in self.validation]
        losses = [self.model(**batch.to(self.accelerator.device)).token_loss.item() for batch in self.validation]
        return sum(loss * count for loss, count in zip(losses, tokens, strict=True)) / sum(tokens)

    def _record(self, record: dict[str, Any]) -> None:
        best = all(record["validation_loss"] < earlier["validation_loss"] for earlier in self.history)
        self.history.append(record)
        if not self.accelerator.is_main_process:
            return
        tqdm.write("step {step}: loss {loss:.4f}, validation {validation_loss:.4f}, {seconds:.0f} s".format(**record))
        if best:
            self.folder.save_checkpoint(self.bare_model)
        optimizers = [optimizer.state_dict() for optimizer in self.optimizers]
        self.folder.save_state(
            {"model": self.bare_model.state_dict(), "optimizers": optimizers, "history": self.history}
        )
