"""Sound files and arrays."""

import math
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
import soxr

from ..errors import InputError
from ..limits import check_length

CODECS = {".wav": "pcm_s16le", ".mp3": "libmp3lame", ".flac": "flac"}
_MP3_BITS_A_SAMPLE = 3
_SAMPLES_A_FRAME = 1 << 16


def read_audio(file: BinaryIO, rate: int) -> np.ndarray:
    """The sound of any audio or video file, as mono float32 at `rate`. Damaged packets are skipped."""
    try:
        # With no protocol allowed, a playlist posing as a song cannot open other files or hosts.
        with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore") as container:
            stream = container.streams.best("audio")
            if stream is None:
                raise InputError("it has no sound track")
            check_length((container.duration or 0) / av.time_base)
            # In a video, the sound may start after the picture.
            delay = (stream.start_time or 0) * (stream.time_base or 0) - (container.start_time or 0) / av.time_base
            check_length(delay)
            blocks, length = [np.zeros(max(round(delay * rate), 0), np.float32)], 0
            for block in _resampled(_frames(container, stream), rate):
                blocks.append(block)
                length += len(block)
                check_length(length / rate)
    except av.FFmpegError as error:
        raise InputError("it is not an audio, video, MIDI or MusicXML file that can be read") from error
    if not length:
        raise InputError("it holds no sound that can be decoded")
    return np.nan_to_num(np.concatenate(blocks), copy=False, posinf=0, neginf=0)


def _frames(container: Any, stream: Any) -> Iterator[av.AudioFrame]:
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue


def _resampled(frames: Iterator[av.AudioFrame], rate: int) -> Iterator[np.ndarray]:
    # Files that were joined end to end can change their rate or channels half-way.
    for _, run in groupby(frames, lambda frame: (frame.rate, frame.layout.name, frame.format.name)):
        resampler, waiting = av.AudioResampler("flt", "mono", rate), av.AudioFifo()
        for frame in run:
            frame.pts = None  # after a damaged packet, the queue would refuse the gap
            waiting.write(frame)
            if waiting.samples >= _SAMPLES_A_FRAME:  # a call costs more than a codec's small frame does
                yield from (block.to_ndarray()[0] for block in resampler.resample(waiting.read()))
        for rest in [waiting.read(), None] if waiting.samples else [None]:
            yield from (block.to_ndarray()[0] for block in resampler.resample(rest))


def to_mono(samples: Any, source_rate: float, rate: int) -> np.ndarray:
    """An array of floats or integers, with its channels on either axis, as mono float32 at `rate`."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or array.size == 0 or array.dtype.kind not in "fiu":
        raise InputError(f"audio must be numbers in one or two dimensions, not {array.dtype} of shape {array.shape}")
    if not source_rate > 0:
        raise InputError(f"the sampling rate must be above 0, not {source_rate}")
    check_length(max(array.shape) / source_rate)
    mono = array.mean(int(np.argmin(array.shape)), dtype=np.float32) if array.ndim == 2 else array.astype(np.float32)
    if array.dtype.kind != "f":
        full_scale = 2.0 ** (8 * min(array.dtype.itemsize, 4) - 1)
        mono = mono / full_scale - (array.dtype.kind == "u")
    return soxr.resample(np.nan_to_num(mono, copy=False, posinf=0, neginf=0), source_rate, rate)


def side_by_side(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """[2, samples]: two mono sounds, as loud as each other, at full scale."""
    ears = np.zeros((2, max(len(left), len(right))), np.float32)
    for ear, sound in zip(ears, (left, right), strict=True):
        level = math.sqrt(np.einsum("i,i", sound, sound, dtype=float) / len(sound))
        np.divide(sound, level + 1e-9, out=ear[: len(sound)])
    ears /= max(ears.max(), -ears.min(), 1e-9)
    return ears


def write_audio(samples: np.ndarray, rate: int, path: Path) -> None:
    """`samples` are mono or [2, samples], from -1 to 1. The extension picks one of `CODECS`."""
    suffix, channels = path.suffix.lower(), np.atleast_2d(samples)
    layout = "mono" if len(channels) == 1 else "stereo"
    # In memory first, since PyAV turns a full disk into an error that names no cause.
    with av.open(encoded := BytesIO(), "w", format=suffix[1:]) as container:
        stream: Any = container.add_stream(CODECS[suffix], rate, layout=layout)
        if suffix == ".mp3":
            stream.bit_rate = _MP3_BITS_A_SAMPLE * rate
        for first in range(0, channels.shape[1], _SAMPLES_A_FRAME):
            block = np.ascontiguousarray(channels[:, first : first + _SAMPLES_A_FRAME], np.float32)
            frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
            frame.rate, frame.pts = rate, first
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    path.write_bytes(encoded.getbuffer())
