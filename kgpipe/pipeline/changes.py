"""Compares the new snapshot's tables with the last one's, and keeps the rows that differ.

Each new file meets the old ones that held its keys. Only the rows that differ there are regrouped by key,
where a row that has merely moved between files meets itself and drops out.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.pipeline.report import timestamp
from kgpipe.pipeline.task import Task
from kgpipe.read.records.ids import id_key
from kgpipe.schema import Schema
from kgpipe.store.changes import (
    KEPT_RUNS,
    Entry,
    change_bytes,
    change_file,
    reduced_to_keys,
    without_mentions,
)
from kgpipe.store.differences import GROUPS, buckets_of, comparable, differences, having, stacked
from kgpipe.store.manifest import Manifest
from kgpipe.store.parquet import read_parquet
from kgpipe.store.parts import content_and_partition
from kgpipe.store.rdf.labels import relation_labels
from kgpipe.store.rdf.vocabulary import relation_iri
from kgpipe.store.segments import Segment, segments_of
from kgpipe.store.tables import TABLE_KEYS, TABLE_NAMES

_BY_SEGMENT = ("documents", "mentions", "merges")
_MOST_BUCKETS = 1024
_MOST_FILES_TOGETHER = 8


class Comparison(NamedTuple):
    number: int
    table: str
    old: list[str]
    new: list[str]
    buckets: int


class Differing(NamedTuple):
    bucket: int
    table: str
    is_new: bool
    rows: pa.Table


def pair_files(task: Task, _: int) -> Iterator[Comparison]:
    run, tally = task.run, task.tally
    if not run.partitions or (previous := task.previous_manifest()) is None:
        return
    if any(path in run.damaged for paths in previous["tables"].values() for path in paths):
        return  # what they held is unknown

    # Keys stay in their partition modulo this, and documents follow their segment.
    before = previous.get("partitions", 1)
    period = math.gcd(before, run.partitions)
    is_aligned = "partitions" in previous and max(before, run.partitions) <= _MOST_FILES_TOGETHER * period
    successors = dict(tally.groups["successors"].keys())
    pairs: defaultdict[Any, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for old, segment in enumerate(segments_of(previous)):
        for name, paths in _files_of(segment).items():
            pairs[name, successors.get(old, segment.pattern)][0].extend(paths)
    for number, segment in sorted(tally.segments.items()):
        for name, paths in _files_of(segment).items():
            pairs[name, number][1].extend(paths)
    checksums = dict(previous.get("checksums", {}))
    for name in TABLE_NAMES:
        checksums |= tally.files[name]
        sides = () if name in _BY_SEGMENT else (previous["tables"].get(name, ()), sorted(tally.files[name]))
        for is_new, listed in enumerate(sides):
            for path in listed:
                number = content_and_partition(path)[1]
                pairs[name, number % period if is_aligned else number][is_new].append(path)

    # Enough buckets for each to hold about a partition's worth of rows.
    total, arriving = tally.counts["characters"], tally.counts["characters_arriving"]
    share = (2 * arriving + previous.get("characters", 0) - total + arriving) / max(total, 1)
    share = min(share, 1) if is_aligned and previous.get("fingerprint") == run.fingerprint else 1
    buckets = min(1 << int(max(share * run.partitions - 1, 0)).bit_length(), _MOST_BUCKETS)
    task.count("change_buckets", buckets)
    for number, ((name, _), (old_files, new_files)) in enumerate(pairs.items()):
        if GROUPS[name] == TABLE_KEYS[name]:  # else a shared part may hold some rows of a group that changed
            old_files, new_files = sorted({*old_files} - {*new_files}), sorted({*new_files} - {*old_files})
        if [*map(checksums.get, old_files)] != [*map(checksums.get, new_files)]:
            yield Comparison(number, name, old_files, new_files, buckets)


def _files_of(segment: Segment) -> dict[str, tuple[str, ...]]:
    files = (segment.file("documents"),), segment.linked_mentions, segment.merges
    return dict(zip(_BY_SEGMENT, files, strict=True))


def compare_files(task: Task, _: int, comparisons: Iterable[Comparison]) -> Iterator[Differing]:
    for _, name, *sides, buckets in comparisons:
        old, new = (comparable(name, (read_parquet(task.storage, path) for path in paths)) for paths in sides)
        for is_new, rows in zip((False, True), differences(name, old, new), strict=True):
            numbers = buckets_of(name, rows, buckets)
            for bucket in numbers.unique().to_pylist():
                yield Differing(bucket, name, is_new, rows.filter(pc.equal(numbers, bucket)))


def write_changes(task: Task, bucket: int, differing: Iterable[Differing]) -> None:
    sides: defaultdict[str, tuple[list[pa.Table], list[pa.Table]]] = defaultdict(lambda: ([], []))
    for row in differing:
        sides[row.table][row.is_new].append(row.rows)
    changes = {}
    for name in sorted(sides):
        order = [(column, "ascending") for column in TABLE_KEYS[name]]
        removed, added = differences(name, *(stacked(name, side) for side in sides.pop(name)))
        changes[name] = removed.sort_by(order), added.sort_by(order)
        task.count(name, len(removed) + len(added), "change_rows")
        if name in ("entities", "facts"):
            changed = len(having(added, removed, TABLE_KEYS[name]))
            task.count(f"{name}_changed", changed)
            task.count(f"{name}_added", len(added) - changed)
            task.count(f"{name}_removed", len(removed) - changed)
    if any(len(rows) for change in changes.values() for rows in change):
        task.storage.write(change_file(task.run.name, task.run.number, bucket), change_bytes(changes))
        task.count(bucket, group="change_files")


def kept_changes(task: Task, previous: Manifest, manifest: Manifest) -> list[Entry]:
    """The new manifest's `changes`, rid of what this run must forget."""
    run, entries = task.run, previous.get("changes", [])
    if run.partitions:
        is_known = task.tally.counts["change_buckets"] > 0
        entries = [*entries, _entry(task, previous, manifest)][-KEPT_RUNS:] if is_known else []
    if not entries:
        return []
    has_deleted = not set(manifest["deleted"]) <= set(previous["deleted"])
    kept_before, kept = (each["options"]["keep_snapshots"] for each in (previous, manifest))
    has_removed = has_deleted or task.tally.counts["documents_pruned"]
    if run.erasures or (kept == 1 and (has_removed or kept_before > 1)):
        return reduced_to_keys(task.storage, entries, run.name)
    if has_deleted:
        return without_mentions(task.storage, entries, run.name, lambda doc_id: id_key(doc_id) in run.deleted)
    return entries


def _entry(task: Task, previous: Manifest, manifest: Manifest) -> Entry:
    run, groups = task.run, task.tally.groups
    entry = {
        "from": previous["snapshot"],
        "to": manifest["snapshot"],
        "committed": timestamp(time.time()),
        "buckets": task.tally.counts["change_buckets"],
        "files": {str(n): change_file(run.name, run.number, n) for n in sorted(groups["change_files"])},
        "rows": dict(sorted(groups["change_rows"].items())),
        "keys_only": False,
    }
    schema = Schema.from_manifest(previous)
    if (labels := relation_labels(schema)) != relation_labels(run.schema):
        entry["former_labels"] = labels
    # A relation that is new changes no earlier triple.
    if previous.get("rdf_fingerprint") != run.rdf_fingerprint(previous["schema"]["relations"]):
        relations = sorted(relation_iri(schema, name) for name in schema.relations)
        entry["former_rdf"] = {"base_iri": previous["options"]["base_iri"], "relations": relations}
    return entry
