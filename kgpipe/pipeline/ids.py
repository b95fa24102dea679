"""Gives linked entities their stable ids, by the rules of `kgpipe.store.ids`, and writes them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.link.catalogue.lookup import id_spellings
from kgpipe.link.linker import resolve_members
from kgpipe.link.matching.rows import Assignment, LinkedEntity, Membership
from kgpipe.pipeline.catalogue import MatchedEntity
from kgpipe.pipeline.decision import OldTable
from kgpipe.pipeline.storing import NewSegment, OldClusters, OldIds, decode_profiles
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.writing import write_table
from kgpipe.store.damage import read_rdf_redirects
from kgpipe.store.ids import Inheritance, NewEntity, OldEntity, assign_ids, cluster_names, heir_of, successors
from kgpipe.store.parquet import read_parquet, rows_of, values_of
from kgpipe.store.segments import Segment
from kgpipe.store.tables import table_of, table_schema


class OldEntityRow(NamedTuple):
    entity_id: str
    name: str
    type: str
    aliases: tuple[str, ...]


class OldRedirect(NamedTuple):
    new_id: str
    old_id: str


class Vote(NamedTuple):
    """So many clusters of an old entity are now this one's."""

    old_id: str
    name: str
    key: str
    clusters: int


class Presence(NamedTuple):
    """An entity has members in a segment."""

    name: str
    key: str
    segment: int
    documents: int
    first_member: tuple[str, int, str]


class SegmentLinks(NamedTuple):
    number: int
    segment: Segment
    entity_keys: dict[tuple[str, int], str]  # by document and cluster
    merges: list[tuple[Any, ...]]  # an entity's key, and the fields of a `Merge`


class Heir(NamedTuple):
    name: str
    key: str
    clusters: int
    same_name: bool
    old: tuple[Any, ...]  # an `OldEntity`


class Orphan(NamedTuple):
    """An old entity that has lost all its documents."""

    name: str
    old: tuple[Any, ...]


class EntityId(NamedTuple):
    segment: int
    key: str
    entity_id: str
    type: str
    names: tuple[str, ...]  # its name, and its aliases and ids if a correction needs them


class EntityRow(NamedTuple):
    partition: int
    columns: tuple[Any, ...]


class RedirectRow(NamedTuple):
    partition: int
    columns: tuple[str, str]


def read_old_table(task: Task, path: str, tables: Iterable[OldTable]) -> Iterator[OldEntityRow | OldRedirect]:
    ((_, name),) = tables
    if name == "rdf_redirects":
        yield from (OldRedirect(new_id, old_id) for old_id, new_id in read_rdf_redirects(task.storage, path))
    else:
        kind: Any = OldEntityRow if name == "entities" else OldRedirect
        table = read_parquet(task.storage, path, kind._fields)
        yield from map(kind._make, zip(*(values_of(table[field]) for field in kind._fields), strict=True))


def follow_clusters(
    task: Task,
    number: int,
    segments: Iterable[NewSegment],
    memberships: Iterable[Membership],
    assignments: Iterable[Assignment],
    unchanged: Iterable[OldIds],
    changed: Iterable[OldClusters],
) -> Iterator[Vote | Presence | SegmentLinks]:
    ((_, segment),) = segments
    columns = "doc_id", "text_hash"
    text_hashes = dict(rows_of(read_parquet(task.storage, segment.file("extractions"), columns), *columns))
    keys: dict[tuple[str, int], str] = {}
    names, merges = {}, list[tuple[Any, ...]]()
    first_members: dict[str, tuple[str, int, str]] = {}
    for (_, _, doc_id, cluster, _, _), (_, _, name, key, _), own_merges in resolve_members(
        memberships, assignments
    ):
        keys[doc_id, cluster], names[key] = key, name
        member = text_hashes[doc_id], cluster, doc_id
        first_members[key] = min(member, first_members.get(key, member))
        merges += [(key, *merge) for merge in own_merges]
    documents = Counter(key for key, _ in {(key, doc_id) for (doc_id, _), key in keys.items()})
    for key, member in first_members.items():
        yield Presence(names[key], key, number, documents[key], member)

    old_ids = {(doc_id, cluster): old_id for row in unchanged for doc_id, cluster, old_id in row.clusters}
    votes = Counter((old_id, keys.get(member)) for member, old_id in old_ids.items())
    if old := {row.doc_id: row for row in changed}:
        mentions = read_parquet(task.storage, segment.file("mentions"), ["doc_id", "cluster", "text"])
        texts = defaultdict(list)
        for doc_id, cluster, text in rows_of(
            mentions.filter(pc.is_in(mentions["doc_id"], pa.array(old))), "doc_id", "cluster", "text"
        ):
            if (doc_id, cluster) in keys:
                texts[doc_id].append((cluster, text))
        for doc_id, row in old.items():
            pairs = successors(row.names, new_names := cluster_names(texts[doc_id]))
            for after, own in new_names.items() if task.run.new_corrections else ():
                ids = (row.entity_ids[c] for c, written in row.names.items() if own[0] in written)
                old_ids[doc_id, after] = next(ids, "")
            votes.update({(row.entity_ids[before], keys[doc_id, after]) for before, after in pairs})
    yield from (Vote(old_id, names[key], key, count) for (old_id, key), count in votes.items() if key)
    if task.run.new_corrections:
        _note_corrected(task, segment, old_ids, keys)
    yield SegmentLinks(number, segment, keys, merges)


