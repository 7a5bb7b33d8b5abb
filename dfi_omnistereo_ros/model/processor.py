"""What this CPU computes quickly. PyTorch says so only through private names, which stay in this file."""

import torch


def _has_avx512() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512"


def bfloat16_is_fast() -> bool:
    return _has_avx512() and torch.cpu._is_avx512_bf16_supported()


def int8_is_fast() -> bool:
    return _has_avx512() and torch.cpu._is_vnni_supported()
