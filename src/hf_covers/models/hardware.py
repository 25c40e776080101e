"""What the processor at hand can really do."""

import torch

from ..errors import InputError

PRECISIONS = ("auto", "float32", "bfloat16")


def has_fast_bfloat16(device_type: str) -> bool:
    """True where bfloat16 products run in hardware. Emulated, they are slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device_type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def dtype_for(precision: str, device_type: str) -> torch.dtype:
    if precision not in PRECISIONS:
        raise InputError(f"unknown precision {precision!r}; known: {', '.join(PRECISIONS)}")
    if precision == "bfloat16" or (precision == "auto" and has_fast_bfloat16(device_type)):
        return torch.bfloat16
    has_half_weights = "fbgemm" in torch.backends.quantized.supported_engines and _on_x86(device_type)
    return torch.float16 if precision == "auto" and has_half_weights else torch.float32


def can_pack(device_type: str, dtype: torch.dtype) -> bool:
    """Whether oneDNN has fast kernels here."""
    fast = _on_x86(device_type) and (dtype == torch.float32 or has_fast_bfloat16("cpu"))
    return bool(fast and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)


def _on_x86(device_type: str) -> bool:
    return device_type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
