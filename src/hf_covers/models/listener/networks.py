"""The listener's three convolutional networks.

Inside, tensors are [batch, channels, 1, frames], which convolves three times as fast as with the frames first, or
[batch, channels, frames, pitches].
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...music.chord import QUALITIES
from .configuration_listener import BANDS, BINS_A_SEMITONE, MELODY_PITCHES, SPECTRUM_PITCHES, Division, ListenerConfig

_OCTAVES = 6  # of the spectrum that chords are heard in, from its first C
_NEIGHBOURS = 6  # bands that are first looked at together
_NOVELTY_REACHES = (2, 5, 10, 20)  # frames of harmony
_HARMONICS = (-12, 0, 12, 19, 24, 28, 31)  # semitones above a note


class Block(nn.Module):
    """A residual step, with a `kernel` and a `dilation` for each of the last two axes."""

    def __init__(self, width: int, kernel: tuple[int, int], dilation: tuple[int, int], dropout: float = 0.0):
        super().__init__()
        padding = (dilation[0] * (kernel[0] // 2), dilation[1] * (kernel[1] // 2))
        self.spread = nn.Conv2d(width, width, kernel, padding=padding, dilation=dilation)
        self.dropout = nn.Dropout2d(dropout)
        self.mix = nn.Conv2d(width, width, 1)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.mix(self.dropout(self.spread(hidden).relu_()))


class Circular(nn.Module):
    """A convolution along time and around the twelve pitch classes, so that it hears all keys alike.

    Its channels are [features, 12], flattened.
    """

    def __init__(self, inputs: int, outputs: int, frames: int = 1, dilation: int = 1):
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs, 12, frames))
        self.bias = nn.Parameter(torch.empty(outputs))
        self.dilation = dilation

    def forward(self, hidden: Tensor) -> Tensor:
        weight = torch.stack([self.weight.roll(key, 2) for key in range(12)], 1).flatten(2, 3).flatten(0, 1)
        bias, padding = self.bias.repeat_interleave(12), (0, self.dilation * (weight.shape[2] // 2))
        return functional.conv2d(hidden, weight[:, :, None], bias, 1, padding, (1, self.dilation))


class Harmony(nn.Module):
    def __init__(self, config: ListenerConfig):
        super().__init__()
        width = config.harmony_width
        self.start = Circular(3 * _OCTAVES, width)
        self.blocks = nn.ModuleList(Circular(width, width, 3, dilation) for dilation in config.harmony_dilations)
        self.head = Circular(width, len(QUALITIES) + 2)

    def forward(self, pitches: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [batch, frames, classes] of the chord and of its bass."""
        hidden = self.start(_as_channels(_semitones(pitches).flatten(2)))
        for block in self.blocks:
            hidden = hidden + block(hidden.relu())
        chords, silence, bass = _as_rows(self.head(hidden.relu())).split([12 * len(QUALITIES), 12, 12], -1)
        return torch.cat([chords, silence.mean(-1, keepdim=True)], -1), bass


