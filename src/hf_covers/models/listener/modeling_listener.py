"""The listener: frames of sound in, the odds of beats, chords and melody out."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .configuration_listener import IGNORED, ON_TIME, Label, ListenerConfig
from .networks import Circular, Harmony, Melody, Rhythm

_PULSE_WEIGHT, _DIVISION_WEIGHT, _BASS_WEIGHT, _ONSET_WEIGHT = 4.0, 0.3, 0.5, 2.0


@dataclass
class ListenerOutput(ModelOutput):
    """Logits, each [batch, frames] or [batch, frames, classes]. `configuration_listener.py` has the classes.

    At 50 frames a second: `pulse`, `eighth`, `downbeat` (that a pulse here would start a bar) and `division`.
    At 12.5: `chord` and `bass`. At 25: `sung`, `onset` and `pitch` (if something is sung).
    """

    loss: Tensor | None = None
    chord: Tensor | None = None
    bass: Tensor | None = None
    pulse: Tensor | None = None
    eighth: Tensor | None = None
    downbeat: Tensor | None = None
    division: Tensor | None = None
    pitch: Tensor | None = None
    sung: Tensor | None = None
    onset: Tensor | None = None


class ListenerModel(PreTrainedModel):
    config: ListenerConfig
    main_input_name = "pitches"

    def __init__(self, config: ListenerConfig):
        super().__init__(config)
        self.harmony, self.rhythm, self.melody = Harmony(config), Rhythm(config), Melody(config)
        self.post_init()

    def forward(
        self, pitches: Tensor, bands: Tensor | None = None, melody: bool = True, labels: Tensor | None = None
    ) -> ListenerOutput:
        """The inputs are `ListenerProcessor`'s. Rhythm needs `bands`. `melody` takes most of the time.

        `labels` are [batch, frames at 50 a second, `Label`], with -100 for whatever is not known.
        """
        heard = dict(zip(("chord", "bass"), self.harmony(pitches.to(self.dtype)), strict=True))
        if bands is not None:
            rhythm = self.rhythm(bands.to(self.dtype), pitches.to(self.dtype), *(x.detach() for x in heard.values()))
            heard |= {"pulse": rhythm[..., 0], "eighth": rhythm[..., 1], "downbeat": rhythm[..., 2]}
            heard["division"] = rhythm[..., 3:]
        if melody:
            heard["pitch"], voice = self.melody(pitches.to(self.dtype))
            heard |= {"sung": voice[..., 0], "onset": voice[..., 1]}
        losses = [] if labels is None else [_loss(Label[name.upper()], each, labels) for name, each in heard.items()]
        return ListenerOutput(torch.stack(losses).sum() if losses else None, **heard)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.zeros_(module.weight)
        elif isinstance(module, nn.Linear | nn.Conv2d | Circular):
            assert module.bias is not None
            init.normal_(module.weight, std=0.6 * module.weight[0].numel() ** -0.5)
            init.zeros_(module.bias)


def _loss(label: Label, logits: Tensor, labels: Tensor) -> Tensor:
    stride = labels.shape[1] // logits.shape[1]
    wanted = labels[:, stride // 4 :: stride, label]  # a frame of harmony is the mean of two of `pitches`
    known = wanted != IGNORED
    logits, wanted = logits[known].float(), wanted[known]
    if logits.ndim == 2:
        total = functional.cross_entropy(logits, wanted, reduction="sum")
    else:
        odds = wanted / (ON_TIME if label in (Label.PULSE, Label.EIGHTH, Label.ONSET) else 1)
        total = functional.binary_cross_entropy_with_logits(logits, odds, reduction="sum")
    weights = {
        **{Label.PULSE: _PULSE_WEIGHT, Label.DIVISION: _DIVISION_WEIGHT},
        **{Label.BASS: _BASS_WEIGHT, Label.ONSET: _ONSET_WEIGHT},
    }
    return weights.get(label, 1.0) * total / max(len(wanted), 1)
