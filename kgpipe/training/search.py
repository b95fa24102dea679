"""Fits the weights of the search's walk, and writes `serve/search/weights.json`.

python -m kgpipe.training.search --half odd musique.jsonl.gz=kg1 hotpotqa.jsonl.gz=kg2 ...

Each pair is a file of questions and a graph of its passages. The fit maximises the chance that a walk
visits exactly a question's supporting passages, in any order.
"""

import argparse
import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from kgpipe.evaluation.search import Case, cases_in
from kgpipe.evaluation.search_questions import read_questions
from kgpipe.serve.search.candidates import Candidate
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.moves import Moves
from kgpipe.serve.search.walk import FEATURES, Weights, chances, weights_file
from kgpipe.serve.snapshot import Snapshot

_PENALTY = 0.15  # on the squared weights
_UNREACHABLE = 1e-4  # the chance given to a supporting passage that no move leads to
_SINGLE_HOP = 0.3  # what a single-hop question counts for
_FIRST = len(FEATURES["first"])
_STOP = -1


class Choice(NamedTuple):
    features: np.ndarray
    leads_to: dict[int, np.ndarray]  # the rows that reach each supporting passage, or that stop


class Example(NamedTuple):
    size: int
    choices: dict[frozenset[int], Choice]  # by the supporting passages that have been visited


def example_of(case: Case, moves: Moves) -> Example:
    size, choices = len(case.supporting), {}
    reached: dict[int, Candidate] = {}
    for depth in range(size + 1 if size > 1 else 1):
        for visited in combinations(sorted(reached), depth):
            options, features = moves.after([reached[number] for number in visited])
            leads_to = {_STOP: np.array([len(options)])} if depth == size else {}
            for number in set(range(size)) - set(visited):
                ids = case.supporting[number]
                if rows := [row for row, move in enumerate(options) if move.target.passage.doc_id in ids]:
                    leads_to[number] = np.array(rows)
                    reached.setdefault(number, options[rows[0]].target)
            choices[frozenset(visited)] = Choice(features, leads_to)
    return Example(size, choices)


def _likelihood(example: Example, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """With its gradient. Worked backwards from the set of all supporting passages."""
    onward: dict[frozenset[int], tuple[float, np.ndarray]] = {}
    for visited, (features, leads_to) in sorted(example.choices.items(), key=lambda item: -len(item[0])):
        part = slice(_FIRST, None) if visited else slice(_FIRST)
        total, gradient = _UNREACHABLE ** max(example.size - len(visited), 1), np.zeros(len(weights))
        odds = chances(features, weights[part])
        expected = odds @ features
        for number, rows in leads_to.items():
            rest, rest_gradient = onward.get(visited | {number}, (1.0, np.zeros(len(weights))))
            chance = odds[rows].sum()
            total += chance * rest
            gradient += chance * rest_gradient
            gradient[part] += rest * (odds[rows] @ features[rows] - chance * expected)
        onward[visited] = total, gradient
    return onward[frozenset()]


def loss(weights: np.ndarray, examples: Sequence[Example], penalty: float) -> tuple[float, np.ndarray]:
    total, gradient = penalty * weights @ weights, 2 * penalty * weights
    for example in examples:
        likelihood, slope = _likelihood(example, weights)
        share = 1 if example.size > 1 else _SINGLE_HOP
        total -= share * np.log(likelihood)
        gradient -= share * slope / likelihood
    return total, gradient


def fit(examples: Sequence[Example], penalty: float = _PENALTY) -> Weights:
    start = np.array([float(name.startswith("bm25")) for names in FEATURES.values() for name in names])
    weights = minimize(loss, start, (examples, penalty), "L-BFGS-B", jac=True, tol=1e-5).x
    return {"first": weights[:_FIRST], "later": weights[_FIRST:]}


def write_weights(weights: Weights, path: Path) -> None:
    named = {
        step: dict(zip(FEATURES[step], row.round(3).tolist(), strict=True)) for step, row in weights.items()
    }
    path.write_text(json.dumps(named, indent=1) + "\n", "utf-8")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", nargs="+", metavar="QUESTIONS=GRAPH")
    parser.add_argument("--half", choices=("odd", "even"), help="only these questions, counting from 1")
    parser.add_argument("--embedder", action="store_true", help="fit the weights for a search that has one")
    args = parser.parse_args(argv)
    examples = []
    for pair in args.pairs:
        path, _, folder = pair.partition("=")
        index, questions = Index(Snapshot.open(folder), args.embedder), read_questions(Path(path), args.half)
        cases = cases_in(
            index, [*questions, *(hop for question in questions for hop in question.single_hops)]
        )
        examples += [example_of(case, Moves(case.question, index)) for case in cases]
    write_weights(fit(examples), weights_file(args.embedder))


if __name__ == "__main__":
    main()