class Rhythm(nn.Module):
    def __init__(self, config: ListenerConfig):
        super().__init__()
        width = config.rhythm_width
        self.onsets = nn.Linear(_NEIGHBOURS * 3, 24)
        self.block_of_bands = nn.Conv2d(24, 24, 3, (1, 2), 1)
        self.block_of_registers = nn.Linear(24 * BANDS // 8, width)
        self.changes = nn.Linear(4 * len(_NOVELTY_REACHES) + 2, width)
        dilations = config.rhythm_dilations
        self.blocks = nn.Sequential(*(Block(width, (1, 5), (1, dilation), config.dropout) for dilation in dilations))
        self.head = nn.Linear(width, 3 + len(Division))

    def forward(self, bands: Tensor, pitches: Tensor, chords: Tensor, bass: Tensor) -> Tensor:
        """Logits [batch, frames, 6]: of a pulse, of an eighth, that a pulse here starts a bar, and of each division."""
        rises = torch.diff(bands, dim=1, prepend=bands[:, :1]).relu_()
        views = functional.pad(torch.stack([bands - 1.5, 4 * rises, 4 * rises.roll(-1, 1)], -1), (0, 0, 1, 1))
        hidden = self.onsets(views.unfold(2, _NEIGHBOURS, 4).flatten(3)).relu_().permute(0, 3, 1, 2)
        hidden = self.block_of_registers(self.block_of_bands(hidden).relu_().permute(0, 2, 3, 1).flatten(2))
        hidden = hidden + self.changes(_changes(pitches, chords, bass)).repeat_interleave(4, 1)
        return self.head(_as_rows(self.blocks(_as_channels(hidden))).relu())


class Melody(nn.Module):
    """Every semitone is judged by the same weights from its own harmonics, and against the best of the others."""

    def __init__(self, config: ListenerConfig):
        super().__init__()
        width, phrase = config.melody_width, config.phrase_width
        self.start = nn.Linear(len(_HARMONICS) * BINS_A_SEMITONE + 3, width)
        self.register = nn.Embedding(len(MELODY_PITCHES), width)
        self.blocks = nn.ModuleList(Block(width, (3, 3), (dilation, 1)) for dilation in config.melody_dilations)
        self.block_rivals = nn.ModuleList(nn.Linear(width, width) for _ in config.melody_dilations[1:])
        self.pitch_head = nn.Linear(width, 1)
        self.block_summary = nn.Linear(width + 16 + 2, phrase)
        self.phrase_blocks = nn.Sequential(*(Block(phrase, (1, 3), (1, each)) for each in config.phrase_dilations))
        self.head = nn.Linear(phrase, 2)

    def forward(self, pitches: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the pitch, if there is one [batch, frames, 50]; and of singing and of an onset [.., 2]."""
        hidden = self.start(_harmonics(pitches)) + self.register.weight
        hidden = self.blocks[0](hidden.permute(0, 3, 1, 2))
        for block, rivals in zip(self.blocks[1:], self.block_rivals, strict=True):
            best = functional.max_pool2d(hidden, (1, len(MELODY_PITCHES)))
            hidden = block(hidden + rivals(best.permute(0, 2, 3, 1)).permute(0, 3, 1, 2))
        hidden = hidden.permute(0, 2, 3, 1).relu()
        logits = self.pitch_head(hidden)[..., 0]
        odds = logits.softmax(-1)
        same = (odds * odds.roll(1, 1)).sum(-1, keepdim=True)
        levels = pitches.unflatten(2, (16, -1)).amax(3) - 2
        summary = [(odds[:, :, None] @ hidden)[:, :, 0], levels, same, odds.amax(-1, keepdim=True)]
        phrases = self.phrase_blocks(_as_channels(self.block_summary(torch.cat(summary, -1))))
        return logits, self.head(_as_rows(phrases).relu())


def _as_channels(rows: Tensor) -> Tensor:
    """[batch, frames, channels] as [batch, channels, 1, frames], without a copy."""
    return rows[:, None].permute(0, 3, 1, 2)


def _as_rows(channels: Tensor) -> Tensor:
    return channels.permute(0, 2, 3, 1)[:, 0]


def _peaks(pitches: Tensor) -> Tensor:
    """How far each bin stands above those within three semitones."""
    totals = functional.pad(pitches, (10, 9), "replicate").cumsum(2)
    return 3 * (pitches - (totals[..., 19:] - totals[..., :-19]) / 19).relu_()


def _semitones(pitches: Tensor) -> Tensor:
    """[batch, frames of harmony, 3, octaves, 12]: each semitone's peak, its sides, and its level."""
    slower = pitches.unflatten(1, (-1, 2)).mean(2)
    first = BINS_A_SEMITONE * (-SPECTRUM_PITCHES[0] % 12)
    span = slice(first, first + 12 * _OCTAVES * BINS_A_SEMITONE)
    peaks = _peaks(slower)[..., span].unflatten(2, (-1, BINS_A_SEMITONE))
    features = [peaks[..., 1], (peaks[..., 0] + peaks[..., 2]) / 2, slower[..., span][..., 1::3] - 2]
    return torch.stack(features, 2).unflatten(3, (_OCTAVES, 12))


def _changes(pitches: Tensor, chords: Tensor, bass: Tensor) -> Tensor:
    """[batch, frames of harmony, 18]: how unlike the moments before and after are, and how many pitches enter."""
    peaks = _semitones(pitches)[:, :, 0]
    low, high = peaks[:, :, :2], peaks[:, :, 2:]
    roots = chords.softmax(-1)[..., :-1].unflatten(2, (-1, 12)).sum(2)
    classes = torch.stack([low.square().sum(2), high.square().sum(2), roots, bass.softmax(-1)], 2)
    entering = [torch.diff(part, dim=1, prepend=part[:, :1]).relu_().mean((2, 3)) for part in (low, high)]
    return torch.cat([2 * _novelty(classes, _NOVELTY_REACHES), 10 * torch.stack(entering, -1) - 0.7], -1)


def _novelty(frames: Tensor, reaches: Sequence[int]) -> Tensor:
    """`frames` are [batch, frames, kinds, 12]. For each reach and kind: the distance between before and after."""
    count, totals = frames.shape[1], functional.pad(frames, (0, 0, 0, 0, 1, 0)).cumsum(1)
    now, distances = torch.arange(count, device=frames.device), []
    for reach in reaches:
        before = totals[:, :-1] - totals[:, (now - reach).clamp(min=0)] + 0.01
        after = totals[:, (now + reach).clamp(max=count)] - totals[:, :-1] + 0.01
        distances.append((1 - functional.cosine_similarity(before, after, 3)).relu_().sqrt_() - 0.4)
    return torch.cat(distances, -1)


def _harmonics(pitches: Tensor) -> Tensor:
    """[batch, frames, melody pitches, 24]: the peaks at each of a note's harmonics, and the level of three."""
    count = len(MELODY_PITCHES)
    firsts = [MELODY_PITCHES[0] + step - SPECTRUM_PITCHES[0] for step in _HARMONICS]
    peaks = functional.pad(_peaks(pitches), (0, 36)).unflatten(2, (-1, BINS_A_SEMITONE))
    levels = functional.max_pool1d(pitches, BINS_A_SEMITONE)[..., None] - 2.5
    stack = [peaks[:, :, first : first + count] for first in firsts]
    return torch.cat(stack + [levels[:, :, first : first + count] for first in firsts[1:4]], -1)
