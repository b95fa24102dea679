"""The CPU path: one window at a time on ONNX Runtime, mostly in int8."""

from collections.abc import Sequence

import numpy as np

from kgpipe.extract.decoding.candidates import WindowScores
from kgpipe.extract.decoding.mentions import decode_mentions
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.layout import WordSpan, lay_out
from kgpipe.extract.model.tokens import Window
from kgpipe.extract.model.weights import Weights
from kgpipe.extract.onnx.encoder import OnnxEncoder
from kgpipe.extract.onnx.graph import Precision
from kgpipe.extract.onnx.heads import OnnxHeads

_WIDEST_IN_INT8 = 384  # wider encoders have outlier features, and need mixed precision


class CpuBackend:
    max_windows = 16

    def __init__(self, weights: Weights, config: ModelConfig, marker: int, threads: int) -> None:
        precision: Precision = "int8" if config.encoder_config["hidden_size"] <= _WIDEST_IN_INT8 else "mixed"
        self.encoder = OnnxEncoder(weights, "encoder", config.encoder_config, precision, threads)
        self.mention_encoder = self.encoder
        self.marker: int | None = None
        if config.architecture.two_pass:
            self.mention_encoder = OnnxEncoder(
                weights, "mention_encoder", config.encoder_config, precision, threads
            )
            self.marker = marker
        self.tagger, self.tagger_bias = weights["tagger.weight"].T.copy(), weights["tagger.bias"]
        self.loadings = weights.get("loadings.weight")
        self.heads = OnnxHeads(weights, config, precision)

    def score(
        self, windows: Sequence[Window], known: Sequence[list[WordSpan]] = (), lowest: float = -np.inf
    ) -> list[WindowScores]:
        """Runs each step on all windows before the next, since the encoder evicts the processor's caches."""
        encoded = [self.mention_encoder(window.token_ids, window.shapes) for window in windows]
        logits = [states.hidden @ self.tagger + self.tagger_bias for states in encoded]
        found = known or [decode_mentions(*pair) for pair in zip(windows, logits, strict=True)]
        layouts = {
            index: lay_out(windows[index], mentions, self.marker)
            for index, mentions in enumerate(found)
            if len(mentions) > 1
        }
        if self.marker is not None:
            for index, layout in layouts.items():
                encoded[index] = self.encoder(layout.token_ids, layout.shapes)
        return [
            WindowScores(mentions, *self.heads(encoded[index], layouts[index]))
            if index in layouts
            else WindowScores.without_pairs(mentions)
            for index, mentions in enumerate(found)
        ]