def _note_corrected(
    task: Task, segment: Segment, old_ids: dict[tuple[str, int], str], keys: dict[tuple[str, int], str]
) -> None:
    """Where the clusters that a new correction names were, and where they are now."""
    for profile in decode_profiles(read_parquet(task.storage, segment.file("profiles"))):
        rules = {rule for rule, _ in task.run.linking.link_rules.sides_naming(profile)}
        for rule in rules & task.run.new_corrections:
            task.count((rule, old_ids.get(profile[:2], ""), keys[profile[:2]]), group="corrected_clusters")


def find_heir(
    task: Task,
    old_id: str,
    votes: Iterable[Vote],
    rows: Iterable[OldEntityRow],
    redirects: Iterable[OldRedirect],
) -> Iterator[Heir | Orphan]:
    totals: dict[tuple[str, str], int] = {}
    for vote in votes:
        totals[vote[1:3]] = totals.get(vote[1:3], 0) + vote.clusters
    # An entity whose row was in a damaged file is still known by its mentions.
    row = next(iter(rows), None) or OldEntityRow(old_id, "", "", ())
    old = old_id, row.type, row.aliases, tuple(sorted([redirect.old_id for redirect in redirects]))
    if len(totals) > 1:
        task.count("entities_split")
    if totals:
        name, key = heir_of(row.name, totals)
        yield Heir(name, key, totals[name, key], name == row.name, old)
    elif row.name:
        yield Orphan(row.name, old)


def name_entities(
    task: Task,
    name: str,
    linked: Iterable[LinkedEntity],
    presences: Iterable[Presence],
    heirs: Iterable[Heir],
    orphans: Iterable[Orphan],
) -> Iterator[EntityId | EntityRow | RedirectRow | MatchedEntity]:
    """Takes all the entities of one name."""
    run = task.run
    present, inheritances = defaultdict(list), defaultdict(list)
    for presence in presences:
        present[presence.key].append(presence)
    for heir in heirs:
        inheritances[heir.key].append(Inheritance(heir.clusters, heir.same_name, OldEntity(*heir.old)))
    entities = [
        NewEntity(e.key, e.type, e.aliases, min([p.first_member for p in present[e.key]])) for e in linked
    ]
    ids, redirects = assign_ids(
        name, entities, inheritances, [OldEntity(*o.old) for o in orphans], run.number
    )
    if redirects:
        task.count("entities_merged", sum(len(found) - 1 for found in inheritances.values()))
    partition = run.partition(name)
    for _, key, entity_type, aliases, same_as in linked:
        names = (
            (name, *aliases, *chain(*map(id_spellings, same_as))) if run.linking.corrects_facts else (name,)
        )
        documents = 0
        for presence in present[key]:
            documents += presence.documents
            yield EntityId(presence.segment, key, ids[key], entity_type, names)
        yield EntityRow(partition, (ids[key], name, entity_type, aliases, documents, same_as))
        for entry_id in same_as:
            yield MatchedEntity(run.partition(entry_id), entry_id, ids[key])
    for redirect in redirects:
        yield RedirectRow(partition, redirect)


def write_entities(
    task: Task, partition: int, entities: Iterable[EntityRow], redirects: Iterable[RedirectRow]
) -> None:
    for name, rows in (("entities", entities), ("redirects", redirects)):
        write_table(task, name, partition, table_of(table_schema(name), sorted([row[1] for row in rows])))
