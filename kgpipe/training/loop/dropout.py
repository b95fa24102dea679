"""Dropout with one random generator for each thread, so that parallel training is reproducible."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 1 << 16

_local = threading.local()


def seed_dropout(seed: Sequence[int]) -> None:
    """For the calling thread."""
    _local.bits = np.random.SFC64(seed)


class _ThreadDropout(nn.Dropout):
    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        draws = _local.bits.random_raw(-(-x.numel() // 4)).view(np.uint16)[: x.numel()]
        mask = (draws >= round(self.p * _LEVELS)) * np.float32(1 / (1 - self.p))
        return x * torch.from_numpy(mask).view(x.shape)


def use_thread_dropout(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, _ThreadDropout(child.p))
