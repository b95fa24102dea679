"""How an entity came by its mentions and names, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kgpipe.link.names.folding import fold
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity
from kgpipe.serve.browse.sources import Source, sources_of

STEP_COLUMNS = "entity_id, name, doc_id, cluster, other_name, other_doc_id, other_cluster, score, reason"


@dataclass(frozen=True)
class Side:
    name: str
    doc_id: str
    cluster: int


@dataclass(frozen=True)
class Step:
    """A row of `merges`: `one` was joined to `other`."""

    entity_id: str
    one: Side
    other: Side
    score: float
    reason: str


@dataclass(frozen=True)
class Alias:
    name: str
    doc_count: int
    document: Source | None  # one that has it; none has a name that only a catalogue gives
    beside: str | None  # another name that the model read as the same in that document
    is_linked: bool  # whether a merge across documents brought it


def step_of(row: Sequence[Any]) -> Step:
    return Step(row[0], Side(*row[1:4]), Side(*row[4:7]), *row[7:])


def steps_of(db: Database, entity_id: str, offset: int, limit: int) -> tuple[list[Step], int]:
    """The least certain first, and how many there are in all."""
    rows = db.rows(
        f"""SELECT count(*) OVER (), {STEP_COLUMNS} FROM merges WHERE entity_id = ?
            ORDER BY score, name = other_name, doc_id, cluster, other_doc_id, other_cluster
            LIMIT ? OFFSET ?""",
        *(entity_id, limit, offset),
    )
    return [step_of(row[1:]) for row in rows], rows[0][0] if rows else 0


def find_step(db: Database, doc_id: str, cluster: int, other_doc_id: str, other_cluster: int) -> Step | None:
    rows = db.rows(
        f"""SELECT {STEP_COLUMNS} FROM merges
            WHERE doc_id = ? AND cluster = ? AND other_doc_id = ? AND other_cluster = ?""",
        *(doc_id, cluster, other_doc_id, other_cluster),
    )
    return step_of(rows[0]) if rows else None


def aliases_of(db: Database, entity: Entity) -> list[Alias]:
    if not entity.aliases:
        return []
    rows = db.rows(
        """SELECT text, count(DISTINCT doc_id),
                  first((doc_id, beside) ORDER BY beside IS NULL, doc_id, beside)
           FROM (SELECT doc_id, text, nullif(first(text) OVER (
                     PARTITION BY doc_id, cluster ORDER BY text = ? DESC, length(text) DESC, text
                 ), text) AS beside
                 FROM mentions WHERE entity_id = ?)
           GROUP BY text ORDER BY 2, text""",
        *(entity.name, entity.id),
    )
    # Linking tidies a name, so that it may differ a little from every mention.
    written = {fold(row[0]): row[1:] for row in rows} | {row[0]: row[1:] for row in rows}
    found = {name: written.get(name) or written.get(fold(name)) for name in entity.aliases}
    documents = sources_of(db, {place[1][0] for place in found.values() if place})
    names = db.rows(
        """SELECT DISTINCT unnest([name, other_name]) FROM merges
           WHERE entity_id = ? AND doc_id != other_doc_id""",
        entity.id,
    )
    linked = {name for (name,) in names}
    aliases = []
    for name, place in found.items():
        count, (doc_id, beside) = place or (0, (None, None))
        aliases.append(Alias(name, count, documents.get(doc_id), beside, name in linked))
    return aliases
