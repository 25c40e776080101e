"""Spectra through banks of filters."""

import numpy as np
import torch

_BLOCK_SAMPLES = 1 << 18  # spectra are taken a block at a time, which fits the cache and keeps memory flat


def triangles(bins: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """[bins, centres - 2]: a filter on each inner centre that reaches its neighbours, and at least one bin."""
    widths = np.maximum((centres[2:] - centres[:-2]) / 2, 1)
    return np.maximum(1 - np.abs(bins[:, None] - centres[1:-1]) / widths, 0).astype(np.float32)


def filtered_power(samples: np.ndarray, window: int, hop: int, filters: np.ndarray) -> np.ndarray:
    """[frames, filters], with 1 for a sine at full scale. Frame i is centred on sample i * hop.

    Filters over more bins than the window gives pad it with zeros.
    """
    size, taper = 2 * (len(filters) - 1), torch.hann_window(window) * (4 / window)
    groups = []  # each with only the bins that it touches
    for group in np.array_split(filters, max(filters.shape[1] // 48, 1), axis=1):
        touched = np.flatnonzero(group.any(1))
        groups.append((slice(touched[0], touched[-1] + 1), torch.tensor(group[touched[0] : touched[-1] + 1])))
    frames, blocks = torch.from_numpy(np.pad(samples, window // 2)).unfold(0, window, hop), []
    for block in frames.split(_BLOCK_SAMPLES // size):
        spectra = torch.fft.rfft(block * taper, size)
        power = (spectra.real * spectra.real).addcmul_(spectra.imag, spectra.imag)
        blocks.append(torch.cat([power[:, bins] @ weights for bins, weights in groups], 1))
    return torch.cat(blocks).numpy()
