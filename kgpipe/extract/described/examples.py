"""Scores a relation's right and wrong examples, and sets its threshold by them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from kgpipe.extract.claims.wording import Wording
from kgpipe.extract.described.checks import ends_of
from kgpipe.extract.described.definition import Definition, Example
from kgpipe.extract.model.folder import CONFIDENCE_FLOOR
from kgpipe.records import ASSERTED, Mention, Span

if TYPE_CHECKING:
    from kgpipe.extract.claims.reader import ClaimReader

_MARGIN = 0.05  # between a threshold and the example that moved it
LEAST_SCORE = 0.01


class Scored(NamedTuple):
    example: Example
    is_right: bool
    score: float  # 0 if it is read as denied or uncertain

    def is_misjudged(self, threshold: float) -> bool:
        return (self.score >= threshold) != self.is_right


def score_example(
    reader: "ClaimReader", wording: Wording, example: Example, found: Sequence[Mention]
) -> float:
    """`found` are the model's mentions in its text, to which its ends are added if the model missed them."""
    subjects, objects = ends_of(example)
    mentions, subject = _with_end(example.text, found, subjects, wording.subject_types)
    mentions, target = _with_end(example.text, mentions, objects, wording.object_types, taken=subject)
    numbers = {old: new for new, old in enumerate(dict.fromkeys(mention.cluster for mention in mentions))}
    mentions = [replace(mention, cluster=numbers[mention.cluster]) for mention in mentions]
    pair = numbers.get(subject), numbers.get(target)
    pairs = {pair, pair[::-1]} if wording.symmetric else {pair}
    relations = reader.read(example.text, mentions, [wording], floor=LEAST_SCORE, thorough=True)
    return max(
        (
            r.confidence
            for r in relations
            if (r.subject_cluster, r.object_cluster) in pairs and r.status in ASSERTED
        ),
        default=0.0,
    )


def labelled_examples(definition: Definition) -> list[tuple[Example, bool]]:
    return [(each, True) for each in definition.right] + [(each, False) for each in definition.wrong]


def fit_threshold(scored: Sequence[Scored], default: float) -> float:
    """Of those that misjudge the fewest, the nearest to the default: a few examples say little else."""
    scores = sorted({each.score for each in scored if each.score >= CONFIDENCE_FLOOR})
    candidates = [default]
    for low, high in pairwise([CONFIDENCE_FLOOR, *scores, 1.0]):
        margin = min(_MARGIN, (high - low) / 2)
        candidates += [round(low + margin, 4), round(high - margin, 4)]
    return min(candidates, key=lambda t: (sum(each.is_misjudged(t) for each in scored), abs(t - default)))


def _with_end(
    text: str,
    mentions: Sequence[Mention],
    places: list[Span],
    types: frozenset[str],
    taken: int | None = None,
) -> tuple[list[Mention], int]:
    """The mentions, and this end's cluster among them."""
    there = [m for m in mentions if any(m.start < end and start < m.end for start, end in places)]
    if fitting := [m for m in there if m.type in types and m.cluster != taken]:
        return list(mentions), fitting[0].cluster
    cluster = 1 + max((mention.cluster for mention in mentions), default=0)
    added = [Mention(start, end, text[start:end], min(types), cluster) for start, end in places]
    return sorted([m for m in mentions if m not in there] + added, key=lambda m: m.start), cluster
