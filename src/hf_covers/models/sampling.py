"""Nucleus sampling."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Sampler:
    """Each sequence has its own, so that a batch gives what each would get alone."""

    temperature: float
    top_p: float
    random: np.random.Generator

    def __call__(self, logits: np.ndarray) -> int:
        order = np.argsort(-logits)
        mass = np.cumsum(np.exp((logits[order] - logits[order[0]]) / self.temperature))
        nucleus = mass[mass.searchsorted(self.top_p * mass[-1])]
        return int(order[mass.searchsorted(self.random.random() * nucleus)])
