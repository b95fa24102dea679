"""Gives linked entities their stable ids, by the rules of `kgpipe.store.ids`, and writes them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import apache_beam as beam

from kgpipe.link.entities import LinkedEntity
from kgpipe.pipeline.documents import CLUSTERS, cluster_names
from kgpipe.pipeline.headers import stored_headers
from kgpipe.pipeline.linking import ENTITIES, MEMBERS
from kgpipe.pipeline.steps import TALLY, Channels, Inbox, Receive, Stage, Step, Task
from kgpipe.store.damage import read_rdf_redirects, redirects_as_rdf
from kgpipe.store.ids import Candidate, Claim, Former, Linked, assign_ids, heir_of, successors
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.tables import make_table

IDS = "ids"

_VOTES, _PRESENCE, _CLAIMS, _ORPHANS = "votes", "presence", "claims", "orphans"
_OLD_CLUSTERS, _OLD_ENTITIES, _OLD_REDIRECTS = "old_clusters", "old_entities", "old_redirects"


class WriteEntities(Stage):
    def expand(self, channels: Channels) -> Channels:
        run = self._run
        old = (
            (run | Step(_list_old_tables, run))["main"]
            | beam.Reshuffle()
            | Step(_read_old_table, run, sends=[_OLD_CLUSTERS, _OLD_ENTITIES, _OLD_REDIRECTS])
        )
        votes = (channels[MEMBERS], channels[CLUSTERS], old[_OLD_CLUSTERS]) | Receive(
            _follow_clusters, run, sends=[_VOTES, _PRESENCE], stage="identify"
        )
        heirs = (votes[_VOTES], old[_OLD_ENTITIES], old[_OLD_REDIRECTS]) | Receive(
            _find_heirs, run, sends=[_CLAIMS, _ORPHANS], stage="identify"
        )
        named = (channels[ENTITIES], votes[_PRESENCE], heirs[_CLAIMS], heirs[_ORPHANS]) | Receive(
            _write_entities, run, sends=[IDS], stage="identify"
        )
        return {IDS: named[IDS], TALLY: named[TALLY]}


def _list_old_tables(task: Task, _: Any) -> Iterator[tuple[str, str]]:
    run = task.run
    if not run.parts or not run.previous:
        return
    for table in ("mentions", "entities", "redirects"):
        yield from ((table, path) for path in run.previous_files(table))
    for path in map(redirects_as_rdf, run.damaged.intersection(run.previous["tables"]["redirects"])):
        if path in run.previous["rdf"] and path not in run.damaged:
            yield "rdf_redirects", path


def _read_old_table(task: Task, file: tuple[str, str]) -> None:
    name, path = file
    part = task.run.part
    if name == "rdf_redirects":
        for old_id, new_id in read_rdf_redirects(task.storage, path):
            task.send(_OLD_REDIRECTS, part(new_id), (new_id, old_id))
        return
    table = read_parquet(task.storage, path)
    if name == "entities":
        for row in rows_of(table, "entity_id", "name", "type", "aliases"):
            task.send(_OLD_ENTITIES, part(row[0]), row)
    elif name == "redirects":
        for row in rows_of(table, "new_id", "old_id"):
            task.send(_OLD_REDIRECTS, part(row[0]), row)
    else:
        rows = rows_of(table.filter(table["entity_id"].is_valid()), "doc_id", "cluster", "text", "entity_id")
        renamed = _renamed_documents(task, path) if task.run.renames and len(table) else {}
        for stored_id, group in groupby(rows, lambda row: row[0]):
            doc_id, mentions = renamed.get(stored_id, stored_id), list(group)
            names = cluster_names((cluster, text) for _, cluster, text, _ in mentions)
            ids = {cluster: entity_id for _, cluster, _, entity_id in mentions}
            task.send(_OLD_CLUSTERS, part(doc_id), (doc_id, names, ids))


def _renamed_documents(task: Task, mentions_file: str) -> dict[str, str]:
    folder, _, part = mentions_file.rsplit("/", 2)
    headers = stored_headers(task, f"{folder}/documents/{part}")
    return {header.doc_id: task.run.name_document(header.doc_id, header.source)[0] for header in headers}


def _follow_clusters(task: Task, part: int, inbox: Inbox) -> None:
    members = {(doc_id, cluster): linked for doc_id, cluster, linked in inbox[MEMBERS]}
    documents = {doc_id: (text_hash, names) for doc_id, text_hash, names in inbox[CLUSTERS]}

    first_members: dict[Linked, tuple[str, int, str]] = {}
    for (doc_id, cluster), linked in members.items():
        member = (documents[doc_id][0], cluster, doc_id)
        first_members[linked] = min(member, first_members.get(linked, member))
    for linked, member in first_members.items():
        task.send(_PRESENCE, task.run.part(linked.name), (linked.key, part, member))

    votes: Counter[tuple[str, Linked]] = Counter()
    for doc_id, names, ids in inbox[_OLD_CLUSTERS]:
        if doc_id in documents:
            pairs = successors(names, documents[doc_id][1])
            votes.update({(ids[old], members[doc_id, new]) for old, new in pairs if (doc_id, new) in members})
    for (old_id, linked), count in votes.items():
        task.send(_VOTES, task.run.part(old_id), (old_id, linked, count))


def _find_heirs(task: Task, _: int, inbox: Inbox) -> None:
    votes: defaultdict[str, Counter[Linked]] = defaultdict(Counter)
    for old_id, linked, count in inbox[_VOTES]:
        votes[old_id][linked] += count
    redirected = defaultdict(list)
    for new_id, old_id in inbox[_OLD_REDIRECTS]:
        redirected[new_id].append(old_id)
    old_entities = {row[0]: row for row in inbox[_OLD_ENTITIES]}
    # An entity whose row was in a damaged file is still known by its mentions.
    old_entities |= {entity_id: (entity_id, "", "", ()) for entity_id in votes.keys() - old_entities.keys()}
    for entity_id, name, label, aliases in old_entities.values():
        former = Former(entity_id, label, tuple(aliases), tuple(redirected.get(entity_id, ())))
        if entity_id in votes:
            heir = heir_of(name, votes[entity_id])
            claim = Claim(votes[entity_id][heir], heir.name == name, former)
            task.send(_CLAIMS, task.run.part(heir.name), (heir.key, claim))
        else:
            task.send(_ORPHANS, task.run.part(name), (name, former))


def _write_entities(task: Task, part: int, inbox: Inbox) -> None:
    entities: list[LinkedEntity] = list(inbox[ENTITIES])
    presence, claims, orphans, by_name = (defaultdict[str, list[Any]](list) for _ in range(4))
    for key, document_part, member in inbox[_PRESENCE]:
        presence[key].append((member, document_part))
    for key, claim in inbox[_CLAIMS]:
        claims[key].append(claim)
    for name, former in inbox[_ORPHANS]:
        orphans[name].append(former)
    for entity in entities:
        by_name[entity.name].append(
            Candidate(entity.key, entity.type, entity.aliases, min(presence[entity.key])[0])
        )

    ids: dict[str, str] = {}
    redirects = []
    for name, candidates in by_name.items():
        found = {candidate.key: claims[candidate.key] for candidate in candidates if candidate.key in claims}
        assigned, merged = assign_ids(name, candidates, found, orphans.get(name, ()), task.run.number)
        ids |= assigned
        redirects += merged

    for entity in entities:
        names = (entity.name, *entity.aliases) if task.run.linking.has_wrong_facts else ()
        for _, document_part in presence[entity.key]:
            task.send(IDS, document_part, (entity.key, (ids[entity.key], entity.type, names)))

    rows = (entity._asdict() | {"entity_id": ids[entity.key]} for entity in entities)
    task.write_table("entities", part, make_table("entities", rows).sort_by("entity_id"))
    rows = ({"old_id": old_id, "new_id": new_id} for old_id, new_id in sorted(redirects))
    task.write_table("redirects", part, make_table("redirects", rows))
