"""The probability that two candidates are one entity: a logistic model, and its verdict in words."""

import json
from collections.abc import Mapping
from math import exp
from pathlib import Path
from typing import NamedTuple

from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.matching.features import (
    Features,
    context_features,
    name_features,
    shared_neighbours,
    trait_features,
)

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_MATCHES = {
    "same_place": "names of one country or region",
    "same_description": "same description",
    "same_owner": "same body of the same place",
    "middle": "same name but for a middle name",
    "generation": "same name but for Jr. or Sr.",
    "owned": "same name but for the place that it belongs to",
    "members": "a party and its members",
    "part": "part of the name",
    "short_form": "a document uses both names for one thing",
    "stated_alias": "a document says that both names are one thing's",
    "initials": "initials of the name",
    "surname": "surname of the name",
    "given": "first word of the name",
    "nickname": "familiar form of the given name",
    "reordered": "same words in another order",
    "acronym": "acronym of the name",
    "designator": "same name but for a generic word",
    "start": "start of the name",
    "end": "end of the name",
    "alias": "the model read both names as one thing in a document",
    "spacing": "same name but for spacing",
    "plural": "singular and plural of one name",
    "spelling": "spelling variant",
    "spelling_of_word": "spelling variant",
}


class Verdict(NamedTuple):
    logit: float
    match: str
    features: Features


class Scorer:
    def __init__(self, weights: Mapping[str, float] | None = None) -> None:
        self.weights = weights or json.loads(WEIGHTS_FILE.read_text("utf-8"))["weights"]

    def compare(
        self, match: str, short: Candidate, long: Candidate, attested: int = 0, enough: float = float("inf")
    ) -> Verdict:
        """Context, the costly part, can only raise a score, so it is not read once the logit is `enough`."""
        features = name_features(match, short, long, attested) | trait_features(short, long)
        logit = self.weigh(features)
        if logit < enough:
            context = context_features(match, short, long)
            features |= context
            logit += self.weigh(context)
        return Verdict(logit, match, features)

    def weigh(self, features: Features) -> float:
        weight = self.weights.get
        return sum([weight(name, 0.0) * value for name, value in features.items()])

    def objection(self, a: Candidate, b: Candidate) -> float:
        """The part of a logit that comes from conflicting traits and kinds: zero or less."""
        features = {name: v for name, v in trait_features(a, b).items() if not name.startswith("agree:")}
        if (kinds := a.differs_in_kind(b)) and not a.shape == b.shape == "place":
            features[f"kinds:{kinds}"] = 1.0
        return self.weigh(features)


def probability(logit: float) -> float:
    return 1 / (1 + exp(-max(logit, -50.0)))


def explain_within_document(match: str | None) -> str:
    """For two names of one cluster, which match so."""
    return f"{_MATCHES[match]}, within one document" if match else _MATCHES["alias"]


def explain(verdict: Verdict, a: Candidate, b: Candidate) -> str:
    parts = [_MATCHES.get(verdict.match, "same name")]
    if len(verdict.features) == 1:
        return parts[0]
    against = []
    for name, value in verdict.features.items():
        group, _, detail = name.partition(":")
        trait = detail.partition("_of_")[0].rpartition("_")[2]
        if group == "agree" and trait not in ("sort", "form"):
            parts.append(f"same {trait}")
        elif group in ("conflict", "doubt"):
            against.append(trait)
        elif group == "kinds":
            against.append("type")
        elif name == "told_apart":
            parts.append("though a text relates the two")
        elif name == "attested":
            parts.append(_MATCHES["short_form"])
        elif detail == "neighbours" and value:
            parts.append("both appear with " + ", ".join(shared_neighbours(a, b)[:3]))
        elif detail == "document":
            parts.append("a document has both")
        elif detail == "words" or (detail == "topic" and value > 0.3):
            parts.append("similar wording")
    if against:
        parts.append("despite a different " + " and ".join(dict.fromkeys(against)))
    return "; ".join(dict.fromkeys(parts))
