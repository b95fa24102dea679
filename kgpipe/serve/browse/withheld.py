"""The claims that the graph does not assert, and why."""

from dataclasses import dataclass

from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.facts import End, Fact, Filter, ends_by_id, find_fact
from kgpipe.serve.browse.sources import Quote, quotes_of

_ALIKE = "subject_id, predicate, object_id, object_value, reason"


@dataclass(frozen=True)
class Withheld:
    """Like claims of several documents are one."""

    subject: End
    predicate: str
    label: str
    object: End
    reason: str
    detail: str
    confidence: float
    doc_count: int
    rival: Fact | None
    quote: Quote  # of the most confident


def count_withheld(db: Database, entity_id: str | None, only: Filter) -> int:
    test, values = _test(entity_id, only)
    return db.rows(f"SELECT count(*) FROM (SELECT DISTINCT {_ALIKE} FROM withheld WHERE {test})", *values)[0][
        0
    ]


def withheld_claims(
    db: Database, entity_id: str | None, only: Filter, offset: int, limit: int
) -> tuple[list[Withheld], int]:
    """Of one entity or of all: the most confident first, and how many there are."""
    test, values = _test(entity_id, only)
    page = db.rows(
        f"""SELECT subject_id, predicate, object_id, object_value, rival_id, doc_id, spans,
                   reason, detail, confidence, count(DISTINCT doc_id) OVER alike
            FROM withheld WHERE {test} WINDOW alike AS (PARTITION BY {_ALIKE})
            QUALIFY row_number() OVER (alike ORDER BY confidence DESC, doc_id, spans) = 1
            ORDER BY confidence DESC, 1, 2, 3, 4, reason LIMIT ? OFFSET ?""",
        *(*values, limit, offset),
    )
    claims = []
    ends = ends_by_id(db, {end for row in page for end in (row[0], row[2]) if end})
    for row, quote in zip(page, quotes_of(db, [row[5:7] for row in page]), strict=True):
        subject_id, predicate, object_id, value, rival_id, _, _, reason, detail, confidence, documents = row
        target = ends[object_id] if object_id else End(None, value, "literal")
        label, rival = db.schema.relations[predicate].label, find_fact(db, rival_id) if rival_id else None
        claims.append(
            Withheld(
                ends[subject_id],
                predicate,
                label,
                target,
                reason,
                detail,
                confidence,
                documents,
                rival,
                quote,
            )
        )
    return claims, count_withheld(db, entity_id, only)


def _test(entity_id: str | None, only: Filter) -> tuple[str, list[float | str]]:
    test, values = only.sql()
    if entity_id is None:
        return test, values
    return f"(subject_id = ? OR object_id = ?) AND {test}", [entity_id, entity_id, *values]
