"""The rows that carry claims to facts. See `kgpipe.steps`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from kgpipe.facts.logic import Logic
from kgpipe.schema import Schema
from kgpipe.text.digests import digest, hash_number

_WEAKEST_CLAIM = 0.3

# A subject's id, a predicate, and an object's id or else its value and datatype.
Triple = tuple[str, str, str | None, str | None, str | None]


@dataclass(frozen=True)
class Policy:
    schema: Schema
    min_confidence: float
    partitions: int = 1
    thresholds: Mapping[str, float] = field(default_factory=dict)  # of the relations that have their own

    @cached_property
    def logic(self) -> Logic:
        return Logic(self.schema)

    def threshold(self, predicate: str) -> float:
        return self.thresholds.get(predicate, self.min_confidence)

    def weakest_claim(self, predicate: str) -> float:
        """Claims under the threshold still support, or deny, those of other documents."""
        return min(self.threshold(predicate), _WEAKEST_CLAIM)

    def partition(self, subject_id: str) -> int:
        return hash_number(subject_id) % self.partitions


class End(NamedTuple):
    """An entity, whose type linking may have changed."""

    entity_id: str
    type: str
    territory: tuple[str, ...] = ()  # if it is a known country or region: its key, then its countries'


class LinkedClaim(NamedTuple):
    """A `Claim` with its entities. One without a document is the user's word that the fact is right."""

    pair: str
    subject: End
    object: End | None  # None for a literal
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
    status: str
    valid_from: str | None
    valid_to: str | None
    is_listed: bool = False

    @property
    def triple(self) -> Triple:
        target = self.object.entity_id if self.object else None
        return self.subject.entity_id, self.predicate, target, self.object_value, self.object_datatype


class Fact(NamedTuple):
    """A row of the `facts` table."""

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
    ended: bool
    valid_from: str | None
    valid_to: str | None
    currency: str | None


class FactRow(NamedTuple):
    partition: int  # of its subject
    fact: tuple[Any, ...]


class EvidenceRow(NamedTuple):
    partition: int
    columns: tuple[Any, ...]
    is_implied: bool  # by what the model found, and not found itself


class WithheldRow(NamedTuple):
    partition: int
    columns: tuple[Any, ...]


class Verdict(NamedTuple):
    """A pooled fact is withheld for this cause or, with none, conflicts with its rival."""

    partition: int
    fact_id: str
    cause: str | None
    rival_id: str | None


def fact_id(triple: Triple) -> str:
    return "f" + digest("\0".join([part or "" for part in triple]), 10)


def pair_key(subject: End, target: End | None) -> str:
    """The same in both directions, so that a claim meets its inverse."""
    return " ".join(sorted((subject.entity_id, target.entity_id if target else "")))
