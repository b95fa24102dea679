"""Trains encoders in bf16 on a CPU that multiplies it natively. The heads stay in float32."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from transformers import AttentionInterface

from kgpipe.extract.torch.encoder import Encoded, Encoder

_LENGTH_STEP = 16  # tokens; oneDNN compiles a kernel for each shape, and keeps only a thousand
_ATTENTION = "kgpipe_products"


def has_bf16() -> bool:
    # An older PyTorch cannot tell.
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.backends.mkldnn.is_available() and bool(capabilities.get("avx512_bf16"))


def use_bf16(model: nn.Module) -> None:
    """Prediction, as for validation, stays in float32."""
    AttentionInterface.register(_ATTENTION, _attend)
    for encoder in model.modules():
        if isinstance(encoder, Encoder):
            encoder.base.config._attn_implementation = _ATTENTION
            encoder.forward = partial(_encode, encoder, encoder.forward)  # type: ignore[method-assign]


def _encode(encoder: Encoder, forward: Callable[..., Encoded], *inputs: Tensor) -> Encoded:
    if not encoder.training:
        return forward(*inputs)
    length = inputs[0].shape[1]
    with torch.autocast("cpu", torch.bfloat16):
        *states, mask = forward(*(pad(part, (0, -length % _LENGTH_STEP)) for part in inputs))
    return Encoded._make([*(state[:, :length].float() for state in states), mask[:, :length]])


def _attend(
    _: nn.Module, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, **__: Any
) -> tuple[Tensor, None]:
    """As plain products, since the fused kernel gains nothing from bf16 on a CPU."""
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
    if mask is not None:
        scores = scores + torch.where(mask, 0, -torch.inf).to(scores.dtype)
    return (scores.softmax(dim=-1) @ values).transpose(1, 2), None
