"""What follows the encoder, written once for NumPy and for PyTorch. Shapes: L tokens, M mentions."""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, Literal

import numpy as np

from kgpipe.extract.claims.passages import Passage
from kgpipe.extract.claims.positions import POSITIONS, relative_positions
from kgpipe.records import STATUSES

Array = Any
VERDICTS = (*STATUSES, "false")
_CONTEXTS, _CONTEXT_WIDTH, _PAIR_WIDTH = 2, 96, 256
_SENTENCE_GAP = 3
_SIMILARITY_SCALE = 12


def head_shapes(width: int) -> dict[str, tuple[int, ...]]:
    context = _CONTEXTS * _CONTEXT_WIDTH
    layers = {
        "screen.queries": (2 * context, width),
        "screen.keys": (context, width),
        "screen.values": (context, width),
        "screen.ends": (2 * _PAIR_WIDTH, width),
        "screen.context": (_PAIR_WIDTH, context),
        "screen.output": (_PAIR_WIDTH + 1, _PAIR_WIDTH),
        **{f"{stage}.hidden": (width, width) for stage in ("skim", "check")},
        **{f"{stage}.output": (len(VERDICTS), width) for stage in ("skim", "check")},
        "evidence.query": (width, width),
    }
    return {
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
        "screen.reach": (POSITIONS, _CONTEXTS),
        "screen.distance": (POSITIONS, _PAIR_WIDTH),
        "screen.sentence_gap": (2 * _SENTENCE_GAP + 1, _PAIR_WIDTH),
        "evidence.named": (4,),
    }


class Heads:
    def __init__(self, weights: Mapping[str, Array], arrays: ModuleType = np) -> None:
        self._weights, self._arrays = weights, arrays

    def _linear(self, x: Array, name: str) -> Array:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _mean(self, states: Array, members: np.ndarray) -> Array:
        shares = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
        return self._arrays.asarray(shares, device=states.device) @ states

    def pairs(self, passage: Passage, states: Array) -> Array:
        """[M, M, width]: a unit vector for how two mentions are related, then a score for whether they are.

        The context is what both attend to (Zhou et al. 2021).
        """
        weights, places = self._weights, np.arange(len(states))
        starts, ends = passage.mention_tokens.T
        count = len(starts)
        mentions = self._mean(states, (starts[:, None] <= places) & (places < ends[:, None]))
        queries = self._linear(mentions, "screen.queries").reshape(count, 2, _CONTEXTS, -1).swapaxes(0, 2)
        keys, values = (
            self._linear(states, name).reshape(len(states), _CONTEXTS, -1).swapaxes(0, 1)
            for name in ("screen.keys", "screen.values")
        )
        reach = weights["screen.reach"][relative_positions(starts, places).T].swapaxes(0, 2)
        logits = queries @ keys[:, None].swapaxes(2, 3) / _CONTEXT_WIDTH**0.5 + reach[:, None]
        attention = self._arrays.exp(logits - self._arrays.amax(logits, axis=3, keepdims=True)) + 1e-9
        shared = (attention[:, 0, :, None] * attention[:, 1, None]).reshape(_CONTEXTS, count * count, -1)
        context = (shared @ values / shared.sum(axis=2, keepdims=True)).swapaxes(0, 1)
        sides = self._linear(mentions, "screen.ends")
        sentences = passage.token_sentences[starts]
        gaps = (sentences[:, None] - sentences).clip(-_SENTENCE_GAP, _SENTENCE_GAP) + _SENTENCE_GAP
        hidden = (
            self._linear(context.reshape(count * count, -1), "screen.context").reshape(count, count, -1)
            + sides[:, None, :_PAIR_WIDTH]
            + sides[None, :, _PAIR_WIDTH:]
            + weights["screen.distance"][relative_positions(starts, starts)]
            + weights["screen.sentence_gap"][gaps]
        )
        output = self._linear(hidden.reshape(count * count, -1).clip(min=0), "screen.output")
        direction = output[:, :-1] / (output[:, :-1] ** 2).sum(axis=1, keepdims=True) ** 0.5
        return self._arrays.concatenate([direction, output[:, -1:]], axis=1).reshape(count, count, -1)

    def relation(self, pattern: Passage, states: Array) -> Array:
        """Its product with a pair's vector is the logit that the wording holds for that pair."""
        pair = self.pairs(pattern, states)[0, 1]
        return self._arrays.concatenate([pair[:-1] * _SIMILARITY_SCALE, self._arrays.ones_like(pair[-1:])])

    def verdicts(self, claims: Array, stage: Literal["skim", "check"]) -> Array:
        """[claims, verdicts], as logits."""
        x = self._linear(claims, f"{stage}.hidden")
        return self._linear(x * (1 + self._arrays.tanh(0.851 * x)) / 2, f"{stage}.output")  # nearly GELU

    def evidence(
        self, passage: Passage, states: Array, claims: Array, ends: Sequence[tuple[int, int]]
    ) -> Array:
        """[claims, sentences]: logits for the sentence that states each."""
        members = passage.token_sentences == np.arange(len(passage.sentences))[:, None]
        named = np.zeros((len(ends), len(members)), int)
        for row, (subject, target) in zip(named, ends, strict=True):
            row[passage.sentences_naming(subject)] += 1
            row[passage.sentences_naming(target)] += 2
        match = self._linear(claims, "evidence.query") @ self._mean(states, members).T
        return match / states.shape[1] ** 0.5 + self._weights["evidence.named"][named]
