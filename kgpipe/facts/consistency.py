"""The steps from claims to facts that agree, in their order. The schema gives all their rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kgpipe.facts.hierarchy import ROUNDS, ContainerSearch, CycleSearch, Parents, climb, find_rivals
from kgpipe.facts.pooling import Pool, Pooled, withheld_row
from kgpipe.facts.rivals import Container, Dependents, Value, weigh_rivals
from kgpipe.facts.rows import EvidenceRow, Fact, FactRow, LinkedClaim, Policy, Verdict, WithheldRow, fact_id
from kgpipe.steps import Apply, Rows


class Weighed(NamedTuple):
    facts: Rows
    evidence: Rows
    withheld: Rows
    verdicts: Rows


def weigh_claims(apply: Apply, claims: Rows) -> Weighed:
    pooled = apply(pool_claims, claims)
    rivals = apply(find_rivals, pooled[Value])
    searches, found = pooled[Parents] + pooled[CycleSearch] + rivals[ContainerSearch], rivals[Value]
    for _ in range(ROUNDS):
        climbed = apply(climb, searches, for_later=found)
        searches = climbed[Parents] + climbed[CycleSearch] + climbed[ContainerSearch]
        found = found + climbed[Container] + climbed[Verdict]
    verdicts = apply(settle, found)[Verdict]
    return Weighed(pooled[FactRow], pooled[EvidenceRow], pooled[WithheldRow], verdicts)


def pool_claims(
    policy: Policy, _: str, claims: Iterable[LinkedClaim]
) -> Iterator[FactRow | EvidenceRow | WithheldRow | Value | Parents | CycleSearch]:
    pool = Pool(policy, claims)
    for row in pool.withheld():
        yield WithheldRow(policy.partition(row[8]), row)
    for pooled in pool.facts:
        fact = pooled.fact(policy)
        yield FactRow(partition := policy.partition(fact.subject_id), tuple(fact))
        for c in pooled.evidence:
            where = c.doc_id, c.subject_cluster, c.predicate, c.object_cluster
            yield EvidenceRow(partition, (fact.fact_id, *where, c.confidence, c.spans), not c.pair)
        if not (target := pooled.object) or fact.ended:
            continue
        relation, weight = policy.schema.relations[fact.predicate], pooled.support.weight
        strength = weight + 1e9 * pooled.is_confirmed, fact.fact_id
        if relation.containment or relation.acyclic:
            yield Parents(fact.subject_id, [(strength, fact.predicate, target)])
        if relation.acyclic and not pooled.is_confirmed:
            dependents = _dependents(policy, pooled, pool)
            yield CycleSearch(target.entity_id, fact.predicate, fact.subject_id, strength, dependents)
        if relation.single_valued or relation.one_at_a_time:
            yield _value(fact, pooled, _dependents(policy, pooled, pool))


def settle(
    policy: Policy,
    question: str,
    values: Iterable[Value],
    within: Iterable[Container],
    on_cycles: Iterable[Verdict],
) -> Iterator[Verdict]:
    yield from on_cycles
    if rivals := list(values):
        yield from weigh_rivals(policy, question, rivals, within)


def apply_verdicts(
    rows: Iterable[FactRow],
    evidence: Iterable[EvidenceRow],
    withheld: Iterable[WithheldRow],
    verdicts: Iterable[Verdict],
    policy: Policy,
) -> dict[str, list[Any]]:
    """One partition's rows of three tables, in their order."""
    defeats, conflicts = {}, set()
    for verdict in sorted(verdicts, key=repr):
        if verdict.cause:
            defeats[verdict.fact_id] = verdict
        else:
            conflicts.add(verdict.fact_id)
    facts = {row.fact[0]: Fact._make(row.fact) for row in rows}
    ordered = sorted(
        facts.values(),
        key=lambda f: (f.subject_id, f.predicate, *[part or "" for part in (*f[4:7], f.currency)]),
    )
    stating, refused = defaultdict(list), [row.columns for row in withheld]
    for _, columns, is_implied in evidence:
        if not (defeat := defeats.get(columns[0])):
            stating[columns[0]].append(columns)
        elif not is_implied and columns[5] >= policy.threshold(columns[3]):
            fact = facts[columns[0]]
            ends = fact.subject_id, fact.object_id, fact.object_value, fact.currency
            refused.append(
                withheld_row(
                    columns[1:5], columns[5:], "contradicted", defeat.cause or "", ends, defeat.rival_id
                )
            )
    kept = [fact for fact in ordered if fact.fact_id not in defeats]
    return {
        "facts": [fact._replace(conflict=True) if fact.fact_id in conflicts else fact for fact in kept],
        "evidence": [row for fact in kept for row in sorted(stating[fact.fact_id], key=lambda row: row[1:5])],
        "withheld": sorted(refused, key=lambda row: (row[8], *row[:4], row[6])),
    }


def _dependents(policy: Policy, pooled: Pooled, pool: Pool) -> Dependents:
    """The fact itself, those that imply it, and those that nothing but it implies.

    An event that implies it still happened.
    """
    subject, predicate = pooled.triple[:2]
    entailed, found = policy.logic.entailed, [pooled]
    both_events = policy.schema.relations[predicate].event  # if the other is one, such as its inverse
    for other in pool.facts:
        is_reversed = other.triple[0] != subject
        is_implied = (other.triple[1], is_reversed) in entailed[predicate] and not any(
            claim.pair or claim.doc_id not in pooled.doc_ids for claim in other.evidence
        )
        implies_it = (predicate, is_reversed) in entailed[other.triple[1]]
        is_event = policy.schema.relations[other.triple[1]].event
        if other is not pooled and (is_implied or (implies_it and (both_events or not is_event))):
            found.append(other)
    return tuple((policy.partition(fact.triple[0]), fact_id(fact.triple)) for fact in found)


def _value(fact: Fact, pooled: Pooled, dependents: Dependents) -> Value:
    months: defaultdict[str, float] = defaultdict(float)
    for claim in sorted(pooled.evidence, key=lambda claim: claim.confidence):
        if claim.date and claim.status == "stated":
            months[claim.date[:7]] += claim.confidence**2
    start = min(filter(None, (fact.valid_from, fact.first_seen)), default=None)
    end = fact.last_seen or fact.valid_from
    assert pooled.object
    return Value(
        f"{fact.subject_id} {fact.predicate}",
        fact.fact_id,
        fact.predicate,
        pooled.object,
        pooled.support,
        pooled.is_confirmed,
        frozenset(claim.doc_id for claim in pooled.evidence if claim.spans),
        frozenset((claim.doc_id, claim.spans[-1][0]) for claim in pooled.evidence if claim.is_listed),
        dict(months),
        (start[:10], end[:10]) if start and end else None,
        dependents,
    )
