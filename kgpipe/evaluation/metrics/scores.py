"""Precision, recall and F1 as sums, so that documents add up to a micro average."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    right: float = 0  # of what was predicted
    predicted: float = 0
    found: float = 0  # of the gold
    gold: float = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.right + other.right,
            self.predicted + other.predicted,
            self.found + other.found,
            self.gold + other.gold,
        )

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.found / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


def score_sets(gold: set, predicted: set) -> Score:
    shared = len(gold & predicted)
    return Score(shared, len(predicted), shared, len(gold))
