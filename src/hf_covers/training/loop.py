"""The training loop."""

import math
import time
from contextlib import nullcontext

import torch
from accelerate import Accelerator
from tqdm.auto import tqdm

from ..errors import InputError
from ..models.hardware import has_fast_bfloat16
from . import schedules
from .recipe import Recipe
from .run_folder import LOGS, RunFolder
from .summary import write_summary
from .task import Task

History = list[dict[str, float]]


class Run:
    def __init__(self, recipe: Recipe, folder: RunFolder, task: Task):
        self.recipe, self.folder, self.task = recipe, folder, task
        precision = recipe.mixed_precision
        if precision == "auto":
            precision = "bf16" if has_fast_bfloat16("cuda" if torch.cuda.is_available() else "cpu") else "no"
        trackers = [name.strip() for name in recipe.report_to.split(",") if name.strip()] or None
        self.accelerator = Accelerator(mixed_precision=precision, log_with=trackers, project_dir=folder.path / LOGS)
        batch = recipe.batch_size * recipe.gradient_accumulation_steps * self.accelerator.num_processes
        # An epoch is one passage of each song, as in both theses.
        self.last_step = recipe.max_steps or recipe.epochs * math.ceil(task.songs / batch)
        firsts = range(0, recipe.eval_examples, recipe.batch_size)
        self.validation = [task.validation(range(first, first + recipe.batch_size)) for first in firsts]
        self.trained = trained = task.harness or task.model
        self.model, *self.optimizers = self.accelerator.prepare(trained, *schedules.optimizers(trained, recipe))
        self.history: History = []
        if state := folder.saved_state():
            trained.load_state_dict(state["model"])
            for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
                optimizer.load_state_dict(saved)
            if self.accelerator.scaler and state.get("scaler"):
                self.accelerator.scaler.load_state_dict(state["scaler"])
            self.history = state["history"]

    def to_the_end(self) -> History:
        recipe, accelerator = self.recipe, self.accelerator
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            self.folder.begin()
        accelerator.init_trackers(recipe.name or "hf-covers")
        latest = self.history[-1] if self.history else {"step": 0, "seconds": 0.0}
        done, began, losses = int(latest["step"]), time.monotonic() - latest["seconds"], []
        hidden = None if accelerator.is_main_process else True
        for step in tqdm(range(done + 1, self.last_step + 1), "Training", self.last_step, initial=done, disable=hidden):
            if self._out_of_patience():
                break
            losses.append(self._step(step))
            if step % recipe.eval_steps == 0 or step == self.last_step:
                record = {"loss": sum(losses) / len(losses), "validation_loss": self._validation_loss()}
                accelerator.log(record, step)
                self._record({"step": step, **record, "seconds": round(time.monotonic() - began, 1)})
                losses = []
        if accelerator.is_main_process:
            device = "a GPU" if accelerator.device.type != "cpu" else f"{torch.get_num_threads()} CPU threads"
            write_summary(recipe, self.history, self.task.model, f"{accelerator.num_processes} x {device}")
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.wait_for_everyone()
        return self.history

    def _step(self, step: int) -> float:
        recipe, accelerator = self.recipe, self.accelerator
        self.model.train()
        torch.manual_seed(hash((recipe.seed, step, accelerator.process_index)))  # the same after a resume
        options = (
            {"kl_weight": schedules.kl_weight(step, recipe)}
            if getattr(self.task.processor, "takes_reference", False)
            else {}
        )
        parts, size = recipe.gradient_accumulation_steps, recipe.batch_size
        first = ((step - 1) * accelerator.num_processes + accelerator.process_index) * parts * size
        batches = [self.task.training(range(first + i * size, first + (i + 1) * size)) for i in range(parts)]
        # Weighing each part by its tokens gives the loss of one large batch.
        tokens = torch.stack([(batch["labels"] >= 0).sum() for batch in batches]).to(accelerator.device)
        weights = tokens / accelerator.reduce(tokens.sum().float(), "mean")
        total = torch.zeros((), device=accelerator.device)
        for index, batch in enumerate(batches):
            with accelerator.no_sync(self.model) if index < parts - 1 else nullcontext():
                output = self.model(**batch.to(accelerator.device), **options)
                accelerator.backward(output["loss"] * weights[index])
            total += output.get("token_loss", output["loss"]).detach() * weights[index]
        loss = accelerator.reduce(total, "mean").item()
        if not math.isfinite(loss):
            raise InputError(f"the loss is {loss} at step {step}; try a lower learning_rate")
        if recipe.max_grad_norm:
            accelerator.clip_grad_norm_(self.model.parameters(), recipe.max_grad_norm)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = schedules.learning_rate(step, self.last_step, recipe)
            optimizer.step()
            optimizer.zero_grad()
        return loss

    @torch.no_grad()
    def _validation_loss(self) -> float:
        self.model.eval()
        tokens = [int((batch["labels"] >= 0).sum()) for batch in self.validation]
        outputs = (self.model(**batch.to(self.accelerator.device)) for batch in self.validation)
        losses = [output.get("token_loss", output["loss"]).item() for output in outputs]
        return sum(loss * count for loss, count in zip(losses, tokens, strict=True)) / sum(tokens)

    def _out_of_patience(self) -> bool:
        losses = [record["validation_loss"] for record in self.history]
        return bool(self.recipe.patience and losses and len(losses) - losses.index(min(losses)) > self.recipe.patience)

    def _record(self, record: dict[str, float]) -> None:
        if not math.isfinite(record["validation_loss"]):
            raise InputError(f"the validation loss is not finite at step {record['step']}; try a lower learning_rate")
        best = all(record["validation_loss"] < earlier["validation_loss"] for earlier in self.history)
        self.history.append(record)
        if not self.accelerator.is_main_process:
            return
        tqdm.write("step {step}: loss {loss:.4f}, validation {validation_loss:.4f}, {seconds:.0f} s".format(**record))
        if best:
            self.folder.save_checkpoint(self.task.model, self.task.processor)
        optimizers, scaler = [optimizer.state_dict() for optimizer in self.optimizers], self.accelerator.scaler
        state = {"model": self.trained.state_dict(), "optimizers": optimizers, "history": self.history}
        self.folder.save_state({**state, "scaler": scaler and scaler.state_dict()})
