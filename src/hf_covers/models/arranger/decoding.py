"""The decoding loop of all three arrangers."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ..sampling import Sampler
from .configuration_arranger import ArrangerConfig
from .grammar import Performer
from .layers import Cache, RowHead

FAMILIARITY = 3.2  # added to the logit of what was played at this point in another playing of the bar


def perform(
    decoder: Callable[..., Tensor],
    head: RowHead,
    config: ArrangerConfig,
    performers: Sequence[tuple[Performer, Sampler]],
    conditions: dict[str, Tensor],
) -> None:
    """Run every performer to its end. `conditions` are the decoder's other inputs, a row a performer.

    Each step reads as many rows as every performer has waiting, so no sequence is padded. When the cache is
    full it is filled again from the latest bars, which is the form in which training shows a passage.
    """
    device = head.widen.weight.device
    cache = Cache(config, len(performers), head.widen.weight)
    while playing := [index for index, (performer, _) in enumerate(performers) if performer.allowed]:
        if len(playing) < len(performers):
            performers = [performers[index] for index in playing]
            conditions = {name: tensor[playing] for name, tensor in conditions.items()}
            cache.keep(playing)
        if cache.length == config.max_rows:
            cache.clear()
            for performer, _ in performers:
                performer.recall(config.max_rows // 2)
        count = min(config.max_rows - cache.length, *(len(performer.unread) for performer, _ in performers))
        rows = torch.tensor([performer.unread[:count] for performer, _ in performers], device=device)
        widened = head.widen(decoder(rows, cache, **conditions)[:, -1])
        for performer, _ in performers:
            del performer.unread[:count]
        for slot, ids in head.slots.items():
            asking = [i for i, (each, _) in enumerate(performers) if _asks(each, slot)]
            if not asking:
                continue
            earlier = torch.tensor([performers[i][0].row for i in asking], dtype=torch.long, device=device)
            logits = head(widened if len(asking) == len(performers) else widened[asking], earlier)
            for index, row_logits in zip(asking, logits.float().numpy(force=True), strict=True):
                performer, sample = performers[index]
                allowed = performer.allowed
                if performer.familiar in ids:
                    row_logits[performer.familiar - ids.start] += FAMILIARITY
                performer.choose(allowed[sample(row_logits[np.subtract(allowed, ids.start)])])


def _asks(performer: Performer, slot: int) -> bool:
    return bool(performer.allowed) and not performer.unread and len(performer.row) == slot
