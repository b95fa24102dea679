"""Finds entities by id or by any name, and says where each came from."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from kgpipe.link.catalogue.lookup import id_spellings
from kgpipe.serve.browse.database import Database, one_of

_COLUMNS = "entity_id, name, type, aliases, doc_count, same_as"
# A name without case and accents. Unicode takes the strokes and ligatures below for letters, not accents.
_KEY = """if(strlen({0}) = length({0}), lower({0}), replace(replace(replace(replace(
    translate(lower(strip_accents({0})), 'łøđðħıŧ‘’ʼʻ“”‐‑–\u00a0', 'loddhit''''''''""--- '),
    'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th'))"""
_NAMES = f"""
    (SELECT entity_id, doc_count, alias, is_name, {_KEY.format("alias")} AS key FROM (
        SELECT entity_id, doc_count, name AS alias, true AS is_name FROM entities UNION ALL
        SELECT entity_id, doc_count, unnest(aliases), false FROM entities))"""
_NAMES_OF_AN_ENTITY = 51  # at most, from our linker
_LEAST_SIMILARITY = 0.85
_SURE_MERGE = 0.8
_LONGEST_QUERY = 500


@dataclass(frozen=True)
class Entity:
    id: str
    name: str
    type: str  # in words
    kind: str
    aliases: list[str]
    doc_count: int
    same_as: list[str]


@dataclass(frozen=True)
class Match:
    entity: Entity
    alias: str  # the name that matched


@dataclass(frozen=True)
class Merge:
    name: str
    other_name: str
    reason: str
    score: float  # the least among them
    count: int
    doc_id: str  # of one of them
    other_doc_id: str


@dataclass(frozen=True)
class ConceptLink:
    other: Entity
    predicate: str
    reason: str


def entities_by_id(db: Database, ids: Collection[str]) -> dict[str, Entity]:
    rows = db.rows(f"SELECT {_COLUMNS} FROM entities WHERE {one_of('entity_id', ids)}", *ids) if ids else []
    return {row[0]: _entity(db, row) for row in rows}


def find_entity(db: Database, entity_id: str) -> Entity | None:
    """By our id or a catalogue's. It follows a redirect, so that an old link still leads somewhere."""
    successors = db.rows("SELECT new_id FROM redirects WHERE old_id = ?", entity_id)
    live_id = successors[0][0] if successors else entity_id
    if found := entities_by_id(db, [live_id]).get(live_id):
        return found
    listed = "SELECT min(entity_id) FROM entities WHERE list_has_any(same_as, ?)"
    ((known,),) = db.rows(listed, list(id_spellings(entity_id)))
    return entities_by_id(db, [known])[known] if known else None


def most_mentioned(db: Database, limit: int) -> list[Entity]:
    rows = db.rows(f"SELECT {_COLUMNS} FROM entities ORDER BY doc_count DESC, name, entity_id LIMIT ?", limit)
    return [_entity(db, row) for row in rows]


def named(db: Database, name: str, limit: int) -> list[Entity]:
    """Entities with this name or alias, but for case and accents. Those with the name come first."""
    name = _valid(name)
    rows = db.rows(
        f"""SELECT entity_id FROM {_NAMES} WHERE key IN ({_KEY.format("$1")}, {_KEY.format("$2")})
            GROUP BY entity_id ORDER BY bool_or(is_name) DESC, bool_or(alias = $1) DESC, max(doc_count) DESC,
            entity_id LIMIT $3""",
        *(name, " ".join(name.split()), limit),
    )
    found = entities_by_id(db, [entity_id for (entity_id,) in rows])
    return [found[entity_id] for (entity_id,) in rows]


def search(db: Database, text: str, limit: int) -> list[Match]:
    """Names that hold every word of the text; failing those, names that are spelled much like it."""
    words = _valid(text)[:_LONGEST_QUERY].split()
    if not words:
        return []
    [(key,)] = db.rows(f"SELECT {_KEY.format('$1')}", " ".join(words))
    parts = key.split() or [key]
    holds = " AND ".join(f"contains(key, ${n})" for n in range(3, 3 + len(parts)))
    begins = " AND ".join(f"contains(' ' || key, ' ' || ${n})" for n in range(3, 3 + len(parts)))
    order = "doc_count DESC, length(alias), alias, entity_id"
    rows = db.rows(
        f"""SELECT entity_id, alias FROM {_NAMES} WHERE {holds}
            ORDER BY CASE WHEN key = $1 THEN if(is_name, 0, 1) WHEN {begins} THEN 2 ELSE 3 END, {order}
            LIMIT $2""",
        *(key, limit * _NAMES_OF_AN_ENTITY, *parts),
    ) or db.rows(
        f"""SELECT entity_id, alias FROM (
                SELECT *, jaro_winkler_similarity(key, $1, {_LEAST_SIMILARITY}) AS similarity FROM {_NAMES})
            WHERE similarity > 0 ORDER BY round(similarity, 2) DESC, {order} LIMIT $2""",
        *(key, limit * _NAMES_OF_AN_ENTITY),
    )
    best: dict[str, str] = {}
    for entity_id, alias in rows:
        if len(best) < limit:
            best.setdefault(entity_id, alias)
    found = entities_by_id(db, best)
    return [Match(found[entity_id], alias) for entity_id, alias in best.items()]


def names_with_words(db: Database, words: Collection[str]) -> list[tuple[str, str]]:
    """Each name or alias in which one of these words stands, after its entity's id."""
    tests = (
        f"contains(' ' || replace(key, '.', ''), ' ' || replace({_KEY.format(f'${n + 1}')}, '.', ''))"
        for n in range(len(words))
    )
    return db.rows(f"SELECT entity_id, alias FROM {_NAMES} WHERE {' OR '.join(tests)}", *words)


def job_titles_of(db: Database, entity_id: str, limit: int) -> list[str]:
    """Those that most documents give come first."""
    rows = db.rows(
        """SELECT min(title)
           FROM (SELECT doc_id, unnest(job_titles) AS title FROM mentions WHERE entity_id = ?)
           GROUP BY lower(title) ORDER BY count(DISTINCT doc_id) DESC, 1 LIMIT ?""",
        *(entity_id, limit),
    )
    return [title for (title,) in rows]


def merges_of(db: Database, entity_id: str, limit: int, notable: bool = False) -> tuple[list[Merge], int]:
    """Why its clusters were joined, the weakest step first, with like steps as one; and how many in all.

    A step is `notable` if the names differ, or the linker had a doubt.
    """
    rows = db.rows(
        """SELECT least(name, other_name), greatest(name, other_name), reason, min(score), count(*),
                  min(if(name <= other_name, (doc_id, other_doc_id), (other_doc_id, doc_id))),
                  count(*) OVER ()
           FROM merges WHERE entity_id = ? AND (NOT ? OR lower(name) != lower(other_name) OR score < ?)
           GROUP BY 1, 2, 3 ORDER BY 4, 1, 2, 3 LIMIT ?""",
        *(entity_id, notable, _SURE_MERGE, limit),
    )
    merges = [
        Merge(a, b, reason, score, count, *documents) for a, b, reason, score, count, documents, _ in rows
    ]
    return merges, rows[0][-1] if rows else 0


def concept_links_of(db: Database, entity_id: str, limit: int) -> list[ConceptLink]:
    rows = db.rows(
        """SELECT if(subject_id = $1, object_id, subject_id), predicate, reason FROM concept_links
           WHERE subject_id = $1 OR object_id = $1 ORDER BY score DESC, 1 LIMIT $2""",
        *(entity_id, limit),
    )
    others = entities_by_id(db, [row[0] for row in rows])
    return [ConceptLink(others[other_id], predicate, reason) for other_id, predicate, reason in rows]


def _entity(db: Database, row: tuple[Any, ...]) -> Entity:
    entity_id, name, type_name, aliases, doc_count, same_as = row
    entity_type = db.schema.types[type_name]
    aliases = [alias for alias in aliases if alias != name]
    return Entity(entity_id, name, entity_type.label, entity_type.kind, aliases, doc_count, same_as)


def _valid(text: str) -> str:
    """A command line may hold bytes that are not UTF-8."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())
