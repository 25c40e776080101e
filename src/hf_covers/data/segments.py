"""Random four-beat segments of a pair dataset, as batches for a Pop2Piano model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from random import Random
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import soxr
import torch
from transformers import BatchFeature

from ..errors import InputError, blaming
from ..formats.audio import read_audio
from ..models.song2cover import Song2CoverProcessor
from ..models.song2cover.processing_song2cover import LONGEST_SEGMENT
from ..models.song2cover.tokenization_song2cover import STEPS_A_BEAT, segment_tokens
from ..music import BeatGrid, Note
from .pairs.rows import cover_notes

_FULL_SCALE = 16384  # of the stored samples, which leaves room for peaks above 1


@dataclass(frozen=True)
class SegmentAugmentation:
    """`transpose` is the widest shift of song and cover together, in semitones; `gain` the widest in decibels."""

    transpose: int = 0
    gain: float = 0.0


@dataclass
class Recording:
    offset: int  # of its first sample in the file of all songs
    cuts: np.ndarray  # the sample at each step
    notes: list[Note]  # in beats
    pitch_shift: int
    arranger: int


class Segments:
    """Songs are decoded once, to a temporary file. Segment `n` depends only on the seed and `n`."""

    def __init__(self, processor: Song2CoverProcessor, augmentation: SegmentAugmentation, seed: int, max_tokens: int):
        self.processor, self.augmentation, self.seed, self.max_tokens = processor, augmentation, seed, max_tokens
        self.recordings: list[Recording] = []
        self._samples = TemporaryFile()  # noqa: SIM115

    def add(self, rows: Iterable[dict[str, Any]], arrangers: Sequence[str], unnamed: str) -> None:
        rate = self.processor.sampling_rate
        for row in rows:
            with blaming(str(row["id"])):
                if not (row["audio"] or {}).get("bytes"):
                    raise InputError("its audio is not in the dataset")
                samples = self.processor.levelled(read_audio(BytesIO(row["audio"]["bytes"]), rate))
                if len(row["beats"]) < 2 or min(np.diff(row["beats"])) <= 0:
                    raise InputError("its beats must be two or more ascending times")
                grid = BeatGrid.through(np.arange(len(row["beats"])), row["beats"], ())
                notes = self.processor.quantised(grid.notes_in_beats(cover_notes(row["midi"])))
            steps = max(STEPS_A_BEAT * (len(row["beats"]) - 1), self.processor.steps)
            cuts = np.maximum(grid.to_seconds(np.arange(steps + 1) / STEPS_A_BEAT) * rate, 0).astype(int)
            offset = self._samples.seek(0, 2) // 2
            samples = np.pad(samples[: cuts[-1]], (0, max(cuts[-1] - len(samples), 0)))
            self._samples.write(np.clip(samples * _FULL_SCALE, -32767, 32767).astype(np.int16).tobytes())
            arranger = arrangers.index(row["arranger"] or unnamed)
            self.recordings.append(Recording(offset, cuts, notes, row["pitch_shift"] or 0, arranger))

    def batch(self, indices: range) -> BatchFeature:
        sounds, tokens, arrangers = zip(*map(self._example, indices), strict=True)
        length = min(max(map(len, sounds)), LONGEST_SEGMENT * self.processor.sampling_rate)
        features = self.processor.log_mel(sounds, length)
        inputs = {"input_features": features, "labels": self.processor.labels(tokens)}
        return BatchFeature({**inputs, "arranger_ids": torch.tensor(arrangers)})

    def _example(self, index: int) -> tuple[np.ndarray, list[int], int]:
        random, steps, rate = Random(f"{self.seed} {index}"), self.processor.steps, self.processor.sampling_rate
        song = random.choice(self.recordings)
        first = STEPS_A_BEAT * random.randrange(math.ceil((len(song.cuts) - steps) / STEPS_A_BEAT))
        self._samples.seek(2 * (song.offset + song.cuts[first]))
        stored = np.frombuffer(self._samples.read(2 * (song.cuts[first + steps] - song.cuts[first])), np.int16)
        gain = 10 ** (random.uniform(-self.augmentation.gain, self.augmentation.gain) / 20)
        sound = stored * np.float32(gain / _FULL_SCALE)
        shift = random.randint(-self.augmentation.transpose, self.augmentation.transpose)
        if semitones := song.pitch_shift + shift:  # as a tape would: tokens count beats, so the speed is free
            sound = soxr.resample(sound, rate * 2 ** (semitones / 12), rate, "MQ")
        beats = first / STEPS_A_BEAT, (first + steps) / STEPS_A_BEAT
        near = [note for note in song.notes if note.end > beats[0] and note.start < beats[1]]
        notes = self.processor.quantised(note.transposed(shift) for note in near) if shift else near
        return sound, segment_tokens(notes, first, steps)[: self.max_tokens], song.arranger
