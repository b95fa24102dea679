"""Puts entity ids on mentions, merges and claims, and pools the claims into facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.facts.pooling import Fact, LinkedClaim, mark_conflicts, pair_key, pool_claims
from kgpipe.link.concepts.stories import file_document
from kgpipe.pipeline.concepts import OnSubject
from kgpipe.pipeline.ids import EntityId, SegmentLinks
from kgpipe.pipeline.task import Task
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.tables import conform, table_of, table_schema

Entities = dict[tuple[str, int], EntityId]  # by document and cluster


class FactRow(NamedTuple):
    partition: int  # of its subject
    fact: tuple[Any, ...]


class EvidenceRow(NamedTuple):
    partition: int
    columns: tuple[Any, ...]


def attach_ids(
    task: Task, number: int, links: Iterable[SegmentLinks], ids: Iterable[EntityId]
) -> Iterator[LinkedClaim | OnSubject]:
    run, ((_, segment, keys, merges),) = task.run, links
    by_key = {row.key: row for row in ids}
    entities = {member: by_key[key] for member, key in keys.items()}
    least = run.options["min_confidence"]

    mentions = read_parquet(task.storage, segment.file("mentions"))
    members = list(rows_of(mentions, "doc_id", "cluster"))
    entity_ids = [entities[member].entity_id if member in entities else None for member in members]
    titles = [
        [t["words"] for t in found if t["confidence"] >= least] for found in mentions["titles"].to_pylist()
    ]
    mentions = mentions.append_column("entity_id", pa.array(entity_ids, pa.string()))
    mentions = mentions.append_column("job_titles", pa.array(titles, pa.list_(pa.string())))
    path = task.write_table("mentions", number, conform("mentions", mentions))
    task.tally.segments[number] = segment._replace(linked_mentions=path)
    rows = sorted((by_key[key].entity_id, *merge) for key, *merge in merges)
    task.write_table("merges", number, table_of(table_schema("merges"), rows))

    claims = read_parquet(task.storage, segment.file("claims"))
    linked = _linked_claims(claims.filter(pc.greater_equal(claims["confidence"], least)), entities)
    yield from _uncorrected(task, linked, entities, mentions) if run.linking.has_wrong_facts else linked

    for doc_id, group in groupby(members if run.options["concepts"] else (), itemgetter(0)):
        # The entity's name, not the mention's: one stray mention must not relate a whole node.
        named = [(e.entity_id, e.names[0], e.type) for e in map(entities.get, group) if e]
        yield from map(OnSubject._make, file_document(doc_id, named, run.schema))


def pool_evidence(task: Task, _: str, claims: Iterable[LinkedClaim]) -> Iterator[FactRow | EvidenceRow]:
    for fact, evidence in pool_claims(claims, task.run.schema):
        yield FactRow(partition := task.run.partition(fact.subject_id), tuple(fact))
        for c in evidence:
            where = c.doc_id, c.subject_cluster, c.predicate, c.object_cluster
            yield EvidenceRow(partition, (fact.fact_id, *where, c.confidence, c.spans))


def write_facts(task: Task, partition: int, rows: Iterable[FactRow], evidence: Iterable[EvidenceRow]) -> None:
    facts = mark_conflicts((Fact._make(row.fact) for row in rows), task.run.schema)
    order = {fact.fact_id: position for position, fact in enumerate(facts)}
    ordered = sorted((row.columns for row in evidence), key=lambda row: (order[row[0]], row[1:5]))
    task.write_table("facts", partition, table_of(table_schema("facts"), facts))
    task.write_table("evidence", partition, table_of(table_schema("evidence"), ordered))


def _linked_claims(claims: pa.Table, entities: Entities) -> Iterator[LinkedClaim]:
    for claim in rows_of(claims):
        subject, target = entities[claim[0], claim[1]], entities.get((claim[0], claim[3]))
        object_id, object_type = (target.entity_id, target.type) if target else (None, None)
        yield LinkedClaim(
            pair_key(subject.entity_id, object_id),
            subject.entity_id,
            subject.type,
            object_id,
            object_type,
            *claim,
        )


def _uncorrected(
    task: Task, claims: Iterable[LinkedClaim], entities: Entities, mentions: pa.Table
) -> Iterator[LinkedClaim]:
    names = defaultdict(list, {member: list(entity.names) for member, entity in entities.items()})
    for doc_id, cluster, text in rows_of(mentions, "doc_id", "cluster", "text"):
        names[doc_id, cluster].append(text)
    for claim in claims:
        objects = names[claim.doc_id, claim.object_cluster] + list(filter(None, [claim.object_value]))
        subjects = names[claim.doc_id, claim.subject_cluster]
        rules = task.run.linking.wrong_facts.rejecting(subjects, claim.predicate, objects, claim.doc_id)
        task.tally.groups["corrections"].update((rule, side) for rule in rules for side in (False, True))
        if not rules:
            yield claim
