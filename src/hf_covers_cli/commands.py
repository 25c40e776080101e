"""What each command does. Each returns its exit status."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from transformers import AutoConfig

import hf_covers
from hf_covers import Cover, InputError, LeadSheet
from hf_covers.listening.timing import Timing
from hf_covers.pipelines import REFERENCE_MODEL

from .outputs import plan_outputs
from .printing import complain, printable


def cover(arguments: Namespace) -> int:
    jobs, timing = _jobs(arguments, arguments.like), _timing(arguments)
    options = {name: getattr(arguments, name) for name in ("instrument", "style", "transpose", "seed")}
    model = arguments.model or (REFERENCE_MODEL if arguments.like else None)
    make_cover = hf_covers.pipeline(model, device=arguments.device, **options)
    like = arguments.like and make_cover.reference(arguments.like)
    return _write_each(jobs, partial(make_cover, like=like, **timing))


def leadsheet(arguments: Namespace) -> int:
    return _write_each(_jobs(arguments), partial(hf_covers.lead_sheet, **_timing(arguments)))


def models(arguments: Namespace) -> int:
    for name in hf_covers.checkpoint_names():
        config = AutoConfig.from_pretrained(hf_covers.checkpoint_path(name))
        styles = f"styles: {', '.join(config.styles)}" if config.styles else "takes its style from --like"
        print(f"{name:<18} {config.instrument:<7} {styles}")
    return 0


def _jobs(arguments: Namespace, reference: str | None = None) -> list[tuple[Path, list[Path]]]:
    inputs = [Path(name) for name in arguments.inputs]
    also_read = [Path(name) for name in (arguments.beats, reference) if name]
    return list(zip(inputs, plan_outputs(inputs, arguments.outputs, also_read), strict=True))


def _timing(arguments: Namespace) -> dict[str, Any]:
    """The timing options, checked and read once."""
    return vars(Timing.of(arguments.metre, arguments.tempo, arguments.first_downbeat, arguments.beats))


def _write_each(jobs: list[tuple[Path, list[Path]]], make: Callable[..., Cover | LeadSheet]) -> int:
    status = 0
    for song, outputs in jobs:
        try:
            music = make(song, progress=sys.stderr.isatty())
            for output in outputs:
                music.save(output)
        except InputError as error:
            complain(error)
            status = 1
        else:
            sheet = music.sheet if isinstance(music, Cover) else music
            summary = f"{sheet.key}, {sheet.grid.metre}, {sheet.grid.bpm:.0f} BPM, {len(sheet.grid.metres)} bars"
            print(printable(f"{', '.join(map(str, outputs))}: {summary}"), flush=True)
    return status
