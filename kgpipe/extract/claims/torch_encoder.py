"""The checker's encoder on PyTorch, for training and for GPUs.

It is DeBERTa, with one addition: a claim can skim the memory of a passage that was read without it, at the
cost of only its own few tokens. All tokens of a call lie in one row, with no padding between sequences.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kgpipe.extract.claims.folder import HEAD_WIDTH, LAYER_NORM_EPSILON, count_layers
from kgpipe.extract.claims.passages import Tokens
from kgpipe.extract.claims.positions import TO_PASSAGE, relative_positions, same_entity
from kgpipe.extract.model.weights import Weights

_LENGTH_STEP = 64  # oneDNN compiles a bf16 kernel for each shape
_CLAIMS_IN_GROUP = 64  # attention within a group grows with its square


class Memory(NamedTuple):
    """What claims see of a passage: each layer's keys and values, [heads, tokens, width]."""

    entities: np.ndarray
    keys: list[Tensor]
    values: list[Tensor]


class _Attention(NamedTuple):
    positions: Tensor  # [queries, keys]
    same_entity: Tensor
    mask: Tensor


class TorchEncoder:
    def __init__(self, weights: Mapping[str, Tensor], product_type: torch.dtype = torch.float32) -> None:
        prefix = "encoder.base."
        self._weights = {
            name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)
        }
        self._layers, self._type = count_layers(weights), product_type
        self._device = self._weights["positions"].device
        self._matrices = {
            name: weight.to(product_type)
            for name, weight in self._weights.items()
            if name[0].isdigit() and "norm" not in name
        }

    def read(self, groups: Sequence[Sequence[Tokens]]) -> tuple[list[Tensor], list[Memory]]:
        """The states and memory of each group. Its sequences, mostly one passage, do not see each other."""
        return self._encode(groups, [None] * len(groups))

    def skim(self, memories: Sequence[Memory], claims: Sequence[Sequence[Tokens]]) -> list[Tensor]:
        """For each passage, the mean state of each of its claims."""
        return [
            torch.stack([part.mean(dim=0) for part in states.split([len(claim.ids) for claim in group])])
            for states, group in zip(self._encode(claims, memories)[0], claims, strict=True)
        ]

    def _encode(
        self, groups: Sequence[Sequence[Tokens]], seen: Sequence[Memory | None]
    ) -> tuple[list[Tensor], list[Memory]]:
        ids = np.concatenate([tokens.ids for group in groups for tokens in group])
        memories = [Memory(np.concatenate([t.entities for t in group]), [], []) for group in groups]
        sizes = [*(len(memory.entities) for memory in memories), -len(ids) % _LENGTH_STEP]
        patterns = [self._attention(*parts) for parts in zip(groups, memories, seen, strict=True)]
        x = self._norm(self._weights["words.weight"][np.pad(ids, (0, sizes[-1]))], "words_norm")
        for layer in range(self._layers):
            positions = _by_head(self._linear(self._weights["positions"], f"{layer}.qkv").float())
            *parts, padding = self._linear(x, f"{layer}.qkv").float().split(sizes)
            contexts = []
            for part, pattern, memory, passage in zip(parts, patterns, memories, seen, strict=True):
                queries, keys, values = _by_head(part)
                memory.keys.append(keys)
                memory.values.append(values)
                if passage:
                    keys = torch.cat([passage.keys[layer], keys], dim=1)
                    values = torch.cat([passage.values[layer], values], dim=1)
                attention = self._attend(layer, queries, keys, positions, pattern)
                contexts.append((attention @ values).transpose(0, 1).flatten(1))
            context = torch.cat([*contexts, padding[:, : x.shape[1]]])
            x = self._norm(x + self._linear(context, f"{layer}.attended"), f"{layer}.attended_norm")
            inner = functional.gelu(self._linear(x, f"{layer}.inner"))
            x = self._norm(x + self._linear(inner, f"{layer}.output"), f"{layer}.output_norm")
        return list(x.split(sizes)[:-1]), memories

    def _attention(self, group: Sequence[Tokens], own: Memory, passage: Memory | None) -> _Attention:
        owners = np.repeat(np.arange(len(group)), [len(tokens.ids) for tokens in group])
        places = np.arange(len(owners))
        before = passage.entities if passage else own.entities[:0]
        margin = ((0, 0), (len(before), 0))
        arrays = (
            np.pad(relative_positions(places, places), margin, constant_values=TO_PASSAGE),
            same_entity(own.entities, np.concatenate([before, own.entities])),
            np.pad(np.where(owners[:, None] == owners, 0, -np.inf).astype(np.float32), margin),
        )
        return _Attention._make(torch.as_tensor(array, device=self._device) for array in arrays)

    def _attend(
        self, layer: int, queries: Tensor, keys: Tensor, positions: Sequence[Tensor], pattern: _Attention
    ) -> Tensor:
        index = pattern.positions.expand(len(queries), -1, -1)
        to_position = (queries @ positions[1].mT).gather(2, index)
        from_position = (positions[0] @ keys.mT).gather(1, index)
        bias = torch.addcmul(
            pattern.mask, self._weights[f"same_entity.{layer}"][:, None, None], pattern.same_entity
        )
        scores = torch.baddbmm(to_position + from_position, queries, keys.mT)
        return torch.add(bias, scores, alpha=(3 * HEAD_WIDTH) ** -0.5).softmax(dim=2)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._matrices[f"{name}.weight"], self._matrices[f"{name}.bias"]
        return functional.linear(x.to(self._type), weight, bias)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(x, gain.shape, gain, bias, LAYER_NORM_EPSILON)


def _by_head(projected: Tensor) -> Sequence[Tensor]:
    """Queries, keys and values, each [heads, tokens, width]."""
    return projected.unflatten(1, (3, -1, HEAD_WIDTH)).permute(1, 2, 0, 3).unbind()


class TorchBackend:
    """One passage a call, in float32, with NumPy arrays for results."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._encoder = TorchEncoder(
            {name: torch.tensor(array, device=device) for name, array in weights.items()}
        )

    def read(self, passage: Tokens) -> tuple[np.ndarray, Memory]:
        (states,), (memory,) = self._encoder.read([[passage]])
        return states.cpu().numpy(), memory

    def skim(self, memory: Memory, claims: Sequence[Tokens]) -> np.ndarray:
        parts = [
            claims[start : start + _CLAIMS_IN_GROUP] for start in range(0, len(claims), _CLAIMS_IN_GROUP)
        ]
        return torch.cat(self._encoder.skim([memory] * len(parts), parts)).cpu().numpy()
