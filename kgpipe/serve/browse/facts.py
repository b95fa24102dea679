"""An entity's facts, with their ends named."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from kgpipe.facts.conflicts import contradict, literal_value
from kgpipe.facts.literals import CALENDAR_TYPES
from kgpipe.facts.logic import Logic
from kgpipe.facts.ranking import interest_in_sql
from kgpipe.serve.browse.database import Database, one_of
from kgpipe.serve.snapshot import VALUE_IN_WORDS

_FIGURES = "confidence, doc_count, conflict, first_seen, last_seen, ended, valid_from, valid_to"
_COLUMNS = f"fact_id, subject_id, predicate, object_id, {VALUE_IN_WORDS}, object_datatype, {_FIGURES}"
_USUAL_DEPTH = 60
_DISCOUNT = 0.85  # of a fact's interest, for each better one in its group
_INCOMING = 0.8  # such a fact says more of its subject
_BEST_FIRST = "confidence DESC, doc_count DESC, fact_id"


@dataclass(frozen=True)
class End:
    """A fact's subject or object. A literal has no id, and its datatype as its kind."""

    id: str | None
    name: str
    kind: str


@dataclass(frozen=True)
class Fact:
    id: str
    subject: End
    predicate: str
    label: str
    object: End
    confidence: float
    doc_count: int
    conflict: bool
    first_seen: str | None
    last_seen: str | None
    ended: bool
    valid_from: str | None
    valid_to: str | None
    is_event: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class FactGroup:
    """The best of an entity's facts with one relation, in one direction."""

    predicate: str
    label: str
    incoming: bool
    total: int
    facts: list[Fact]
    ranks: list[int]  # of each, among all that were chosen for the entity


@dataclass(frozen=True)
class Filter:
    min_confidence: float = 0.0
    predicate: str | None = None

    def sql(self) -> tuple[str, list[float | str]]:
        if self.predicate is None:
            return "confidence >= ?", [self.min_confidence]
        return "confidence >= ? AND predicate = ?", [self.min_confidence, self.predicate]


def fact_groups(
    db: Database,
    entity_id: str,
    only: Filter,
    limit: int,
    entities_only: bool = False,
    every_group: bool = False,
) -> list[FactGroup]:
    """Up to `limit` facts: the most telling, but varied, so that a huge group hides no other.

    A group that got none is listed all the same, and one that only repeats others from their far end is not.
    With `every_group`, each gets one beyond the limit. What the entity is the subject of comes first.
    """
    (test, values), merit = only.sql(), interest_in_sql(db.schema)
    repeats = _repeats(db, only)
    # The list and the drawing ask alike, so that they share one scan. Columns known in advance are not read.
    rows = db.shared_rows(
        f"""SELECT *, count(*) OVER (PARTITION BY incoming, predicate, object_id IS NULL) AS total,
                   row_number() OVER (PARTITION BY incoming, predicate, object_id IS NULL
                                      ORDER BY {merit} DESC, fact_id) AS rank, {merit} AS merit
            FROM (SELECT {_COLUMNS}, false AS incoming FROM facts WHERE subject_id = ? AND {test}
                  UNION ALL
                  SELECT fact_id, subject_id, predicate, ?, NULL, NULL, {_FIGURES}, true
                  FROM facts WHERE object_id = ? AND {test} AND NOT {one_of("predicate", repeats)})
            QUALIFY rank <= ? ORDER BY incoming, merit DESC, fact_id""",
        *(entity_id, *values, entity_id, entity_id, *values, *repeats, max(limit, _USUAL_DEPTH)),
    )
    candidates: dict[tuple[bool, str], list[tuple[Any, ...]]] = defaultdict(list)
    totals: Counter[tuple[bool, str]] = Counter()
    for row in rows:
        (_, _, predicate, object_id, *_), (incoming, total, rank, _) = row[:-4], row[-4:]
        if object_id or not entities_only:
            candidates[incoming, predicate].append(row)
            totals[incoming, predicate] += total if rank == 1 else 0
    merits = [
        (-row[-1] * _DISCOUNT**place * (_INCOMING if key[0] else 1), place, key, row[:-4])
        for key, group in candidates.items()
        for place, row in enumerate(group)
    ]
    chosen = [
        (key, row)
        for rank, (_, place, key, row) in enumerate(sorted(merits, key=lambda merit: merit[:3]))
        if rank < limit or (every_group and place == 0)
    ]
    groups = {
        key: FactGroup(key[1], db.schema.relations[key[1]].label, key[0], total, [], [])
        for key, total in totals.items()
    }
    for rank, fact in enumerate(_facts(db, [row for _, row in chosen])):
        groups[chosen[rank][0]].facts.append(fact)
        groups[chosen[rank][0]].ranks.append(rank)
    return list(groups.values())


def _repeats(db: Database, only: Filter) -> list[str]:
    """The relations whose facts, where they point to an entity, only repeat facts about it."""
    if only.predicate and not db.schema.relations[only.predicate].symmetric:
        return []
    return Logic(db.schema).reversible()


def timeline(db: Database, entity_id: str, only: Filter, offset: int, limit: int) -> tuple[list[Fact], int]:
    """An entity's dated facts in order of time, then the undated that have ended; and their number."""
    repeats, dates = _repeats(db, only), ", ".join(f"'{datatype}'" for datatype in sorted(CALENDAR_TYPES))
    when = f"coalesce(if(object_datatype IN ({dates}), object_value, NULL), valid_from, valid_to)"
    test = f"""(subject_id = ? OR (object_id = ? AND NOT {one_of("predicate", repeats)}))
               AND (ended OR {when} IS NOT NULL)"""
    values = [entity_id, entity_id, *repeats]
    found = select_facts(db, test, values, only, limit, offset, f"{when} NULLS LAST, valid_to, {_BEST_FIRST}")
    return found, count_facts(db, test, values, only)


