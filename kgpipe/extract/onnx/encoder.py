"""The encoder on ONNX Runtime. Shapes: L tokens."""

from typing import Any, NamedTuple

import numpy as np

from kgpipe.extract.model.config import first_position
from kgpipe.extract.model.weights import Weights
from kgpipe.extract.onnx.graph import FUSED, GraphBuilder, Precision


class Encoded(NamedTuple):
    hidden: np.ndarray  # [L, width]
    queries: np.ndarray  # the last layer's, [L, width]
    keys: np.ndarray


class _EncoderGraph(GraphBuilder):
    def __init__(self, weights: Weights, config: dict[str, Any], precision: Precision) -> None:
        super().__init__(precision)
        self.weights, self.config = weights, config

    def linear(self, x: str, *layers: str) -> str:
        weight, bias = (
            np.concatenate([self.weights[f"{layer}.{part}"] for layer in layers])
            for part in ("weight", "bias")
        )
        return self.product(x, weight, bias)

    def add_and_norm(self, x: str, skip: str, layer: str) -> str:
        gain, bias = self.weights[f"{layer}.LayerNorm.weight"], self.weights[f"{layer}.LayerNorm.bias"]
        return self.layer_norm(self.step("Add", x, skip), gain, bias, self.config["layer_norm_eps"])

    def layer(self, x: str, name: str) -> tuple[str, str, str]:
        projected = self.linear(x, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        queries, keys, values = self.node(
            "Split", self.unsqueeze(projected, 0), outputs=3, axis=2, num_outputs=3
        )
        heads = self.config["num_attention_heads"]
        context = self.step("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=FUSED)
        context = self.reshape(context, -1, self.config["hidden_size"])
        x = self.add_and_norm(
            self.linear(context, f"{name}.attention.output.dense"), x, f"{name}.attention.output"
        )
        inner = self.step("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=FUSED)
        x = self.add_and_norm(self.linear(inner, f"{name}.output.dense"), x, f"{name}.output")
        return x, queries, keys

    def encode(self) -> list[str]:
        width = self.config["hidden_size"]
        x = self.add_and_norm(
            self.input("words", "L", width), self.input("positions", "L", width), "embeddings"
        )
        for number in range(self.config["num_hidden_layers"]):
            x, queries, keys = self.layer(x, f"encoder.layer.{number}")
        return [x, self.reshape(queries, -1, width), self.reshape(keys, -1, width)]


class OnnxEncoder:
    def __init__(
        self, weights: Weights, name: str, config: dict[str, Any], precision: Precision, threads: int
    ) -> None:
        prefix = f"{name}.base."
        base = {key.removeprefix(prefix): array for key, array in weights.items() if key.startswith(prefix)}
        self._words = base["embeddings.word_embeddings.weight"]
        self._shapes = weights[f"{name}.shapes.weight"]
        positions = base["embeddings.position_embeddings.weight"][first_position(config) :]
        self._positions = positions + base["embeddings.token_type_embeddings.weight"][0]
        graph = _EncoderGraph(base, config, precision)
        self._session = graph.session(graph.encode(), threads)

    def __call__(self, token_ids: np.ndarray, shapes: np.ndarray) -> Encoded:
        """One window a call: activations share a scale, so a neighbour or padding would change the result."""
        inputs = {
            "words": self._words[token_ids] + self._shapes[shapes],
            "positions": self._positions.take(np.arange(len(token_ids)), axis=0, mode="clip"),
        }
        return Encoded._make(self._session.run(None, inputs))
