"""Choosing the device and the number format."""

import logging

import torch
import torch.nn.functional as F

from ..errors import InputError
from ..model.onednn import has_bfloat16

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str) -> torch.device:
    """`auto` takes the GPU if PyTorch can compute on it."""
    if name == "auto":
        try:
            return choose_device("cuda" if torch.cuda.is_available() else "cpu")
        except InputError as error:
            logging.getLogger(__name__).warning(f"using the CPU: {error}")
            return torch.device("cpu")
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index.isdecimal() or name == kind):
        raise InputError(f"the device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if kind == "cuda":
        if int(index or 0) >= (count := torch.cuda.device_count()):
            raise InputError(f"the device {name} was asked for, but PyTorch sees {count} CUDA devices")
        _check_kernels(name)
    return torch.device(name)


def _check_kernels(device: str) -> None:
    """PyTorch lists a GPU even if it was built without kernels for it. So does cuDNN."""
    try:
        ones = torch.ones(1, 8, 4, 4, device=device)
        F.conv2d(ones, ones).item()
    except RuntimeError as error:
        raise InputError(
            f"PyTorch {torch.__version__} cannot compute on the GPU ({str(error).strip().splitlines()[0]}): "
            "install a build of PyTorch for this GPU"
        ) from error


def choose_dtype(precision: str, device: torch.device, training: bool = False) -> torch.dtype:
    """`auto` takes 16 bits only where the processor computes in them: emulation is slower than float32."""
    if precision in _DTYPES:
        return _DTYPES[precision]
    if precision != "auto":
        raise InputError(f"the precision must be auto, {', '.join(_DTYPES)}, not {precision!r}")
    if device.type == "cuda":
        return torch.bfloat16 if training and torch.cuda.is_bf16_supported(False) else torch.float16
    return torch.bfloat16 if has_bfloat16() else torch.float32


def free_a_large_block() -> None:
    """glibc keeps freed blocks up to the largest size that it has seen freed, which it caps at 32 MB.

    Otherwise a frame's maps go back to the kernel, and faulting them in again costs a quarter of its time.
    """
    torch.empty(31 << 20, dtype=torch.uint8)
