"""A song in, a cover out, as a transformers Pipeline."""

from dataclasses import replace
from typing import Any

import torch
from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .errors import InputError, blaming
from .listening import lead_sheet
from .listening.performance import performance
from .listening.sources import Source
from .models.loading import load_model, processor_for
from .music import Arrangement, Cover, LeadSheet
from .playing import play_piano
from .playing.voicing import in_piano_register

TASK = "song-cover"
DEFAULT_MODEL, REFERENCE_MODEL = "arranger-decoder", "arranger-vae"
INSTRUMENTS = ("piano",)
MAX_TRANSPOSE = 24
_TIMING_OPTIONS = ("metre", "tempo", "first_downbeat", "beats")
_SAMPLING_OPTIONS = ("seed", "temperature", "top_p")
_OTHER_OPTIONS = ("instrument", "style", "like", "transpose", "progress")


class CoverPipeline(Pipeline):
    """Call it with a song, or a list of songs, for a `Cover` of each.

    A song is a `LeadSheet`, or anything that `hf_covers.lead_sheet` takes.

    Args:
        instrument: "piano".
        style: One of the model's styles; by default its first.
        like: A piano performance, as MIDI or a recording, whose style to take.
        transpose: Semitones to move the cover by.
        seed: The same seed gives the same cover. Without one, each call is a new take.
        temperature, top_p: Override the model's generation config.
        metre, tempo, first_downbeat, beats: Corrections, as for `hf_covers.lead_sheet`.
        progress: Show progress bars.
    """

    _load_processor = _load_tokenizer = _load_feature_extractor = False
    _load_image_processor = _load_video_processor = False

    def __init__(self, model: Any, *, model_was_chosen: bool = True, **kwargs: Any):
        self._model_was_chosen = model_was_chosen
        self._siblings: dict[str, CoverPipeline] = {}
        super().__init__(model, **{**kwargs, "processor": kwargs.get("processor") or processor_for(model)})

    def __call__(self, song: Any, **options: Any) -> Any:
        if not self._model_was_chosen and options.get("like") is not None:
            return self._sibling(REFERENCE_MODEL)(song, **options)
        if options.get("like") is not None:
            options["like"] = self.reference(options["like"])  # once, however many songs there are
        return [] if isinstance(song, list) and not song else super().__call__(song, **options)

    def reference(self, like: Source | Arrangement) -> Arrangement:
        """`like` as the performance that it holds, checked to be long enough to have a style."""
        if not self.processor.takes_reference:
            raise InputError(f"this model takes a named style; only {REFERENCE_MODEL} takes a reference")
        played = like if isinstance(like, Arrangement) else performance(like)
        with blaming(like):
            self.processor.reference_ids(played)
        return played

    def check(self, **options: Any) -> None:
        """Raise an InputError for options that no song could be covered with."""
        known = (*_OTHER_OPTIONS, *_TIMING_OPTIONS, *_SAMPLING_OPTIONS)
        for name in options.keys() - set(known):
            raise TypeError(f"unknown option {name!r}; known: {', '.join(known)}")
        if options.get("instrument", "piano") not in INSTRUMENTS:
            raise InputError(f"unknown instrument {options['instrument']!r}; known: {', '.join(INSTRUMENTS)}")
        if abs(options.get("transpose", 0)) > MAX_TRANSPOSE:
            raise InputError(f"a cover can be transposed by at most {MAX_TRANSPOSE} semitones")
        if options.get("seed", 0) < 0:
            raise InputError("the seed must be 0 or more")
        if not (options.get("temperature", 1) > 0 and 0 < options.get("top_p", 1) <= 1):
            raise InputError("the temperature must be above 0, and top_p above 0 and at most 1")
        self.processor.known_style(options.get("style"))

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        options = {name: value for name, value in options.items() if value is not None}
        self.check(**options)
        stages = ((*_TIMING_OPTIONS, "transpose", "progress"), (*_SAMPLING_OPTIONS, "style", "like", "progress"), ())
        return tuple({name: options[name] for name in names if name in options} for names in stages)

    def preprocess(self, song: Source | LeadSheet, transpose: int = 0, progress: bool = False, **timing: Any) -> LeadSheet:
        if not isinstance(song, LeadSheet):
            song = lead_sheet(song, progress=progress, **timing)
        elif timing:
            raise InputError(f"a LeadSheet has its own grid; give {', '.join(timing)} to hf_covers.lead_sheet")
        # An edited sheet may be out of order, or run past its last bar.
        melody, chords = sorted(song.melody), sorted(song.chords, key=lambda chord: chord.start)
        if not melody and not chords:
            raise InputError("the lead sheet has no melody and no chords")
        last = max([note.start + 1e-3 for note in melody] + [chord.end for chord in chords])
        sheet = replace(song, grid=song.grid.reaching(last), melody=melody, chords=chords)
        return in_piano_register(sheet).transposed(transpose)

    def _forward(self, sheet: LeadSheet, style: str | None = None, like: Any = None, **sampling: Any) -> Arrangement:
        reference = None if like is None else self.reference(like)
        (rows,) = self.model.generate(**self.processor(sheet, style, reference), **sampling)
        return self.processor.decode(rows, sheet)

    def postprocess(self, arrangement: Arrangement) -> Cover:
        return play_piano(arrangement)

    def _sibling(self, name: str) -> "CoverPipeline":
        if name not in self._siblings:
            defaults = {**self._preprocess_params, **self._forward_params}
            self._siblings[name] = pipeline(name, device=self.device, **defaults)
        return self._siblings[name]


def pipeline(
    model: Any = None,
    *,
    device: str | int | torch.device | None = None,
    revision: str | None = None,
    token: str | None = None,
    **defaults: Any,
) -> CoverPipeline:
    """A function that makes covers.

    Args:
        model: A bundled name, a folder, a Hub id or a loaded model. Without one, each call picks the bundled
            model that its options need.
        device: Such as "cpu" or "cuda". The bundled arrangers take small steps, one after another, so the
            default is the processor.
        revision, token: For a model on the Hub.
        defaults: Options of `CoverPipeline` for every call.
    """
    chosen = model is not None or defaults.get("like") is not None
    if model is None:
        model = REFERENCE_MODEL if chosen else DEFAULT_MODEL
    if not isinstance(model, torch.nn.Module):
        model = load_model(str(model), revision=revision, token=token)
    return CoverPipeline(model, model_was_chosen=chosen, task=TASK, device=_usable(device), **defaults)


def _usable(device: str | int | torch.device | None) -> torch.device:
    try:
        found = torch.device("cpu" if device in (None, -1) else device)
        torch.zeros(1, device=found).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device {device!r} is not available here; try cpu") from error
    return found


PIPELINE_REGISTRY.register_pipeline(TASK, CoverPipeline, pt_model=AutoModel, type="audio")
