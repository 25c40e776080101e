"""Sound and beats to features, notes to labels, and tokens to notes."""

import json
import math
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import BatchFeature, FeatureExtractionMixin
from transformers.audio_utils import mel_filter_bank

from ...formats.audio import to_mono
from ...music import BeatGrid, Note
from .tokenization_song2cover import PITCHES, STEPS_A_BEAT, notes_of, port_vocabulary, quantised, segment_tokens

IGNORED = -100  # the label of padding
LONGEST_SEGMENT = 12  # seconds; four beats at the slowest tempo that is accepted
_USUAL_PEAKS, _PEAK = (0.25, 2.0), 0.9
_FLOOR = 1e-6  # of the mel power
_SEGMENTS_AT_ONCE, _MEL_BLOCKS = 8, 8


class Song2CoverProcessor(FeatureExtractionMixin):
    """It reads and writes the `preprocessor_config.json` of transformers' Pop2PianoFeatureExtractor.

    `num_bars` is that extractor's name: a segment is `4 * num_bars` eighth notes.
    """

    def __init__(
        self,
        sampling_rate: int = 22050,
        window_size: int = 4096,
        hop_length: int = 1024,
        min_frequency: float = 10.0,
        feature_size: int = 512,
        num_bars: int = 2,
        instrument: str = "piano",
        **_: Any,
    ):
        super().__init__()
        self.sampling_rate, self.window_size, self.hop_length = sampling_rate, window_size, hop_length
        self.min_frequency, self.feature_size, self.num_bars = min_frequency, feature_size, num_bars
        self.instrument = instrument

    @property
    def steps(self) -> int:
        return 4 * self.num_bars

    def __call__(
        self, audio: Any, sampling_rate: float, grid: BeatGrid, notes: Iterable[Note] | None = None
    ) -> BatchFeature:
        """One song's `input_features` [segments, frames, mels]; with its cover's `notes` (in beats), `labels` too.

        `audio` is an array of any type, level and channel count.
        """
        samples, lines = self.levelled(to_mono(audio, sampling_rate, self.sampling_rate)), self.segment_lines(grid)
        seconds = grid.to_seconds(lines / STEPS_A_BEAT)
        cuts = int(seconds[0] * self.sampling_rate) + ((seconds - seconds[0]) * self.sampling_rate).astype(int)
        length = min(int(np.diff(cuts).max()), LONGEST_SEGMENT * self.sampling_rate)
        inputs = {"input_features": self.log_mel(np.split(samples, cuts)[1:-1], length)}
        if notes is not None:
            played = self.quantised(notes)
            inputs["labels"] = self.labels([segment_tokens(played, first, self.steps) for first in lines[:-1].tolist()])
        return BatchFeature(inputs)

    def segment_lines(self, grid: BeatGrid) -> np.ndarray:
        """The step on which each segment starts, then the end of the last."""
        return self.steps * np.arange(math.ceil(grid.end * STEPS_A_BEAT / self.steps) + 1)

    @staticmethod
    def levelled(samples: np.ndarray) -> np.ndarray:
        """A recording at the level of a record is left exactly as it is, which is how the models learned it."""
        peak = max(samples.max(), -samples.min())
        return samples if not peak or _USUAL_PEAKS[0] <= peak <= _USUAL_PEAKS[1] else samples * (_PEAK / peak)

    def log_mel(self, segments: Sequence[np.ndarray], length: int) -> Tensor:
        """[segments, frames, mels]. Each segment is first filled with silence to `length` samples."""
        length = max(length, self.window_size // 2 + 1)
        features = torch.empty(len(segments), 1 + length // self.hop_length, self.feature_size)
        window = torch.hann_window(self.window_size)
        for first in range(0, len(segments), _SEGMENTS_AT_ONCE):
            part = segments[first : first + _SEGMENTS_AT_ONCE]
            padded = torch.from_numpy(
                np.stack([np.pad(each[:length], (0, max(length - len(each), 0))) for each in part])
            )
            spectra = torch.stft(padded, self.window_size, self.hop_length, window=window, return_complex=True).mT
            power = spectra.real**2 + spectra.imag**2
            mels = torch.cat([power[..., bins] @ filters for bins, filters in self._filters], -1)
            features[first : first + len(part)] = mels.clamp_(min=_FLOOR).log_()
        return features

    def quantised(self, notes: Iterable[Note]) -> list[Note]:
        return quantised(notes, PITCHES[self.instrument])

    @staticmethod
    def labels(sequences: Sequence[list[int]]) -> Tensor:
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, sequences)), True, IGNORED)

    def decode(self, tokens: Tensor | Sequence[Sequence[int]]) -> list[Note]:
        """One song's segments, from `generate` or as labels, as notes in the beats of its grid."""
        return notes_of(tokens.tolist() if isinstance(tokens, Tensor) else tokens, self.steps, PITCHES[self.instrument])

    def to_dict(self) -> dict[str, Any]:
        settings = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {
            **settings,
            "feature_extractor_type": "Pop2PianoFeatureExtractor",
            "processor_class": type(self).__name__,
        }

    def save_pretrained(self, save_directory: str | PathLike[str], **options: Any) -> Any:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        Path(save_directory, "vocab.json").write_text(json.dumps(port_vocabulary()))
        return super().save_pretrained(save_directory, **options)

    @cached_property
    def _filters(self) -> list[tuple[slice, Tensor]]:
        """The mel filters in blocks, each with only the bins that it touches: an eighth of the arithmetic."""
        bins, highest = self.window_size // 2 + 1, float(self.sampling_rate // 2)
        with warnings.catch_warnings(action="ignore"):  # the lowest filters are narrower than a bin
            bank = mel_filter_bank(
                bins, self.feature_size, self.min_frequency, highest, self.sampling_rate, None, "htk"
            )
        blocks = []
        for block in np.array_split(bank, _MEL_BLOCKS, axis=1):
            touched = np.flatnonzero(block.any(1)).tolist() or [0]
            span = slice(touched[0], touched[-1] + 1)
            blocks.append((span, torch.tensor(block[span], dtype=torch.float32)))
        return blocks
