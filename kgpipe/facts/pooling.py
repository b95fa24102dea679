"""Merges linked statements into facts and their evidence."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from kgpipe.facts.claims import STATEMENT_SCHEMA
from kgpipe.facts.confidence import combined_confidence
from kgpipe.facts.conflicts import Claim, contradicted, entity_claim, literal_claim
from kgpipe.schema import Schema
from kgpipe.store.tables import conform, make_table

# The types are the entities', which linking may have changed. A literal has no object id or type.
LINKED_SCHEMA = pa.schema(
    [
        *STATEMENT_SCHEMA,
        *(pa.field(name, pa.string()) for name in ("subject_id", "subject_type", "object_id", "object_type")),
    ]
)


class Triple(NamedTuple):
    subject_id: str
    predicate: str
    object_id: str | None
    object_value: str | None
    object_datatype: str | None


def merge_facts(
    linked: pa.Table, schema: Schema, fact_id: Callable[[Triple], str | None]
) -> tuple[pa.Table, pa.Table]:
    """The `facts` and `evidence` tables, sorted by triple, from all the statements of some subjects.

    A triple for which `fact_id` gives None is left out.
    """
    order = (*Triple._fields, "doc_id", "subject_cluster", "object_cluster")
    linked = linked.sort_by([(name, "ascending") for name in order])
    subject_types, object_types, doc_ids, confidences, signatures, dates = (
        linked[name].to_pylist()
        for name in ("subject_type", "object_type", "doc_id", "confidence", "signature", "date")
    )
    triples = list(zip(*(linked[name].to_pylist() for name in Triple._fields), strict=True))

    facts: list[dict[str, Any]] = []
    rivals: dict[tuple[str, str], list[tuple[dict[str, Any], Claim | None]]] = defaultdict(list)
    evidence_rows: list[int] = []
    evidence_fact_ids: list[str] = []
    for fields, group in groupby(range(len(triples)), triples.__getitem__):
        triple, rows = Triple(*fields), list(group)
        object_type = object_types[rows[0]]
        if not _is_allowed(triple, subject_types[rows[0]], object_type, schema):
            continue
        if (identifier := fact_id(triple)) is None:
            continue
        documents = _best_of_each((doc_ids[row], confidences[row], signatures[row]) for row in rows)
        seen = [dates[row] for row in rows if dates[row]]
        relation = schema.relations[triple.predicate]
        fact = triple._asdict() | {
            "fact_id": identifier,
            "predicate_label": relation.label,
            "confidence": combined_confidence(documents),
            "doc_count": len(documents),
            "conflict": False,
            "first_seen": min(seen, default=None),
            "last_seen": max(seen, default=None),
        }
        facts.append(fact)
        if relation.single_valued:
            rivals[triple.subject_id, triple.predicate].append((fact, _claim(triple, object_type, schema)))
        evidence_rows += rows
        evidence_fact_ids += [identifier] * len(rows)

    for values in rivals.values():
        for (fact, _), conflict in zip(values, contradicted([claim for _, claim in values]), strict=True):
            fact["conflict"] = conflict

    evidence = linked.take(pa.array(evidence_rows, pa.int64()))
    evidence = evidence.append_column("fact_id", pa.array(evidence_fact_ids, pa.string()))
    return make_table("facts", facts), conform("evidence", evidence)


def _is_allowed(triple: Triple, subject_type: str, object_type: str | None, schema: Schema) -> bool:
    if object_type is None:  # a literal, whose range linking cannot have changed
        domain = schema.relations[triple.predicate].domain
        return not domain or subject_type in domain
    return triple.subject_id != triple.object_id and schema.allows(
        subject_type, triple.predicate, object_type
    )


def _best_of_each(statements: Iterable[tuple[str, float, bytes]]) -> list[tuple[float, bytes]]:
    """A document counts once, however many of its clusters state the fact."""
    best: dict[str, tuple[float, bytes]] = {}
    for doc_id, confidence, signature in statements:
        best[doc_id] = max((confidence, signature), best.get(doc_id, (0.0, b"")))
    return list(best.values())


def _claim(triple: Triple, object_type: str, schema: Schema) -> Claim | None:
    if triple.object_id is not None:
        return entity_claim(triple.object_id, schema.types[object_type].kind)
    assert triple.object_value is not None and triple.object_datatype is not None
    return literal_claim(triple.object_value, triple.object_datatype)
