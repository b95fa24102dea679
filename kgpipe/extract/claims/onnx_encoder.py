"""The checker's encoder on ONNX Runtime. Shapes: C sequences of T tokens, beside a passage of L."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgpipe.extract.claims.folder import HEAD_WIDTH, LAYER_NORM_EPSILON, count_layers
from kgpipe.extract.claims.passages import NO_ENTITY, Tokens
from kgpipe.extract.claims.positions import POSITIONS, TO_PASSAGE, relative_positions, same_entity
from kgpipe.extract.model.weights import Weights
from kgpipe.extract.onnx.graph import FUSED, GraphBuilder, Precision

_SCALE = np.float32((3 * HEAD_WIDTH) ** -0.5)
_LENGTH_STEP = 4
_CLAIMS_IN_CALL = 32
_HIDDEN = -1e4
_GELU_ZERO = 12  # its outputs are never below -0.17


class Memory(NamedTuple):
    entities: np.ndarray
    arrays: list[np.ndarray]  # each layer's keys, [1, heads, width, L], and values, [1, heads, L, width]


class _Graph(GraphBuilder):
    def __init__(self, weights: Weights, precision: Precision) -> None:
        super().__init__(precision)
        self.weights = weights
        self.width = weights["positions"].shape[1]
        self.heads = self.width // HEAD_WIDTH

    def linear(self, x: str, name: str, zero: int = 128) -> str:
        return self.product(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], zero)

    def norm(self, x: str, name: str) -> str:
        return self.layer_norm(
            x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], LAYER_NORM_EPSILON
        )

    def attend(self, x: str, layer: int) -> list[str]:
        """The context, then the keys and values for a memory."""
        step, heads = self.step, self.heads
        weight, bias = (self.weights[f"{layer}.qkv.{part}"].copy() for part in ("weight", "bias"))
        weight[: self.width] *= _SCALE
        bias[: self.width] *= _SCALE
        positions = np.einsum("pw,ow->po", self.weights["positions"], weight) + bias
        position_queries, position_keys, _ = positions.reshape(POSITIONS, 3, heads, -1).transpose(1, 2, 0, 3)
        projected = self.transpose(step("Reshape", self.product(x, weight, bias), "shape"), 0, 2, 1, 3)
        queries, keys, values = self.node("Split", projected, outputs=3, axis=1, num_outputs=3)
        keys = self.transpose(keys, 0, 1, 3, 2)
        to_positions = step("MatMul", queries, position_keys.transpose(0, 2, 1))
        own = step(
            "Sum",
            step("MatMul", queries, keys),
            step("GatherElements", to_positions, "positions", axis=3),
            step("GatherElements", step("MatMul", position_queries, keys), "positions", axis=2),
        )
        # All of a passage's tokens have one position, so its terms need no table.
        passage_keys = self.input(f"keys{layer}", 1, heads, HEAD_WIDTH, "L")
        passage_values = self.input(f"values{layer}", 1, heads, "L", HEAD_WIDTH)
        passage = step(
            "Add",
            step("MatMul", step("Add", queries, position_queries[:, TO_PASSAGE, None]), passage_keys),
            step("Gather", to_positions, np.array([TO_PASSAGE]), axis=3),
        )
        scores = step("Add", step("Concat", passage, own, axis=3), "mask")
        if (lift := self.weights[f"same_entity.{layer}"]).any():
            scores = step("Add", scores, step("Mul", "same_entity", lift[:, None, None]))
        to_passage, to_own = self.node("Split", step("Softmax", scores, axis=3), "lengths", outputs=2, axis=3)
        context = step("Add", step("MatMul", to_passage, passage_values), step("MatMul", to_own, values))
        return [self.reshape(self.transpose(context, 0, 2, 1, 3), -1, self.width), keys, values]

    def encode(self) -> list[str]:
        self.input("shape", 4, data_type="int64")
        self.input("lengths", 2, data_type="int64")
        self.input("positions", "C", self.heads, "T", "T", data_type="int32")
        self.input("mask", "C", 1, 1, "K")
        self.input("same_entity", "C", 1, "T", "K")
        x, memory = self.norm(self.input("words", "N", self.width), "words_norm"), []
        for layer in range(count_layers(self.weights)):
            context, *remembered = self.attend(x, layer)
            memory += remembered
            x = self.norm(
                self.step("Add", x, self.linear(context, f"{layer}.attended")), f"{layer}.attended_norm"
            )
            inner = self.step("Gelu", self.linear(x, f"{layer}.inner"), domain=FUSED)
            x = self.norm(
                self.step("Add", x, self.linear(inner, f"{layer}.output", _GELU_ZERO)), f"{layer}.output_norm"
            )
        return [x, *memory]


class OnnxEncoder:
    """A claim's result does not depend on the others of its call, to the last bit."""

    def __init__(self, weights: Weights, threads: int, precision: Precision = "int8_rows") -> None:
        graph = _Graph(
            {name.removeprefix("encoder.base."): array for name, array in weights.items()}, precision
        )
        self._words, self._heads = weights["encoder.base.words.weight"], graph.heads
        self._outputs = graph.encode()
        self._session = graph.session(self._outputs, threads)
        layers = range(count_layers(weights))
        self._memory_names = [f"{kind}{layer}" for layer in layers for kind in ("keys", "values")]
        shapes = [(1, graph.heads, HEAD_WIDTH, 1), (1, graph.heads, 1, HEAD_WIDTH)] * len(layers)
        self._blank = Memory(np.array([NO_ENTITY]), [np.zeros(shape, np.float32) for shape in shapes])

    def read(self, passage: Tokens) -> tuple[np.ndarray, Memory]:
        states, *arrays = self._run([passage], len(passage.ids), self._blank, self._outputs)
        return states, Memory(passage.entities, arrays)

    def skim(self, memory: Memory, claims: Sequence[Tokens]) -> np.ndarray:
        """The mean state of each claim."""
        by_length = defaultdict(list)
        for number, claim in enumerate(claims):
            by_length[len(claim.ids) + -len(claim.ids) % _LENGTH_STEP].append(number)
        means = np.empty((len(claims), self._words.shape[1]), np.float32)
        for length, numbers in by_length.items():
            for start in range(0, len(numbers), _CLAIMS_IN_CALL):
                part = numbers[start : start + _CLAIMS_IN_CALL]
                (states,) = self._run([claims[n] for n in part], length, memory, self._outputs[:1])
                for number, own in zip(part, np.split(states, len(part)), strict=True):
                    means[number] = own[: len(claims[number].ids)].mean(axis=0)
        return means

    def _run(
        self, sequences: Sequence[Tokens], length: int, memory: Memory, outputs: list[str]
    ) -> list[np.ndarray]:
        count, remembered = len(sequences), len(memory.entities)
        ids, entities = np.zeros((count, length), int), np.full((count, remembered + length), NO_ENTITY)
        mask = np.zeros((count, 1, 1, remembered + length), np.float32)
        entities[:, :remembered] = memory.entities
        mask[..., :remembered] = _HIDDEN * (memory is self._blank)
        for row, tokens in enumerate(sequences):
            size = len(tokens.ids)
            ids[row, :size], entities[row, remembered : remembered + size] = tokens
            mask[row, ..., remembered + size :] = _HIDDEN
        positions = relative_positions(np.arange(length), np.arange(length)).astype(np.int32)
        inputs = {
            "words": self._words[ids.ravel()],
            "shape": np.array([count, length, 3 * self._heads, HEAD_WIDTH]),
            "lengths": np.array([remembered, length]),
            "positions": np.tile(positions, (count, self._heads, 1, 1)),
            "mask": mask,
            "same_entity": same_entity(entities[:, remembered:], entities)[:, None],
        }
        return list(
            self._session.run(outputs, inputs | dict(zip(self._memory_names, memory.arrays, strict=True)))
        )
