"""The pair heads of `torch/tag.py` for one window, on ONNX Runtime.

Shapes: M mentions, A anchors, L tokens, S sentences, K pairs that reach the fine table.
"""

import numpy as np
from onnxruntime import RunOptions

from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.layout import PAIR_FEATURES, Layout
from kgpipe.extract.model.weights import Weights
from kgpipe.extract.onnx.encoder import Encoded
from kgpipe.extract.onnx.graph import GraphBuilder, Precision

# A pair that the coarse table scores below this, for both tasks, skips the fine table.
FINE_THRESHOLD = -2.0
_SKIPPED = -12.0
_LARGE_TABLE = 80  # mentions; beyond this, the memory arena is shrunk after the call


def _number(value: float) -> np.ndarray:
    return np.array(value, np.float32)


class _HeadsGraph(GraphBuilder):
    def __init__(self, weights: Weights, config: ModelConfig, precision: Precision) -> None:
        super().__init__(precision)
        self.weights, self.form = weights, config.architecture
        self.width = config.encoder_config["hidden_size"]
        self.attention_heads = config.encoder_config["num_attention_heads"]
        for name in Encoded._fields:
            self.input(name, "L", self.width)
        self.input("anchors", "A", data_type="int64")
        self.input("types", "M", data_type="int64")
        self.input("cells", "M * M", data_type="int64")
        self.input("pooling", "M", "A")
        self.input("features", "M", "M", PAIR_FEATURES)
        self.input("token_sentences", "L", "S")
        self.input("same_sentence", "M", "M")
        self.input("diagonal", "M", "M")

    def fill_tables(self, fine_threshold: float) -> list[str]:
        """The pairs that reach the fine table [K], their scores [K, outputs], and their attention [K, S]."""
        step, form = self.step, self.form
        mentions = step("MatMul", "pooling", step("Gather", "hidden", "anchors"))
        mentions = step("Add", mentions, step("Gather", self.weights["types.weight"], "types"))
        attention = self.attention()
        features = "features" if form.pair_features else step("Mul", "features", _number(0))
        flat_features = self.reshape(features, -1, PAIR_FEATURES)
        context = self.localized_context(attention, "cells")
        coarse = self.transpose(self.score("coarse", mentions, context, flat_features, "cells"), 1, 0)
        coreference, relation = (
            step("Reshape", table, step("Shape", "diagonal"))
            for table in self.node("Split", coarse, outputs=2, num_outputs=2)
        )
        mentions = self.convolve(mentions, coreference, relation)

        mirrored = self.transpose(coreference, 1, 0)
        selected = step("Greater", step("Max", coreference, mirrored, relation), _number(fine_threshold))
        selected = step("And", selected, step("Less", "diagonal", _number(1)))
        # A mention has no relation to itself, but the first cell keeps K above 0, which a reshape needs.
        selected = step("Or", self.reshape(selected, -1), step("Equal", "cells", np.array(0)))
        pairs = self.reshape(step("NonZero", selected), -1)
        flat_features = step("Gather", flat_features, pairs)
        if form.cluster_context:
            likely = step("Sigmoid", step("Mul", step("Add", coreference, mirrored), _number(0.5)))
            cluster = self.normalise(step("Max", likely, "diagonal"))
            attention = step("MatMul", attention, self.transpose(cluster, 1, 0))
            by_head = step("MatMul", cluster, self.reshape(features, 0, -1))
            pooled = step("MatMul", cluster, self.reshape(by_head, 0, -1, PAIR_FEATURES))
            pooled = step("Gather", self.reshape(pooled, -1, PAIR_FEATURES), pairs)
            flat_features = step("Concat", flat_features, pooled, axis=1)
        context = self.localized_context(attention, pairs)
        fine = self.score("fine", mentions, context, flat_features, pairs)
        return [pairs, fine, step("MatMul", context, "token_sentences")]

    def attention(self) -> str:
        """The last layer's attention, for the mentions' rows alone: [L * heads, M]."""
        step, size = self.step, self.width // self.attention_heads
        queries = step("Mul", step("Gather", "queries", "anchors"), _number(size**-0.5))
        queries = self.transpose(self.reshape(queries, 0, -1, size), 1, 0, 2)
        keys = self.reshape(self.transpose("keys", 1, 0), self.attention_heads, size, -1)
        # The floor keeps later products out of the denormal range, where arithmetic is slow.
        rows = step("Add", step("Softmax", step("MatMul", queries, keys)), _number(1e-13))
        # The runtime transposes two axes far faster than three.
        by_token = self.transpose(step("Flatten", step("MatMul", "pooling", rows), axis=2), 1, 0)
        return step("Flatten", self.reshape(by_token, 0, self.attention_heads, -1), axis=2)

    def localized_context(self, attention: str, pairs: str) -> str:
        """q of section 3.2.1: [K, L]."""
        step = self.step
        shape = step("Concat", np.array([-1, self.attention_heads]), step("Shape", "types"), axis=0)
        by_token = step("Reshape", attention, shape)
        overlap = self.reshape(step("MatMul", self.transpose(by_token, 0, 2, 1), by_token), 0, -1)
        return self.normalise(step("Gather", self.transpose(overlap, 1, 0), pairs))

    def normalise(self, rows: str) -> str:
        totals = self.step("Add", self.step("ReduceSum", rows, np.array([1])), _number(1e-12))
        return self.step("Mul", rows, self.step("Reciprocal", totals))

    def convolve(self, mentions: str, coreference: str, relation: str) -> str:
        step = self.step
        graphs = {
            "coreference": step("Softmax", coreference),
            "relation": step("Softmax", relation),
            "syntax": self.normalise("same_sentence"),
        }
        for number in range(self.form.graph_layers):
            messages = [step("MatMul", graphs[edge], mentions) for edge in self.form.edge_types]
            weight, bias = (self.weights[f"graph.{number}.edges.{part}"] for part in ("weight", "bias"))
            update = step("Tanh", self.product(step("Concat", *messages, axis=1), weight, bias))
            mentions = step("Add", mentions, update) if self.form.residual else update
        return mentions

    def score(self, name: str, mentions: str, context: str, features: str, pairs: str) -> str:
        """`PairScorer`, for the cells `pairs` of the flattened table."""
        step, block = self.step, self.form.block

        def weight(layer: str) -> np.ndarray:
            return self.weights[f"{name}.{layer}.weight"]

        width, count = len(weight("mention")) // 2, step("Shape", "types")
        projected = self.product(mentions, weight("mention"), self.weights[f"{name}.mention.bias"])
        as_head, as_tail = self.node("Split", projected, outputs=2, axis=1, num_outputs=2)
        heads = step("Gather", as_head, step("Div", pairs, count))
        tails = step("Gather", as_tail, step("Mod", pairs, count))
        z = step("Gemm", features, weight("features").T, step("Concat", heads, tails, axis=1))
        if name == "fine":  # which has fewer pairs than tokens, where the coarse table has more
            z = step("Add", self.product(step("MatMul", context, "hidden"), weight("context")), z)
        else:
            z = step("Gemm", context, self.product("hidden", weight("context")), z)
        z = step("Tanh", z)
        # With pairs on the last axis, the outer products run over long rows.
        head, tail = self.node("Split", self.transpose(z, 1, 0), outputs=2, num_outputs=2)
        groups = width // block
        head, tail = self.reshape(head, groups, block, 1, -1), self.reshape(tail, groups, 1, block, -1)
        products = self.reshape(step("Mul", head, tail), width * block, -1)
        linear = self.product(z, weight("linear"), self.weights[f"{name}.linear.bias"])
        return step("Gemm", products, weight("bilinear").T, linear, transA=1)


