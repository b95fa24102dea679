"""The reference path, and the GPU path: length-sorted, padded batches through encoder and heads."""

import threading
from collections.abc import Sequence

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


def load_model(info: ModelInfo, device: str) -> Tag:
    weights = load_weights(info.path / WEIGHTS, info.config)
    with torch.device(device):
        model = Tag(info.config)
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return model


class TorchBackend:
    windows_together = 256

    def __init__(self, model: Tag, marker: int, device: str, batch_tokens: int | None = None) -> None:
        self.device = torch.device(device)
        self.model = model.to(self.device).eval()
        self.marker = marker if model.architecture.two_pass else None
        on_gpu = self.device.type == "cuda"
        self.batch_tokens = batch_tokens or (GPU_BATCH_TOKENS if on_gpu else 1)
        # A worker's threads share one model. Taking turns keeps one batch in GPU memory, while others decode.
        self._turn = threading.Lock()

    @property
    def loadings(self) -> np.ndarray | None:
        layer = self.model.loadings
        return None if layer is None else layer.weight.detach().cpu().numpy()

    def score(self, windows: Sequence[Window], known: Sequence[list[WordSpan]] = ()) -> list[WindowScores]:
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index].token_ids))
        scores: dict[int, WindowScores] = {}
        while waiting:
            longest = len(windows[waiting[0]].token_ids)
            batch = waiting[: max(1, self.batch_tokens // longest)]
            try:
                scored = self._score_batch([windows[i] for i in batch], [known[i] for i in batch if known])
                scores.update(zip(batch, scored, strict=True))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_tokens = len(batch) // 2 * longest
            else:
                del waiting[: len(batch)]
        return [scores[index] for index in range(len(windows))]

    @torch.inference_mode()
    def _score_batch(self, windows: Sequence[Window], known: Sequence[list[WordSpan]]) -> list[WindowScores]:
        with self._turn, mixed_precision(self.device):
            encoded, tag_logits = self.model.tag(TokenBatch.of(windows, self.device))
            found = known or [
                decode_mentions(*pair) for pair in zip(windows, tag_logits.cpu().numpy(), strict=True)
            ]
            if max(map(len, found)) < 2:
                return [WindowScores.without_pairs(mentions) for mentions in found]
            layouts = [lay_out(*pair, self.marker) for pair in zip(windows, found, strict=True)]
            marked = None if self.marker is None else TokenBatch.of(layouts, self.device)
            batch = MentionBatch.of(layouts, self.device)
            tables = self.model.relate(encoded, marked, batch)
            # The real pairs of all tables go to the host in one transfer.
            parts = [tables.coreference[..., None], tables.margins, tables.status_factors]
            joined = torch.cat([*parts, tables.sentence_attention], dim=-1)
            cells = joined[batch.mask[:, :, None] & batch.mask[:, None, :]].cpu().numpy()
        scores, bounds = [], np.cumsum([part.shape[-1] for part in parts])
        for window, mentions in zip(windows, found, strict=True):
            count = len(mentions)
            table, cells = cells[: count**2].reshape(count, count, cells.shape[1]), cells[count**2 :]
            coreference, margins, factors, attention = np.split(table, bounds, axis=-1)
            attention = attention[..., : len(window.sentences)]
            scores.append(WindowScores(mentions, coreference[..., 0], margins, attention, factors))
        return scores
