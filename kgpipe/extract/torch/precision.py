"""The arithmetic of a GPU, in training and in prediction."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

# cuDNN's kernel is left out: it plans anew for each shape of batch, and ours all differ.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@contextmanager
def mixed_precision(device: torch.device, training: bool = False) -> Iterator[None]:
    """bf16 where the GPU has it. An older one predicts in fp16, but trains in float32."""
    if device.type != "cuda":
        yield
        return
    has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    half = torch.bfloat16 if has_bf16 else torch.float16
    with torch.autocast("cuda", half, enabled=has_bf16 or not training), sdpa_kernel(_ATTENTION_KERNELS):
        yield
