"""Fits a checker's confidence on held-out passages with labelled mentions, and scores it there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from kgpipe.evaluation.metrics.confidence import calibration_error
from kgpipe.evaluation.metrics.scores import score_sets
from kgpipe.extract.claims.folder import CheckerConfig
from kgpipe.extract.claims.reader import ClaimReader
from kgpipe.extract.claims.wording import Wording
from kgpipe.records import ASSERTED
from kgpipe.training.calibration import fit_logistic
from kgpipe.training.claims.examples import OPEN, Example, NamedRelation

Fact = tuple[int, str, int, int]  # example, relation, subject, object
_LITERALS = {"TIME", "NUM"}


class Proposal(NamedTuple):
    fact: Fact
    logits: tuple[float, float, float]


def validate(
    reader: ClaimReader, examples: Sequence[Example], relations: Mapping[str, NamedRelation]
) -> tuple[CheckerConfig, dict[str, Any]]:
    """On the bundled relations, and on the free wordings that each passage is labelled with."""
    gold: set[Fact] = set()
    proposals: list[Proposal] = []
    for number, example in enumerate(examples):
        wordings = list(_wordings(example, relations))
        for wording in wordings:
            labels = example.claims.get(wording.predicate, {})
            gold |= {
                _fact(number, wording, *ends) for ends, label in labels.items() if label.status in ASSERTED
            }
        by_name = {wording.predicate: wording for wording in wordings}
        for (name, _, subject, target, _), verdict in reader.check(example.passage, wordings):
            status = example.label(name, subject, target).status
            labelled = name in example.complete or (subject, target) in example.claims[name]
            if verdict.status in ASSERTED and labelled and status != OPEN:
                proposals.append(Proposal(_fact(number, by_name[name], subject, target), verdict.logits))
    logits = np.array([proposal.logits for proposal in proposals]).reshape(-1, 3)
    right = [proposal.fact in gold for proposal in proposals]
    intercept, screen, skim, check = fit_logistic(list(logits), right) or reader.config.confidence
    config = replace(reader.config, confidence=(intercept, screen, skim, check))
    confidences = expit(intercept + logits @ (screen, skim, check))
    found = {
        p.fact
        for p, confidence in zip(proposals, confidences, strict=True)
        if confidence >= config.min_confidence
    }
    figures: dict[str, Any] = {
        "calibration_error": calibration_error(list(zip(confidences, right, strict=True)))
    }
    for kind, named in (("bundled", True), ("free", False)):
        true, kept, proposed = (
            {fact for fact in facts if (fact[1] in relations) == named}
            for facts in (gold, found, [proposal.fact for proposal in proposals])
        )
        score = score_sets(true, kept)
        shares = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
        shares["proposed"] = score_sets(true, proposed).recall
        figures[kind] = {"facts": len(true)} | {name: round(share, 3) for name, share in shares.items()}
    return config, figures


def _wordings(example: Example, relations: Mapping[str, NamedRelation]) -> Iterator[Wording]:
    types = frozenset(mention.type for mention in example.passage.mentions)
    for name in sorted({*example.complete, *example.claims}):
        if name not in relations:
            yield Wording(name, (name,), types, types)
        elif relations[name].bundled:
            yield Wording(
                name, (relations[name].says[0],), types - _LITERALS, types, relations[name].symmetric
            )


def _fact(example: int, wording: Wording, subject: int, target: int) -> Fact:
    first, second = sorted((subject, target)) if wording.symmetric else (subject, target)
    return example, wording.predicate, first, second