def facts_of_document(db: Database, doc_id: str, offset: int, limit: int) -> tuple[list[Fact], int]:
    test = "fact_id IN (SELECT fact_id FROM evidence WHERE doc_id = ?)"
    return select_facts(db, test, [doc_id], Filter(), limit, offset), count_facts(
        db, test, [doc_id], Filter()
    )


def facts_in_group(
    db: Database, entity_id: str, incoming: bool, only: Filter, offset: int, limit: int
) -> list[Fact]:
    return select_facts(
        db, f"{'object_id' if incoming else 'subject_id'} = ?", [entity_id], only, limit, offset
    )


def facts_among(db: Database, ids: Collection[str], only: Filter, limit: int) -> list[Fact]:
    test = f"{one_of('subject_id', ids)} AND {one_of('object_id', ids)}"
    return select_facts(db, test, [*ids, *ids], only, limit)


def best_facts(db: Database, only: Filter, offset: int, limit: int) -> list[Fact]:
    return select_facts(db, "true", [], only, limit, offset)


def conflicting_facts(db: Database, only: Filter, offset: int, limit: int) -> list[Fact]:
    """Rivals lie next to each other."""
    return select_facts(
        db, "conflict", [], only, limit, offset, order=f"subject_id, predicate, {_BEST_FIRST}"
    )


def telling_facts(db: Database, ids: Collection[str]) -> dict[str, Fact]:
    """The best fact about each entity that has one, by which a reader can tell namesakes apart."""
    order = f"{interest_in_sql(db.schema)} DESC, fact_id"
    rows = db.rows(
        f"""SELECT {_COLUMNS} FROM facts WHERE {one_of("subject_id", ids)}
            QUALIFY row_number() OVER (PARTITION BY subject_id ORDER BY {order}) = 1""",
        *ids,
    )
    return {row[1]: fact for row, fact in zip(rows, _facts(db, rows), strict=True)}


def facts_by_id(db: Database, ids: Collection[str]) -> dict[str, Fact]:
    rows = db.rows(f"SELECT {_COLUMNS} FROM facts WHERE {one_of('fact_id', ids)}", *ids)
    return {fact.id: fact for fact in _facts(db, rows)}


def find_fact(db: Database, fact_id: str) -> Fact | None:
    return facts_by_id(db, [fact_id]).get(fact_id)


def rivals_of(db: Database, fact: Fact, limit: int) -> list[Fact]:
    """The facts that contradict this one."""
    if not fact.conflict:
        return []
    logic, ends = Logic(db.schema), [fact.subject.id, fact.object.id]

    def is_rival(other: Fact) -> bool:
        if other.id == fact.id:
            return False
        if fact.object.id and {other.subject.id, other.object.id} == {*ends}:
            return logic.excludes(fact.predicate, other.predicate, other.subject != fact.subject)
        if (other.subject, other.predicate) != (fact.subject, fact.predicate):
            return False
        values = (literal_value(end.name, end.kind) for end in (fact.object, other.object))
        return bool(fact.object.id) or contradict(*values)

    test = """conflict AND ((subject_id = ? AND (predicate = ? OR object_id = ?))
                            OR (subject_id = ? AND object_id = ?))"""
    values = [ends[0], fact.predicate, ends[1], ends[1], ends[0]]
    return list(filter(is_rival, select_facts(db, test, values, Filter(), limit)))


def count_facts(db: Database, test: str, values: Sequence[object], only: Filter) -> int:
    filters, filter_values = only.sql()
    return db.rows(f"SELECT count(*) FROM facts WHERE {test} AND {filters}", *values, *filter_values)[0][0]


def select_facts(
    db: Database,
    test: str,
    values: Sequence[object],
    only: Filter,
    limit: int,
    offset: int = 0,
    order: str | None = None,
    order_values: Sequence[object] = (),
) -> list[Fact]:
    (filters, filter_values), order = only.sql(), order or f"{interest_in_sql(db.schema)} DESC, fact_id"
    sql = f"SELECT {_COLUMNS} FROM facts WHERE {test} AND {filters} ORDER BY {order} LIMIT ? OFFSET ?"
    return _facts(db, db.rows(sql, *values, *filter_values, *order_values, limit, offset))


def _facts(db: Database, rows: Sequence[tuple[Any, ...]]) -> list[Fact]:
    entities = ends_by_id(db, {entity_id for row in rows for entity_id in (row[1], row[3]) if entity_id})
    facts = []
    for fact_id, subject_id, predicate, object_id, value, datatype, *figures in rows:
        relation = db.schema.relations[predicate]
        target = entities[object_id] if object_id else End(None, value, datatype)
        facts.append(
            Fact(
                fact_id,
                entities[subject_id],
                predicate,
                relation.label,
                target,
                *figures,
                is_event=relation.event,
            )
        )
    return facts


def ends_by_id(db: Database, ids: Collection[str]) -> dict[str, End]:
    rows = db.rows(f"SELECT entity_id, name, type FROM entities WHERE {one_of('entity_id', ids)}", *ids)
    return {key: End(key, name, db.schema.types[type_name].kind) for key, name, type_name in rows}
