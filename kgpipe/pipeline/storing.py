"""Writes the new segments, and gives the profiles of all segments to the linker."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.facts.claims import find_claims
from kgpipe.facts.job_titles import titles_by_mention
from kgpipe.link.matching.namesakes import group_profiles
from kgpipe.link.matching.rows import GroupedProfile
from kgpipe.link.profiles.mending import mend_clusters
from kgpipe.link.profiles.profile import Profile, profile_document
from kgpipe.pipeline.catalogue import WantedNames, wanted_names
from kgpipe.pipeline.comparing import KeptReject, Relocated, Removed
from kgpipe.pipeline.decision import OldSegment
from kgpipe.pipeline.erasure.blanking import blank_document, people_in
from kgpipe.pipeline.erasure.names import BLANK
from kgpipe.pipeline.extracting import Extracted, Moved, unread
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.versions import Version, record_hash, state_table
from kgpipe.pipeline.writing import write_table
from kgpipe.records import Document, Extraction
from kgpipe.store.ids import Names, cluster_names
from kgpipe.store.parquet import parquet_bytes, read_parquet, rows_of
from kgpipe.store.segments import (
    SCHEMAS,
    WITH_SOURCES,
    Segment,
    decode_described,
    decode_extraction,
    with_described,
)
from kgpipe.store.tables import table_of, table_schema


class Survivors(NamedTuple):
    """What is left of an old segment."""

    number: int  # of the segment that holds it in the next snapshot
    segment: Segment
    removed: list[str]
    relocated: list[Version]


class OldIds(NamedTuple):
    """The entities of clusters that have not changed."""

    segment: int
    clusters: list[tuple[str, int, str]]  # a document's id, a cluster and an entity's id


class OldClusters(NamedTuple):
    """The clusters of a document that may have changed."""

    segment: int
    doc_id: str
    names: dict[int, Names]
    entity_ids: dict[int, str]


class NewSegment(NamedTuple):
    number: int
    segment: Segment  # with the last snapshot's parts of `mentions` and `merges`


def carry_segment(
    task: Task,
    number: int,
    planned: Iterable[OldSegment],
    removed: Iterable[Removed],
    relocated: Iterable[Relocated],
    moved: Iterable[Moved],
) -> Iterator[Survivors | OldIds | OldClusters]:
    for _, segment, successor in planned:
        gone = sorted(row.doc_id for row in removed)
        if successor is not None:
            task.count((number, successor), group="successors")
            yield Survivors(successor, segment, gone, [row.version for row in relocated])
        if not (paths := [path for path in segment.linked_mentions if path not in task.run.damaged]):
            return
        columns = ["doc_id", "cluster", "entity_id", "text"]
        parts = (read_parquet(task.storage, path, columns).select(columns) for path in paths)
        mentions = pa.concat_tables(parts).drop_null()
        if successor is not None:
            clusters = _without(mentions, gone).group_by(columns[:3], use_threads=False).aggregate([])
            yield OldIds(successor, list(rows_of(clusters, *columns[:3])))
        moves, by_document = {row.old_doc_id: row for row in moved}, defaultdict(list)
        for doc_id, *mention in rows_of(
            mentions.filter(pc.is_in(mentions["doc_id"], pa.array(moves, pa.string())))
        ):
            by_document[doc_id].append(mention)
        for doc_id, found in by_document.items():
            names = cluster_names((cluster, text) for cluster, _, text in found)
            ids = {cluster: entity_id for cluster, entity_id, _ in found}
            yield OldClusters(moves[doc_id].segment, moves[doc_id].doc_id, names, ids)


def write_segment(
    task: Task, number: int, survivors: Iterable[Survivors], arriving: Iterable[Extracted]
) -> Iterator[GroupedProfile | WantedNames | NewSegment]:
    """A segment that neither gains nor loses a document keeps its files, but for those that hold sources."""
    run, old = task.run, sorted(survivors)
    versions = sorted((row.version for row in arriving), key=lambda version: version.doc_id)
    pattern = f"segments/{run.name}-{number:05d}/{{}}.parquet"
    if len(old) == 1 and not old[0].removed and not versions:
        segment = old[0].segment
        if old[0].relocated:
            segment = segment._replace(pattern=pattern, derived=segment.derived or segment.pattern)
            _write_tables(task, segment, {name: _remaining(task, old[0], name) for name in WITH_SOURCES})
        stored_profiles = read_parquet(task.storage, segment.file("profiles"))
    else:
        linked_mentions = tuple(path for row in old for path in row.segment.linked_mentions)
        merges = tuple(path for row in old for path in row.segment.merges)
        segment = Segment(pattern, run.segment_fingerprint, linked_mentions, merges)
        tables = _derive(task, versions)
        for name, table in tables.items():
            tables[name] = pa.concat_tables([*(_remaining(task, row, name) for row in old), table])
        _write_tables(task, segment, tables)
        stored_profiles = tables["profiles"]
    task.count("documents", len(stored_profiles), "rows")
    profiles = decode_profiles(stored_profiles)
    if run.linking.corrections:
        for mark in {mark for profile in profiles for mark in run.linking.link_rules.sides_naming(profile)}:
            task.count(mark, group="corrections")
    grouped = list(group_profiles(run.linker, number, profiles))
    yield from grouped
    yield from wanted_names(task, number, grouped)
    yield NewSegment(number, segment)


def decode_profiles(stored: pa.Table) -> list[Profile]:
    return [
        Profile._make(
            (doc_id, *head, tuple(map(tuple, forms)), tuple(map(tuple, traits)), near, words, topic)
        )
        for doc_id, encoded in rows_of(stored)
        for *head, forms, traits, near, words, topic in json.loads(encoded)
    ]


def write_rejects(task: Task, partition: int, rejects: Iterable[KeptReject]) -> None:
    if task.run.partitions:
        rows = sorted(astuple(row.reject) for row in rejects)
        write_table(task, "rejects", partition, table_of(table_schema("rejects"), rows))


def _write_tables(task: Task, segment: Segment, tables: dict[str, pa.Table]) -> None:
    for name, table in tables.items():
        task.write("segments", segment.file(name), parquet_bytes(table))
    task.write("segments", segment.rdf_file, task.triples("documents", tables["documents"])["provenance"])


def _remaining(task: Task, old: Survivors, name: str) -> pa.Table:
    table = read_parquet(task.storage, old.segment.file(name), SCHEMAS[name].names)
    table = _without(table, old.removed).cast(SCHEMAS[name])
    if not old.relocated or name not in WITH_SOURCES:
        return table
    states = state_table(old.relocated)
    found = pc.index_in(table["doc_id"], states["doc_id"].combine_chunks())
    rows = pc.coalesce(pc.add(found, len(table)), pa.array(range(len(table))))  # of both tables together
    for column in set(table.column_names).intersection(states.column_names) - {"extraction"}:
        values = pa.chunked_array([*table[column].chunks, *states[column].chunks]).take(rows)
        table = table.set_column(table.schema.get_field_index(column), table.field(column), values)
    return table


def _derive(task: Task, versions: list[Version]) -> dict[str, pa.Table]:
    schema, rules, keys = task.run.schema, task.run.linking.link_rules, task.run.relations.keys
    rows: dict[str, list[Any]] = {name: [] for name in SCHEMAS}
    for version in versions:
        version, document = _as_stored(task, version)
        doc_id, text = document.doc_id, document.text
        extraction = decode_extraction(version.extraction, text) if version.extraction else Extraction()
        # As if withheld: these follow the clusters as they are mended, and have no say in linking.
        described = decode_described(version.extraction, keys) if version.extraction else ()
        extraction = replace(extraction, withheld=extraction.withheld + described)
        mended = mend_clusters(text, extraction, schema, rules.marks_in(doc_id))
        extraction = mended.extraction
        titles = titles_by_mention(document, extraction)
        profiles = [profile[1:] for profile in profile_document(doc_id, text, mended, schema, document.date)]
        rows["documents"].append([getattr(document, name) for name in SCHEMAS["documents"].names])
        rows["extractions"].append(version)
        rows["mentions"] += (
            (doc_id, m.start, m.end, m.text, m.type, m.cluster, titles.get(m.start, ()))
            for m in extraction.mentions
        )
        rows["claims"] += find_claims(document, extraction, schema)
        rows["profiles"].append((doc_id, json.dumps(profiles, separators=(",", ":"))))
    return {
        name: state_table(rows[name]) if name == "extractions" else table_of(SCHEMAS[name], rows[name])
        for name in rows
    }


def _as_stored(task: Task, version: Version) -> tuple[Version, Document]:
    """Its hashes stay those of the record as it was read, so that a blanked document is known again."""
    assert version.document
    run, document = task.run, replace(version.document, doc_id=version.doc_id, source=version.source)
    was_blanked = BLANK in f"{document.title}{document.url}{document.fields}" and version.record_hash
    if not (was_blanked and version.extraction):
        version = version._replace(record_hash=record_hash(document) if version.extraction else "")
    if version.extraction:
        version = version._replace(
            extraction=with_described(version.extraction, run.relations.keys.values(), {})
        )
    if unread(run, version.extraction):  # the claim checker failed on it, and is to try again
        version = version._replace(record_hash="")
    if not run.erased.people:
        return version, document
    people = people_in(run.erased, document)
    task.tally.groups["erased"].update(people)
    named = (found.person for found in run.erased.find(f"{document.doc_id}; {document.source}"))
    task.count("ids_with_erased_names", not people.isdisjoint(named))
    document, extraction = blank_document(run.erased, people, document, version.extraction, run.schema)
    return version._replace(extraction=extraction), document


def _without(table: pa.Table, doc_ids: list[str]) -> pa.Table:
    return (
        table.filter(pc.invert(pc.is_in(table["doc_id"], pa.array(doc_ids, pa.string()))))
        if doc_ids
        else table
    )
