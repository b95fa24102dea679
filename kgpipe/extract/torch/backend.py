"""The GPU path, and the float32 reference on a CPU: length-sorted, padded batches through PyTorch.

`ForwardPass` holds the model and does only tensor work, so a worker's processes can share one through a
proxy. Each process has its own `TorchBackend`, which pads the batches and decodes the mentions.
"""

import threading
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
import torch

from kgpipe.extract.decoding.candidates import WindowScores
from kgpipe.extract.decoding.mentions import decode_mentions
from kgpipe.extract.model.folder import WEIGHTS, ModelInfo
from kgpipe.extract.model.layout import WordSpan, lay_out
from kgpipe.extract.model.tokens import Window
from kgpipe.extract.model.weights import load_weights
from kgpipe.extract.torch.batch import MentionBatch, TokenBatch
from kgpipe.extract.torch.precision import mixed_precision
from kgpipe.extract.torch.tag import Tag

GPU_BATCH_TOKENS = 16_384


class SparseArray(NamedTuple):
    """The form in which large arrays cross to another process."""

    shape: tuple[int, ...]
    indices: np.ndarray  # into the flattened array
    values: np.ndarray

    @classmethod
    def of(cls, array: np.ndarray) -> "SparseArray":
        indices = np.flatnonzero(array != 0)
        return cls(array.shape, indices.astype(np.min_scalar_type(array.size)), array.ravel()[indices])

    def to_dense(self, device: torch.device) -> torch.Tensor:
        values = torch.from_numpy(self.values).to(device)
        indices = torch.from_numpy(self.indices.astype(np.int64)).to(device)
        return values.new_zeros(self.shape).put_(indices, values)


def _on_device(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def run(self: "ForwardPass", *arguments: Any) -> Any:
        with self._lock, torch.inference_mode(), mixed_precision(self.device):
            try:
                return method(self, *arguments)
            except torch.OutOfMemoryError as error:
                # A proxy's server keeps the last exception, whose frames would hold memory during the retry.
                raise error.with_traceback(None) from None

    return run


class ForwardPass:
    """Takes and returns NumPy arrays, since tensors would be pickled as handles to shared memory.

    From `tag` to `release`, the encoder's states stay on the device in thread-local storage. A proxy's server
    gives each calling thread a thread of its own, which ends, and so frees them, if the caller dies.
    """

    def __init__(self, model: Tag, device: str) -> None:
        self.device = torch.device(device)
        self.model = model.to(self.device).eval()
        self._lock = threading.Lock()  # keeps one batch's activations in memory at a time
        self._caller = threading.local()

    @classmethod
    def load(cls, info: ModelInfo, device: str) -> "ForwardPass":
        weights = load_weights(info.path / WEIGHTS, info.config)
        with torch.device(device):
            model = Tag(info.config)
        model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return cls(model, device)

    def describe(self) -> tuple[bool, bool]:
        """Whether the model has two passes, and whether it is on a GPU. A proxy exposes only methods."""
        return self.model.architecture.two_pass, self.device.type == "cuda"

    def loadings(self) -> np.ndarray | None:
        layer = self.model.loadings
        return None if layer is None else layer.weight.detach().cpu().numpy()

    @_on_device
    def tag(self, tokens: list[np.ndarray]) -> np.ndarray:
        """From the fields of a `TokenBatch` to tag logits, [batch, tokens, tags]."""
        self._caller.encoded, logits = self.model.tag(self._token_batch(tokens))
        return logits.cpu().numpy()

    @_on_device
    def relate(
        self, marked: list[np.ndarray] | None, mentions: list[SparseArray], lowest: float
    ) -> tuple[SparseArray, np.ndarray]:
        """A row for each real pair: its margins, and its coreference, status factors and sentence attention.

        Margins below `lowest` are left out, except each pair's highest.
        """
        batch = MentionBatch._make(field.to_dense(self.device) for field in mentions)
        tables = self.model.relate(self._caller.encoded, self._token_batch(marked) if marked else None, batch)
        pairs = batch.mask[:, :, None] & batch.mask[:, None, :]
        margins = tables.margins[pairs]
        kept = ~(margins < margins.amax(dim=1, keepdim=True).clamp(max=lowest))
        indices = kept.flatten().nonzero()[:, 0].cpu().numpy().astype(np.min_scalar_type(kept.numel()))
        sparse = SparseArray(tuple(margins.shape), indices, margins[kept].cpu().numpy())
        others = tables.coreference[..., None], tables.status_factors, tables.sentence_attention
        return sparse, torch.cat(others, dim=-1)[pairs].cpu().numpy()

    def release(self) -> None:
        self._caller.encoded = None

    def _token_batch(self, arrays: list[np.ndarray]) -> TokenBatch:
        return TokenBatch._make(torch.from_numpy(array).to(self.device) for array in arrays)


class TorchBackend:
    max_windows = 256

    def __init__(self, forward: ForwardPass, marker: int, batch_tokens: int | None = None) -> None:
        two_pass, on_gpu = forward.describe()
        self.forward, self.marker = forward, marker if two_pass else None
        self.batch_tokens = batch_tokens or (GPU_BATCH_TOKENS if on_gpu else 1)
        self._lock = threading.Lock()  # so that the device holds the states of one batch for each process

    @property
    def loadings(self) -> np.ndarray | None:
        return self.forward.loadings()

    def score(
        self, windows: Sequence[Window], known: Sequence[list[WordSpan]] = (), lowest: float = -np.inf
    ) -> list[WindowScores]:
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index].token_ids))
        scores: dict[int, WindowScores] = {}
        while waiting:
            longest = len(windows[waiting[0]].token_ids)
            batch = waiting[: max(1, self.batch_tokens // longest)]
            inputs = [windows[i] for i in batch], [known[i] for i in batch if known]
            with self._lock:
                try:
                    scores.update(zip(batch, self._score_batch(*inputs, lowest), strict=True))
                    del waiting[: len(batch)]
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self.batch_tokens = len(batch) // 2 * longest
                finally:
                    self.forward.release()
        return [scores[index] for index in range(len(windows))]

    def _score_batch(
        self, windows: Sequence[Window], known: Sequence[list[WordSpan]], lowest: float
    ) -> list[WindowScores]:
        logits = self.forward.tag([field.numpy() for field in TokenBatch.of(windows)])
        found = known or [decode_mentions(*pair) for pair in zip(windows, logits, strict=True)]
        if max(map(len, found)) < 2:
            return [WindowScores.without_pairs(mentions) for mentions in found]
        layouts = [lay_out(*pair, self.marker) for pair in zip(windows, found, strict=True)]
        marked = None if self.marker is None else [field.numpy() for field in TokenBatch.of(layouts)]
        batch = [SparseArray.of(field.numpy()) for field in MentionBatch.of(layouts)]
        sparse, others = self.forward.relate(marked, batch, lowest)
        margins = np.full(sparse.shape, -np.inf, np.float32)
        margins.put(sparse.indices.astype(np.int64), sparse.values)
        sentences = max(len(window.sentences) for window in windows)
        tables = others[:, 0], margins, others[:, -sentences:], others[:, 1:-sentences]
        scores, end = [], 0
        for window, mentions in zip(windows, found, strict=True):
            count = len(mentions)
            start, end = end, end + count**2
            coreference, relations, attention, factors = (
                table[start:end].reshape(count, count, *table.shape[1:]) for table in tables
            )
            attention = attention[..., : len(window.sentences)]
            scores.append(WindowScores(mentions, coreference, relations, attention, factors))
        return scores
