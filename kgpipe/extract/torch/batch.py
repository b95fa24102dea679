"""Padded tensors from windows and layouts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgpipe.extract.model.layout import Layout
from kgpipe.extract.model.tokens import Window


def pad(arrays: Sequence[np.ndarray], fill: float = 0) -> Tensor:
    shape = np.max([array.shape for array in arrays], axis=0)
    padded = np.full((len(arrays), *shape), fill, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(padded)


class TokenBatch(NamedTuple):
    token_ids: Tensor
    shapes: Tensor
    mask: Tensor

    @classmethod
    def of(cls, items: Sequence[Window] | Sequence[Layout]) -> "TokenBatch":
        return cls(
            pad([item.token_ids for item in items]),
            pad([item.shapes for item in items]),
            pad([np.ones(len(item.token_ids), bool) for item in items]),
        )


class MentionBatch(NamedTuple):
    """The fields of `Layout`, each with a leading batch axis."""

    token_sentences: Tensor
    anchors: Tensor
    pooling: Tensor
    types: Tensor
    sentences: Tensor
    features: Tensor
    mask: Tensor  # [batch, mentions], true for real mentions

    @classmethod
    def of(cls, layouts: Sequence[Layout]) -> "MentionBatch":
        fields = [pad([getattr(layout, name) for layout in layouts]) for name in cls._fields[:-1]]
        return cls._make([*fields, pad([np.ones(len(layout.types), bool) for layout in layouts])])
