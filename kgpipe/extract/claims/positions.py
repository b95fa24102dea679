"""DeBERTa's relative positions (He et al. 2021), cut from 512 to 60, which makes attention much cheaper."""

import numpy as np

from kgpipe.extract.claims.passages import NO_ENTITY

_AHEAD = np.array([*range(1, 17), 18, 20, 23, 26, 30, 35, 41, 48, 57, 68, 82, 100, 128])
DISTANCES = np.concatenate([-_AHEAD[::-1], [0], _AHEAD])
# From a claim to any token of its passage, so that a claim reads all sentences alike.
TO_PASSAGE = len(DISTANCES)
POSITIONS = TO_PASSAGE + 1

_FARTHEST = _AHEAD[-1]
_NEAREST = np.abs(np.arange(-_FARTHEST, _FARTHEST + 1)[:, None] - DISTANCES).argmin(axis=1)


def relative_positions(queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return _NEAREST[(queries[:, None] - keys).clip(-_FARTHEST, _FARTHEST) + _FARTHEST]


def same_entity(queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Whether two tokens name one thing. Each head learns how much more to attend to such a token."""
    return ((queries[..., None] == keys[..., None, :]) & (queries[..., None] != NO_ENTITY)).astype(np.float32)
