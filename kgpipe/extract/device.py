"""Which device runs the model. Importing torch takes seconds, so it is asked only if a GPU is plausible."""

import ctypes
import os
import sys

from kgpipe.errors import KgpipeError

DEVICES = ("auto", "cpu", "cuda")


def resolve_device(name: str) -> str:
    if name not in DEVICES:
        raise KgpipeError(f"Unknown device {name!r}. Choose one of {', '.join(DEVICES)}.")
    if name == "cpu":
        return name
    obstacle = _obstacle_to_cuda()
    if obstacle and name == "cuda":
        raise KgpipeError(f"--device=cuda needs a GPU, but {obstacle}. Use --device=cpu on this machine.")
    return "cpu" if obstacle else "cuda"


def _obstacle_to_cuda() -> str | None:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed"
    import torch

    if not torch.backends.cuda.is_built():
        return "this build of PyTorch has no CUDA support"
    return None if torch.cuda.is_available() else "PyTorch finds none"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
