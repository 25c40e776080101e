"""Open a checkpoint by bundled name, folder or Hub id. No code from a checkpoint is ever run."""

from typing import Any

import torch
from transformers import AutoModel

from ..checkpoints import locate


def load_model(name: str) -> Any:
    return AutoModel.from_pretrained(locate(name), dtype=torch.float32, trust_remote_code=False)
