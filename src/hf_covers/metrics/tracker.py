"""swift-f0, a pitch tracker that is not ours: the reference for measures, and the teacher on real recordings."""

import os
from functools import cache

import numpy as np
import torch

from ..models.listener import RATE

# swift-f0 runs on ONNX Runtime, which reports to its maker unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from swift_f0 import FRAME_PERIOD, PitchResult, SwiftF0

__all__ = ["FRAME_PERIOD", "PitchResult", "track_pitch"]

_LOWEST_HZ, _HIGHEST_HZ = 80, 1100


def track_pitch(samples: np.ndarray) -> PitchResult:
    """`samples` are mono at `RATE`, at a normalised level."""
    return _tracker(torch.get_num_threads()).detect(samples, RATE, _LOWEST_HZ, _HIGHEST_HZ)


@cache
def _tracker(threads: int) -> SwiftF0:
    return SwiftF0(threads, spin=False)
