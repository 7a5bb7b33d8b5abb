"""Choosing the device and the number format, and tuning the process for them."""

import torch

from ..errors import InputError

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index.isdecimal() or name == kind):
        raise InputError(f"the device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"the device {name} was asked for, but PyTorch sees {torch.cuda.device_count()} CUDA devices")
    return torch.device(name)


def choose_dtype(precision: str, device: torch.device, training: bool = False) -> torch.dtype:
    """`auto` takes 16 bits only where the processor computes in them: emulation is slower than float32."""
    if precision in _DTYPES:
        return _DTYPES[precision]
    if precision != "auto":
        raise InputError(f"the precision must be auto, {', '.join(_DTYPES)}, not {precision!r}")
    if device.type == "cuda":
        return torch.bfloat16 if training and torch.cuda.is_bf16_supported(False) else torch.float16
    native = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
