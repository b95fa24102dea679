"""Pools the claims of single documents into facts, and marks the facts that contradict each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from kgpipe.facts.confidence import combined_confidence
from kgpipe.facts.conflicts import Value, contradicted, entity_value, literal_value
from kgpipe.schema import Schema
from kgpipe.text.digests import digest


class LinkedClaim(NamedTuple):
    """A `Claim` with its entities, whose types linking may have changed. A literal has no id or type."""

    pair: str
    subject_id: str
    subject_type: str
    object_id: str | None
    object_type: str | None
    doc_id: str
    subject_cluster: int
    predicate: str
    object_cluster: int
    object_value: str | None
    object_datatype: str | None
    confidence: float
    spans: Sequence[Any]
    date: str | None
    signature: bytes


class Fact(NamedTuple):
    """A row of the `facts` table, and last the type of its object."""

    fact_id: str
    subject_id: str
    predicate: str
    predicate_label: str
    object_id: str | None
    object_value: str | None
    object_datatype: str | None
    confidence: float
    doc_count: int
    conflict: bool
    first_seen: str | None
    last_seen: str | None
    object_type: str | None


def fact_id(triple: Sequence[str | None]) -> str:
    return "f" + digest("\0".join(part or "" for part in triple), 10)


def pair_key(subject_id: str, object_id: str | None) -> str:
    """The same in both directions, so that a claim meets its inverse."""
    return " ".join(sorted((subject_id, object_id or "")))


def pool_claims(claims: Iterable[LinkedClaim], schema: Schema) -> Iterator[tuple[Fact, list[LinkedClaim]]]:
    """Each fact with its evidence."""
    by_triple = defaultdict(list)
    for claim in claims:
        if _is_allowed(claim, schema):
            target = claim.object_id, claim.object_value, claim.object_datatype
            by_triple[claim.subject_id, claim.predicate, *target].append(claim)
    for triple, evidence in by_triple.items():
        # A document counts once, however many of its clusters state the fact.
        best: dict[str, tuple[float, bytes]] = {}
        for claim in evidence:
            best[claim.doc_id] = max((claim.confidence, claim.signature), best.get(claim.doc_id, (0.0, b"")))
        dates = [claim.date for claim in evidence if claim.date]
        fact = Fact(
            fact_id(triple),
            *triple[:2],
            schema.relations[triple[1]].label,
            *triple[2:],
            combined_confidence(best.values()),
            len(best),
            False,
            min(dates, default=None),
            max(dates, default=None),
            evidence[0].object_type,
        )
        yield fact, evidence


def mark_conflicts(facts: Iterable[Fact], schema: Schema) -> list[Fact]:
    """Takes all the facts of some subjects, and sorts them by triple."""
    ordered = sorted(facts, key=lambda f: (f.subject_id, f.predicate, *(part or "" for part in f[4:7])))
    rivals = defaultdict(list)
    for position, fact in enumerate(ordered):
        if schema.relations[fact.predicate].single_valued:
            rivals[fact.subject_id, fact.predicate].append(position)
    for positions in (positions for positions in rivals.values() if len(positions) > 1):
        values = [_value(ordered[position], schema) for position in positions]
        for position, conflict in zip(positions, contradicted(values), strict=True):
            ordered[position] = ordered[position]._replace(conflict=conflict)
    return ordered


def _is_allowed(claim: LinkedClaim, schema: Schema) -> bool:
    if claim.object_type is None:  # a literal, whose range linking cannot have changed
        domain = schema.relations[claim.predicate].domain
        return not domain or claim.subject_type in domain
    fits = schema.allows(claim.subject_type, claim.predicate, claim.object_type)
    return fits and claim.subject_id != claim.object_id


def _value(fact: Fact, schema: Schema) -> Value | None:
    if fact.object_id and fact.object_type:
        return entity_value(fact.object_id, schema.types[fact.object_type].kind)
    return literal_value(fact.object_value or "", fact.object_datatype or "")
