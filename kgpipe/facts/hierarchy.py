"""Follows facts upwards, one step a round, to find what a value lies within and which facts close a cycle."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgpipe.facts.rivals import Container, Dependents, Value
from kgpipe.facts.rows import End, Policy, Verdict

ROUNDS = 3  # so cycles of up to four facts are found
_MOST_PARENTS = 8


class Parents(NamedTuple):
    child_id: str
    edges: list[tuple[tuple[float, str], str, End]]  # a fact's weight and id, its predicate and its object


class CycleSearch(NamedTuple):
    """Facts that are all better supported than one lead from its object to here."""

    entity_id: str
    predicate: str
    subject_id: str
    strength: tuple[float, str]
    dependents: Dependents


class ContainerSearch(NamedTuple):
    entity_id: str
    question: str
    value_id: str


def find_rivals(_: Policy, question: str, values: Iterable[Value]) -> Iterator[Value | ContainerSearch]:
    """Most questions have one answer, and go no further."""
    if len(found := list(values)) > 1:
        yield from found
        yield from (ContainerSearch(v.object.entity_id, question, v.object.entity_id) for v in found)


def climb(
    policy: Policy,
    entity_id: str,
    parents: Iterable[Parents],
    cycles: Iterable[CycleSearch],
    containers: Iterable[ContainerSearch],
) -> Iterator[Parents | CycleSearch | ContainerSearch | Container | Verdict]:
    if not (edges := sorted([edge for row in parents for edge in row.edges], reverse=True)[:_MOST_PARENTS]):
        return
    yield Parents(entity_id, edges)
    for search in cycles:
        for strength, predicate, parent in edges:
            if predicate != search.predicate or strength < search.strength:
                continue
            if parent.entity_id == search.subject_id:
                cause = "it closes a circle of better supported facts"
                yield from (Verdict(*fact, cause, strength[1]) for fact in search.dependents)
            else:
                yield search._replace(entity_id=parent.entity_id)
    for _, question, value_id in set(containers):
        for parent in {parent for _, name, parent in edges if policy.schema.relations[name].containment}:
            yield Container(question, value_id, parent)
            yield ContainerSearch(parent.entity_id, question, value_id)
