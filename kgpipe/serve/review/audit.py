"""Estimates a graph's precision from verdicts on a random sample of its facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.facts import Fact, Filter, select_facts

_Z = 1.96  # for 95% intervals
_BAND_EDGES = 0.0, 0.5, 0.7, 0.8, 0.9, 1.0
FEWEST_FOR_A_THRESHOLD = 10


class Judgement(NamedTuple):
    confidence: float
    is_right: bool


@dataclass(frozen=True)
class Estimate:
    """Of the facts whose confidence lies in a range."""

    min_confidence: float
    max_confidence: float
    judged: int
    right: int
    precision: float
    low: float
    high: float


@dataclass(frozen=True)
class Audit:
    overall: Estimate
    by_confidence: list[Estimate]
    wanted_precision: float
    threshold: Estimate | None  # the lowest at which the sample reaches the wanted precision
    cautious_threshold: Estimate | None  # the lowest at which the whole interval does


def sample_facts(db: Database, only: Filter, size: int, seed: str | None = None) -> list[Fact]:
    """A simple random sample of the facts that have evidence, in random order. A larger one extends it.

    Each snapshot has its own by default: once corrected, an earlier sample would have no mistakes left.
    """
    return select_facts(
        db, "doc_count > 0", [], only, size, order="md5(? || fact_id)", order_values=[seed or db.version]
    )


def audit(judgements: Sequence[Judgement], wanted_precision: float) -> Audit | None:
    if not judgements:
        return None
    bands = (_estimate(judgements, *edges) for edges in pairwise(_BAND_EDGES))
    # Thresholds that keep the same judged facts are one, and the highest of them claims the least.
    by_size = {e.judged: e for step in range(101) if (e := _estimate(judgements, step / 100, 1.0))}
    candidates = [estimate for size, estimate in by_size.items() if size >= FEWEST_FOR_A_THRESHOLD]
    return Audit(
        by_size[len(judgements)],
        list(filter(None, bands)),
        wanted_precision,
        next((e for e in candidates if e.precision >= wanted_precision), None),
        next((e for e in candidates if e.low >= wanted_precision), None),
    )


def wilson_interval(right: int, judged: int) -> tuple[float, float]:
    """Wilson (1927), which holds for small samples and near 0 and 1."""
    centre = (right + _Z**2 / 2) / (judged + _Z**2)
    margin = _Z * sqrt(right * (judged - right) / judged + _Z**2 / 4) / (judged + _Z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def _estimate(judgements: Sequence[Judgement], start: float, end: float) -> Estimate | None:
    verdicts = [j.is_right for j in judgements if start <= j.confidence and (j.confidence < end or end == 1)]
    right, judged = sum(verdicts), len(verdicts)
    return (
        Estimate(start, end, judged, right, right / judged, *wilson_interval(right, judged))
        if judged
        else None
    )