class OnnxHeads:
    def __init__(
        self,
        weights: Weights,
        config: ModelConfig,
        precision: Precision,
        fine_threshold: float = FINE_THRESHOLD,
    ) -> None:
        graph = _HeadsGraph(weights, config, precision)
        self._session = graph.session(graph.fill_tables(fine_threshold))
        self._first_factor = 2 + len(config.relations)
        self._shrinking = RunOptions()
        self._shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")

    def __call__(self, encoded: Encoded, layout: Layout) -> tuple[np.ndarray, ...]:
        """Coreference scores, relation margins, sentence attention and status factors, each [M, M, ...]."""
        count = len(layout.types)
        inputs = {
            name: getattr(layout, name)
            for name in ("anchors", "types", "pooling", "features", "token_sentences")
        }
        inputs["same_sentence"] = (layout.sentences[:, None] == layout.sentences).astype(np.float32)
        inputs["diagonal"] = np.eye(count, dtype=np.float32)
        inputs["cells"] = np.arange(count * count)
        options = self._shrinking if count > _LARGE_TABLE else None
        pairs, fine, attention = self._session.run(None, encoded._asdict() | inputs, options)

        def table(values: np.ndarray, elsewhere: float) -> np.ndarray:
            dense = np.full((count * count, *values.shape[1:]), elsewhere, np.float32)
            dense[pairs] = values
            return dense.reshape(count, count, *values.shape[1:])

        margins, factors = fine[:, 2 : self._first_factor] - fine[:, 1:2], fine[:, self._first_factor :]
        return table(fine[:, 0], _SKIPPED), table(margins, _SKIPPED), table(attention, 0), table(factors, 0)
