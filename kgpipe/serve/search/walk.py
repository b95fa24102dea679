"""Ranks passages by the chance that a short walk from the question visits them.

Each move is chosen by a softmax over its features, whose weights `kgpipe.training.search` fits. A beam keeps
the likeliest sets of visited passages.
"""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgpipe.serve.search.candidates import Candidate
from kgpipe.serve.search.moves import BRIDGE_FEATURES, PASSAGE_FEATURES, STOP_FEATURES, Move, Moves

FEATURES = {"first": PASSAGE_FEATURES, "later": PASSAGE_FEATURES + BRIDGE_FEATURES + STOP_FEATURES}
_BEAMS = (4, 4, 3)  # after the first, second and third passage
_UNLIKELY = 0.02  # a walk that is less likely goes no further
_MOST_STOPPING = 0.7  # were the walk complete, the order of the later hits would not matter
_NAMED = 0.8  # the least chance of a start from the one passage about a rare name of the question
_DISCOUNT = 0.8  # for each hop, so that a passage comes before those that it leads to

Weights = dict[str, np.ndarray]


class Reached(NamedTuple):
    score: float
    moves: tuple[Move, ...]  # the likeliest walk that ends in it


def weights_file(embedder: bool) -> Path:
    return Path(__file__).with_name("weights_with_embedder.json" if embedder else "weights.json")


@cache
def stored_weights(embedder: bool) -> Weights:
    stored = json.loads(weights_file(embedder).read_text("utf-8"))
    return {step: np.array([stored[step][name] for name in names]) for step, names in FEATURES.items()}


def chances(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = features @ weights
    odds = np.exp(scores - scores.max(initial=-np.inf))
    return odds / odds.sum()


def _with_every_name(moves: Moves, options: list[Move], odds: np.ndarray) -> np.ndarray:
    """A question that compares two things needs a walk from each, and a softmax would choose one."""
    raised = odds.copy()
    for name, rarity in moves.names_asked.items():
        rows = [row for row, (target, _) in enumerate(options) if name in (target.title, target.opening)]
        raised[rows] = np.maximum(raised[rows], _NAMED * rarity**2 * odds[rows] / odds[rows].sum())
    return raised


def walk(moves: Moves, weights: Weights) -> list[Reached]:
    """Every passage that was reached, best first."""
    scores: dict[Candidate, float] = defaultdict(float)
    likeliest: dict[Candidate, Reached] = {}
    beam = [Reached(1.0, ())]
    for depth, width in enumerate((*_BEAMS, 0)):
        totals: dict[frozenset[Candidate], float] = defaultdict(float)
        walks: dict[frozenset[Candidate], Reached] = {}
        for chance_so_far, so_far in beam:
            visited = [move.target for move in so_far]
            options, features = moves.after(visited)
            odds = chances(features, weights["later" if depth else "first"])[: len(options)]
            odds *= chance_so_far * max(1, (1 - _MOST_STOPPING) / (odds.sum() or 1))
            if not depth:
                odds = _with_every_name(moves, options, odds)
            for move, chance in zip(options, odds.tolist(), strict=True):
                reached = Reached(chance * _DISCOUNT**depth, (*so_far, move))
                scores[move.target] += reached.score
                if move.target not in likeliest or reached.score > likeliest[move.target].score:
                    likeliest[move.target] = reached
                key = frozenset((*visited, move.target))
                totals[key] += chance
                if key not in walks or reached.score > walks[key].score:
                    walks[key] = reached
        best = sorted(totals, key=lambda key: -totals[key])[:width]
        beam = [Reached(totals[key], walks[key].moves) for key in best if totals[key] > _UNLIKELY]
    order = sorted(scores, key=lambda c: (-round(scores[c], 12), c.passage.doc_id, c.passage.start))
    return [Reached(scores[candidate], likeliest[candidate].moves) for candidate in order]
