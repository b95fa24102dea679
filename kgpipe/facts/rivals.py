"""Weighs the values of a relation that has one value, for all time or at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kgpipe.facts.confidence import Support
from kgpipe.facts.rows import End, Policy, Verdict

CLEAR = 0.9  # a claim this confident is more often a source's own mistake than the model's
MOST_RIVALS = 32  # that one value is compared with, which keeps the work linear
_FEW_DOCUMENTS = 2
_BESIDE_A_CONFUSION = 1.5  # times its weight

# The partition and the id of a fact, and of each that stands or falls with it.
Dependents = tuple[tuple[int, str], ...]


class Value(NamedTuple):
    question: str  # a subject and a predicate
    fact_id: str
    predicate: str
    object: End
    support: Support
    is_confirmed: bool
    documents: frozenset[str]
    lists: frozenset[tuple[str, int]]  # sentences that list it among other names, by document and offset
    months: Mapping[str, float]  # the weight of its evidence in each
    period: tuple[str, str] | None  # in which it is known to have held
    dependents: Dependents


class Container(NamedTuple):
    """One of a question's values lies within this entity."""

    question: str
    value_id: str
    container: End


def outweighs(weight: float, other: Support) -> bool:
    return weight >= (5 if other.confidence >= CLEAR else 2) * other.weight


def weigh_rivals(
    policy: Policy, _: str, values: Iterable[Value], containers: Iterable[Container]
) -> Iterator[Verdict]:
    within: dict[str, list[End]] = {}
    for row in containers:
        within.setdefault(row.value_id, []).append(row.container)
    kept: list[Value] = []
    for value in sorted(values, key=lambda v: (not v.is_confirmed, -v.support.weight, v.fact_id)):
        relation = policy.schema.relations[value.predicate]
        is_place = policy.schema.types[value.object.type].kind == "place"
        rivals = [
            (other, weight)
            for other in kept
            if not _agree(other, value, within, is_place, relation.single_valued)
            and (
                weight := other.support.weight if relation.single_valued else _weight_meanwhile(other, value)
            )
        ]
        winners = (
            other for other, weight in rivals if _defeats(other, weight, value, relation.single_valued)
        )
        if winner := next(winners, None):
            cause = "another value is better supported"
            yield from (Verdict(*fact, cause, winner.fact_id) for fact in value.dependents)
            continue
        for other, weight in rivals:
            if relation.single_valued or 3 * weight >= value.support.weight:
                yield Verdict(*value.dependents[0], None, other.fact_id)
                yield Verdict(*other.dependents[0], None, value.fact_id)
        if len(kept) < MOST_RIVALS:
            kept.append(value)


def _defeats(one: Value, weight: float, other: Value, is_single: bool) -> bool:
    if other.is_confirmed or (one.is_confirmed and is_single):
        return not other.is_confirmed
    # Where a text names both values without listing them, a model that claims both has confused them.
    is_confused = 2 * len(one.documents & other.documents) >= len(other.documents) > 0 and not is_single
    if is_confused and one.support.weight >= _BESIDE_A_CONFUSION * other.support.weight:
        return True
    return outweighs(weight, other.support)


def _weight_meanwhile(one: Value, other: Value) -> float:
    """Of `one`, while the other held. Nothing, if they held at different times."""
    if not (one.period and other.period):
        return one.support.weight
    if _is_before(one.period[1], other.period[0]) or _is_before(other.period[1], one.period[0]):
        return 0
    if other.support.weight < _FEW_DOCUMENTS or not one.months:  # so few would seldom share a month
        return one.support.weight
    start, end = other.period
    return sum(
        w for month, w in one.months.items() if not (_is_before(month, start) or _is_before(end, month))
    )


def _is_before(one: str, other: str) -> bool:
    shared = min(len(one), len(other))
    return one[:shared] < other[:shared]


def _agree(
    one: Value, other: Value, within: Mapping[str, Sequence[End]], is_place: bool, is_single: bool
) -> bool:
    """Whether both can be true: one lies in the other, or a text lists them together."""
    for inner, outer in ((one.object, other.object), (other.object, one.object)):
        containers = within.get(inner.entity_id, ())
        if any(container.entity_id == outer.entity_id for container in containers):
            return True
        if outer.territory:
            known = [
                end.territory for end in (containers if not inner.territory else [inner]) if end.territory
            ]
            # A town of which nothing is known may lie anywhere.
            if not known or any(outer.territory[0] in keys or keys[0] in outer.territory for keys in known):
                return True
    if is_place:
        return not one.documents.isdisjoint(other.documents)
    return not is_single and other.support.confidence >= 0.8 and not one.lists.isdisjoint(other.lists)
