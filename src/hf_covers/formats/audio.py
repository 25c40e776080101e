"""Sound files and arrays."""

import math
from array import array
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
            silence = max(round(delay * rate), 0)
            samples = array("f", [0]) * silence  # it grows in place, where a list of blocks would be held twice
            for block in _resampled(_frames(container, stream), rate):
                samples.frombytes(np.nan_to_num(block, posinf=0, neginf=0).tobytes())
                check_length((len(samples) - silence) / rate)
    except av.FFmpegError as error:
        raise InputError("it is not an audio, video, MIDI or MusicXML file that can be read") from error
    if len(samples) == silence:
        raise InputError("it holds no sound that can be decoded")
    return np.frombuffer(samples, np.float32)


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
    given = np.asarray(samples)
    if given.ndim not in (1, 2) or given.size == 0 or given.dtype.kind not in "fiu":
        raise InputError(f"audio must be numbers in one or two dimensions, not {given.dtype} of shape {given.shape}")
    if not source_rate > 0:
        raise InputError(f"the sampling rate must be above 0, not {source_rate}")
    check_length(max(given.shape) / source_rate)
    mono = given.mean(int(np.argmin(given.shape)), dtype=np.float32) if given.ndim == 2 else given.astype(np.float32)
    if given.dtype.kind != "f":
        full_scale = 2.0 ** (8 * min(given.dtype.itemsize, 4) - 1)
        mono = mono / full_scale - (given.dtype.kind == "u")
    return soxr.resample(np.nan_to_num(mono, copy=False, posinf=0, neginf=0), source_rate, rate)


def side_by_side(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """[2, samples]: two mono sounds, as loud as each other, at full scale. In float16, since they are only heard."""
    sounds = (left, right)
    levels = [math.sqrt(np.einsum("i,i", sound, sound, dtype=float) / len(sound)) + 1e-9 for sound in sounds]
    peak = max(max(sound.max(), -sound.min(), 1e-9) / level for sound, level in zip(sounds, levels, strict=True))
    ears = np.zeros((2, max(map(len, sounds))), np.float16)
    for ear, sound, level in zip(ears, sounds, levels, strict=True):
        np.divide(sound, level * peak, out=ear[: len(sound)])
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
