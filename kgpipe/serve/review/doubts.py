"""The facts and merges most worth a look: the least certain, about the entities that most documents name."""

from dataclasses import dataclass

from kgpipe.facts.logic import Logic
from kgpipe.serve.browse.database import Database, one_of
from kgpipe.serve.browse.facts import Fact, Filter, facts_by_id
from kgpipe.serve.browse.merges import STEP_COLUMNS, Step, step_of

_SURE = 0.9
_BACKGROUND = 0.3  # of the priority of another fact


@dataclass(frozen=True)
class Doubt:
    priority: float
    doc_count: int  # of the fact's subject, or of the merged entity
    fact: Fact | None = None
    merge: Step | None = None


def doubts(db: Database, only: Filter, limit: int) -> list[Doubt]:
    """Priority is the chance of a mistake, which is 1 in a conflict, times 1 + ln(documents)."""
    found = _facts(db, only, limit) + ([] if only.predicate else _merges(db, only, limit))
    return sorted(found, key=lambda doubt: -doubt.priority)[:limit]


def _facts(db: Database, only: Filter, limit: int) -> list[Doubt]:
    test, values = only.sql()
    background = [name for name, relation in db.schema.relations.items() if relation.background]
    rows = db.rows(
        f"""SELECT fact_id, documents, (1 + ln(greatest(documents, 1)))
                   * if({one_of("predicate", background)}, {_BACKGROUND}, 1) * if(conflict, 1, 1 - confidence)
            FROM facts JOIN (SELECT entity_id AS subject_id, doc_count AS documents FROM entities)
                 USING (subject_id)
            WHERE confidence < if(conflict, 1, {_SURE}) AND {test}
            ORDER BY 3 DESC, subject_id, predicate, confidence, fact_id LIMIT ?""",
        *(*background, *values, 2 * limit),
    )
    facts, entailed = facts_by_id(db, [row[0] for row in rows]), Logic(db.schema).entailed
    found, listed = [], set[tuple]()
    for fact_id, documents, priority in rows:
        fact = facts[fact_id]
        # One verdict settles a fact and its inverse.
        inverses = {
            (fact.object, other, fact.subject)
            for other, is_reversed in entailed[fact.predicate]
            if is_reversed and (fact.predicate, True) in entailed[other]
        }
        if listed.isdisjoint(inverses):
            listed.add((fact.subject, fact.predicate, fact.object))
            found.append(Doubt(priority, documents, fact=fact))
    return found


def _merges(db: Database, only: Filter, limit: int) -> list[Doubt]:
    rows = db.rows(
        f"""SELECT (1 + ln(greatest(documents, 1))) * (1 - score), documents, {STEP_COLUMNS}
            FROM merges JOIN (SELECT entity_id, doc_count AS documents FROM entities) USING (entity_id)
            WHERE score >= ? AND score < {_SURE} ORDER BY 1 DESC, entity_id, doc_id, cluster LIMIT ?""",
        *(only.min_confidence, limit),
    )
    return [Doubt(row[0], row[1], merge=step_of(row[2:])) for row in rows]
