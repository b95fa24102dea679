"""The user's word on facts: `wrong_fact` withholds claims, and `right_fact` asserts or adds a fact."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from kgpipe.facts.amounts import read_amount, stored_datatype
from kgpipe.facts.literals import STRING, Literal, typed_literal
from kgpipe.facts.rows import End, LinkedClaim, pair_key
from kgpipe.link.catalogue.corrections import RIGHT_FACT, Correction, WrongFacts, keys_of
from kgpipe.pipeline.ids import EntityId
from kgpipe.pipeline.task import Task
from kgpipe.records import Span
from kgpipe.schema import Schema
from kgpipe.store.parquet import rows_of
from kgpipe.text.printing import value_in_words

Member = tuple[str, int]  # a document and a cluster
Names = Mapping[Member, list[str]]


class NamedEnds(NamedTuple):
    """So many documents name these ends of a right fact together, or name one of them alone."""

    rule: int
    subject: End | None
    object: End | None
    documents: int


def names_of(entities: Mapping[Member, EntityId], mentions: pa.Table) -> Names:
    names = defaultdict(list, {member: list(entity.names) for member, entity in entities.items()})
    for doc_id, cluster, text in rows_of(mentions, "doc_id", "cluster", "text"):
        names[doc_id, cluster].append(text)
    return names


def mark_wrong(task: Task, claims: Iterable[LinkedClaim], names: Names) -> Iterator[LinkedClaim]:
    """A claim is wrong if anything that it implies is."""
    linking, entailed = task.run.linking, task.run.policy.logic.entailed
    wrong_amounts = cache(lambda: WrongFacts([_with_plain_amount(row) for row in linking.corrections]))
    for claim in claims:
        wrong_facts, objects = linking.wrong_facts, names[claim.doc_id, claim.object_cluster]
        if value := claim.object_value:
            objects = [*objects, value]
            if currency := stored_datatype(claim.object_datatype)[1]:  # as names, $5m and €5m are the same
                wrong_facts, objects = wrong_amounts(), [value, value_in_words(value, currency)]
        ends = names[claim.doc_id, claim.subject_cluster], objects
        rules = {
            rule
            for predicate, is_reversed in entailed[claim.predicate]
            for rule in wrong_facts.rejecting(
                ends[is_reversed], predicate, ends[not is_reversed], claim.doc_id
            )
        }
        _count_matched(task, rules)
        yield claim._replace(status="corrected") if rules else claim


def find_named_ends(task: Task, entities: Mapping[Member, End], names: Names) -> Iterator[NamedEnds]:
    sides = defaultdict(list)  # by a name's key
    for rule, row in enumerate(task.run.linking.corrections):
        for side, name, doc_id in ((0, row.name, row.doc_id), (1, row.other_name, row.other_doc_id)):
            for key in keys_of(name) if row.action == RIGHT_FACT else ():
                sides[key].append((rule, side, doc_id))
    found: defaultdict[tuple[int, str], tuple[set[End], set[End]]] = defaultdict(lambda: (set(), set()))
    for member, entity in entities.items() if sides else ():
        for key in {key for name in set(names[member]) for key in keys_of(name)} & sides.keys():
            for rule, side, doc_id in sides[key]:
                if doc_id in ("", member[0]):
                    found[rule, member[0]][side].add(entity)
    pairs = Counter(
        (rule, subject, target)
        for (rule, _), (subjects, objects) in found.items()
        for subject in (*subjects, None)
        for target in (*objects, None)
        if subject != target
    )
    yield from (NamedEnds(*ends, documents) for ends, documents in pairs.items())


def assert_right_fact(task: Task, rule: int, rows: Iterable[NamedEnds]) -> Iterator[LinkedClaim]:
    """Of namesakes, it takes those that most documents name together, and else the best known."""
    correction, documents = task.run.linking.corrections[rule], Counter[tuple[End | None, End | None]]()
    if correction.predicate not in task.run.schema.relations:  # the relation was dropped since
        return
    for row in rows:
        documents[row.subject, row.object] += row.documents
    pairs = sorted(documents, key=lambda pair: (-documents[pair], repr(pair)))
    subject, target = next((pair for pair in pairs if all(pair)), (None, None))
    subject = subject or next((one for one, _ in pairs if one), None)
    target = target or next((other for _, other in pairs if other and other != subject), None)
    value, datatype = _literal(correction, task.run.schema, target is not None) or (None, None)
    if subject and (value or target):
        _count_matched(task, [rule])
        target = None if value else target
        where = "", 0, correction.predicate, 0, value, datatype
        yield LinkedClaim(
            pair_key(subject, target), subject, target, *where, 1.0, (), None, b"", "stated", None, None
        )


def _literal(correction: Correction, schema: Schema, names_entity: bool) -> Literal | None:
    relation, words = schema.relations[correction.predicate], correction.other_name
    types = [schema.types[name] for name in relation.range]
    is_literal = types and all(entity_type.is_literal for entity_type in types)
    if relation.says and (is_literal or not names_entity):
        kinds = {each.kind for each in types or schema.types.values() if each.is_literal}
        if "number" in kinds and (amount := _amount(correction)):
            return amount
        readings = [found for kind in kinds if (found := typed_literal([words], kind)).datatype != STRING]
        if len(readings) == 1:
            return readings[0]
    return typed_literal([words], types[0].kind) if is_literal else None


def _amount(correction: Correction) -> Literal | None:
    return read_amount(correction.other_name, Span(0, len(correction.other_name)))


def _with_plain_amount(correction: Correction) -> Correction:
    """With "40000000 USD" for "$40m"."""
    if not (amount := _amount(correction)):
        return correction
    return correction._replace(other_name=value_in_words(amount.value, stored_datatype(amount.datatype)[1]))


def _count_matched(task: Task, rules: Iterable[int]) -> None:
    task.tally.groups["corrections"].update((rule, side) for rule in rules for side in (False, True))
