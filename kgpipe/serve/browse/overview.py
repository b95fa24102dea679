"""A graph in figures."""

import os
from dataclasses import dataclass

from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity, most_mentioned
from kgpipe.serve.browse.facts import Filter, count_facts


@dataclass(frozen=True)
class Tally:
    key: str
    label: str
    count: int
    kind: str | None = None  # of an entity type


@dataclass(frozen=True)
class Overview:
    name: str
    model: str | None
    created: str | None
    documents: int
    entities: int
    facts: int
    conflicts: int
    types: list[Tally]
    relations: list[Tally]
    rejects: list[Tally]
    withheld: list[Tally]
    most_mentioned: list[Entity]


def overview(db: Database, top: int, only: Filter | None = None) -> Overview:
    """The filter applies to facts and claims."""
    [(documents,)] = db.rows("SELECT count(*) FROM documents")
    types = [
        Tally(key, db.schema.types[key].label, n, db.schema.types[key].kind)
        for key, n in _counts(db, "entities", "type")
    ]
    relations = [
        Tally(key, db.schema.relations[key].label, n) for key, n in _counts(db, "facts", "predicate", only)
    ]
    manifest = db.snapshot.manifest
    return Overview(
        name=os.path.basename(db.snapshot.location),
        model=manifest["options"].get("model"),
        created=manifest.get("snapshot", {}).get("created"),
        documents=documents,
        entities=sum(tally.count for tally in types),
        facts=sum(tally.count for tally in relations),
        conflicts=count_facts(db, "conflict", [], only or Filter()),
        types=types,
        relations=relations,
        rejects=[Tally(code, code.replace("_", " "), n) for code, n in _counts(db, "rejects", "code")],
        withheld=[Tally(key, key.replace("_", " "), n) for key, n in _counts(db, "withheld", "reason", only)],
        most_mentioned=most_mentioned(db, top),
    )


def _counts(db: Database, table: str, column: str, only: Filter | None = None) -> list[tuple[str, int]]:
    test, values = only.sql() if only else ("true", [])
    sql = f"SELECT {column}, count(*) FROM {table} WHERE {test} GROUP BY 1 ORDER BY 2 DESC, 1"
    return db.rows(sql, *values)
