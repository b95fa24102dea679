"""Turns a verdict on a fact, a merge or an alias into corrections.

Corrections go by names, so where a name has other bearers they are confined to documents.
"""

import calendar
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.corrections import (
    CANNOT_LINK,
    MUST_LINK,
    RIGHT_FACT,
    WRONG_FACT,
    Correction,
    keys_of,
)
from kgpipe.serve.browse.database import Database, one_of
from kgpipe.serve.browse.entities import Entity, find_entity, names_with_words
from kgpipe.serve.browse.merges import Step, aliases_of
from kgpipe.serve.review.sheet import present_corrections
from kgpipe.serve.snapshot import VALUE_IN_WORDS

# So many documents stand for an entity. The linker places the others by their likeness to these.
_ANCHORS = 10


class Triple(NamedTuple):
    subject_id: str
    predicate: str
    object_id: str | None
    object_value: str | None


class _Named(NamedTuple):
    name: str
    doc_id: str = ""


def judge_fact(db: Database, triple: Triple, is_right: bool) -> list[Correction]:
    """For a withheld claim too."""
    if triple.predicate not in db.schema.relations:
        raise KgpipeError(f"The graph no longer has the relation {triple.predicate}.")
    subject = _entity(db, triple.subject_id)
    target = _entity(db, triple.object_id) if triple.object_id else None
    subjects, objects = (
        _bearers(db, subject.name, subject),
        _bearers(db, target.name, target) if target else [],
    )
    same = "subject_id = ? AND predicate = ? AND coalesce(object_id, object_value) = ?"
    same_fact = same.replace("object_value", VALUE_IN_WORDS)
    values = subject.id, triple.predicate, target.id if target else triple.object_value
    if is_right:
        is_ambiguous = len(subjects) > 1 or len(objects) > 1
    else:
        is_ambiguous = bool(
            db.rows(
                f"""SELECT 1 FROM facts WHERE {one_of("subject_id", subjects)} AND predicate = ?
                    AND ({one_of("object_id", objects)} OR {VALUE_IN_WORDS} = ?)
                    AND NOT ({same_fact}) LIMIT 1""",
                *(*subjects, triple.predicate, *objects, triple.object_value, *values),
            )
        )
    doc_ids = [""]
    if is_ambiguous:
        rows = db.rows(
            f"""SELECT doc_id FROM (
                    SELECT doc_id, confidence FROM withheld WHERE {same} UNION ALL
                    SELECT doc_id, confidence FROM evidence
                    WHERE fact_id IN (SELECT fact_id FROM facts WHERE {same_fact}))
                GROUP BY 1 ORDER BY max(confidence) DESC, 1""",
            *values,
            *values,
        )
        doc_ids = [doc_id for (doc_id,) in rows] or [_members(db, subject)[0].doc_id]
    names = _plain(subject.name), _plain(target.name if target else triple.object_value or "")
    if is_right:
        kinds = {db.schema.types[name].kind for name in db.schema.relations[triple.predicate].range}
        other_name = _in_words(names[1]) if kinds == {"time"} else names[1]
        return [Correction(RIGHT_FACT, names[0], other_name, doc_ids[0], doc_ids[0], triple.predicate)]
    return [Correction(WRONG_FACT, *names, doc_id, "", triple.predicate) for doc_id in doc_ids]


def judge_merge(db: Database, step: Step, is_right: bool) -> list[Correction]:
    one, other = (_Named(side.name, side.doc_id) for side in (step.one, step.other))
    if is_right:
        return [_link(MUST_LINK, one, other)]
    others = [other]
    if not keys_of(one.name).isdisjoint(keys_of(other.name)):
        # Parted from one namesake alone, it might take all the rest along. The surer of them stay behind.
        rows = db.rows(
            """SELECT name, doc_id FROM merges WHERE entity_id = ? AND other_doc_id = ? AND other_cluster = ?
               QUALIFY doc_id != ? AND score >= least(?, median(score) OVER ())
               ORDER BY score DESC, doc_id, cluster LIMIT ?""",
            *(step.entity_id, other.doc_id, step.other.cluster, one.doc_id, step.score, _ANCHORS - 1),
        )
        others += map(_Named._make, rows)
    return _parted(db, [one], others)


def judge_alias(db: Database, entity_id: str, name: str, is_right: bool) -> list[Correction]:
    entity = _entity(db, entity_id)
    alias = next((alias for alias in aliases_of(db, entity) if alias.name == name), None)
    if alias is None or alias.document is None:
        raise KgpipeError(f"No document calls {entity.name} “{name}”, so there is nothing to correct.")
    if is_right:
        is_shared = len(_bearers(db, name, entity)) > 1
        one = _Named(name, alias.document.doc_id if is_shared else "")
        return [_link(MUST_LINK, one, other) for other in _standing_for(db, entity)]
    other = (not alias.is_linked and alias.beside) or _commonest(_members(db, entity), but=name)
    return _parted(db, [_Named(name)], [_Named(other or entity.name)])


def split_document(db: Database, entity_id: str, doc_id: str) -> list[Correction]:
    """What this document names is something else."""
    entity = _entity(db, entity_id)
    own = _members(db, entity, doc_id)
    others = [member for member in _members(db, entity) if member.doc_id != doc_id]
    if not own or not others:
        raise KgpipeError(f"{entity.name} is not mentioned both in this document and in another.")
    return _parted(db, own, others[:_ANCHORS])


def join_entities(db: Database, entity_id: str, other_id: str) -> list[Correction]:
    entity, other = _entity(db, entity_id), _entity(db, other_id)
    if entity.id == other.id:
        raise KgpipeError(f"Both are {entity.name}. Choose another entity.")
    (first, *more), (other_first, *other_more) = _standing_for(db, entity), _standing_for(db, other)
    pairs = [
        (first, other_first),
        *((one, other_first) for one in more),
        *((first, one) for one in other_more),
    ]
    return [_link(MUST_LINK, *pair) for pair in pairs]


def _entity(db: Database, entity_id: str) -> Entity:
    if entity := find_entity(db, entity_id):
        return entity
    raise KgpipeError("The graph no longer has this entity. Its documents may have been removed.")


def _bearers(db: Database, name: str, entity: Entity) -> list[str]:
    """The ids of this entity, and of the others that a correction with this name would reach."""
    keys = keys_of(name)
    words = {max(key.split(), key=len, default="") for key in (name, *keys)}
    alike = {bearer for bearer, alias in names_with_words(db, words) if not keys.isdisjoint(keys_of(alias))}
    return sorted(alike | {entity.id})


def _members(db: Database, entity: Entity, doc_id: str | None = None) -> list[_Named]:
    """Some of its clusters, each by its fullest name: all that corrections speak of, and the largest."""
    corrected = {place for row in present_corrections(db) for place in (row.doc_id, row.other_doc_id)}
    rows = db.rows(
        """SELECT first(text ORDER BY text = $2 DESC, list_contains($3::TEXT[], text) DESC,
                        length(text) DESC, text),
                  doc_id, list_contains($4::TEXT[], doc_id) AS is_corrected
           FROM mentions WHERE entity_id = $1 AND doc_id = coalesce($5, doc_id) GROUP BY doc_id, cluster
           QUALIFY is_corrected OR row_number() OVER (ORDER BY count(*) DESC, doc_id, cluster) <= $6
           ORDER BY count(*) DESC, doc_id, cluster""",
        *(entity.id, entity.name, entity.aliases, sorted(corrected), doc_id, _ANCHORS + 1),
    )
    return list(dict.fromkeys(_Named(*row[:2]) for row in rows))


def _commonest(members: Iterable[_Named], but: str | None = None) -> str | None:
    """An entity's own name may be a catalogue's, which no text has."""
    names = Counter(member.name for member in members if member.name != but)
    return max(names, key=lambda name: (names[name], len(name)), default=None)


def _standing_for(db: Database, entity: Entity) -> list[_Named]:
    """Its name, which holds for later documents too; or its mentions, if others bear that name."""
    members = _members(db, entity)
    name = entity.name if any(member.name == entity.name for member in members) else _commonest(members)
    return [_Named(name)] if name and len(_bearers(db, name, entity)) == 1 else members


def _parted(db: Database, ones: list[_Named], others: list[_Named]) -> list[Correction]:
    # A must-link by name takes every mention that is not told to stay away, so all of them are told.
    forced = {
        key
        for row in present_corrections(db)
        for name, doc_id in row.sides
        if row.action == MUST_LINK and not doc_id
        for key in keys_of(name)
    }
    others = [other if forced.isdisjoint(keys_of(other.name)) else _Named(other.name) for other in others]
    rows = dict.fromkeys(_link(CANNOT_LINK, one, other) for one in ones for other in others)
    if parting := [row for row in rows if row.sides[0] != row.sides[1]]:
        return parting
    raise KgpipeError("Corrections cannot tell these two names apart. Split off a document instead.")


def _link(action: str, one: _Named, other: _Named) -> Correction:
    return Correction(action, _plain(one.name), _plain(other.name), one.doc_id, other.doc_id)


def _in_words(date: str) -> str:
    """A right fact's date is read as a text's is, to which "1963-03" and "0079" are no dates."""
    if match := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", date):
        return f"{calendar.month_name[int(match[2])]} {match[1]}"
    return f"AD {int(date)}" if re.fullmatch(r"0\d{3}", date) else date


def _plain(name: str) -> str:
    """On one line, and without the control characters that no sheet may hold and no name's key has."""
    return " ".join("".join(c if c >= " " else " " for c in name).split())
