"""Checks the graph and lists the input. As steps, no template can freeze them."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from kgpipe.graph_layout import STORED_FOLDERS
from kgpipe.pipeline.files import InputFiles, group_files
from kgpipe.pipeline.reading import name_of
from kgpipe.pipeline.skipping import InputFile, SegmentToIndex, StateFile
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.versions import stored_sources
from kgpipe.read import File, Listing, Shard, file_of, find_files, read_shard
from kgpipe.read.faults import respelled
from kgpipe.read.finding.locations import Locations
from kgpipe.read.finding.moves import Sources, locate_input
from kgpipe.read.finding.privacy import closed_bits
from kgpipe.records import Document
from kgpipe.store.damage import is_damaged, snapshot_files
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.segments import Segment, segments_of
from kgpipe.store.storage import BucketStorage, LocalStorage
from kgpipe.text.digests import digest

_CHECKED_TOGETHER = 32  # files
# By which a corpus that has moved is known.
_SAMPLED_SEGMENTS = 64
_SAMPLED_RECORDS = 100


class FilesToCheck(NamedTuple):
    number: int
    checksums: dict[str, str | None]  # by path


def list_snapshot(task: Task, _: int) -> Iterator[FilesToCheck]:
    if (previous := task.previous_manifest()) is None:
        return
    files = {path: previous.get("checksums", {}).get(path) for path in snapshot_files(previous)}
    if isinstance(task.storage, BucketStorage):  # it keeps checksums of its own, so no file is downloaded
        sizes = {path: size for folder in STORED_FOLDERS for path, size in task.storage.sizes(folder).items()}
        files = {
            path: known
            for path, known in files.items()
            if not f"{known}".startswith(f"{sizes.get(path, 0)}:")
        }
    items = list(files.items())
    for number, first in enumerate(range(0, len(items), _CHECKED_TOGETHER)):
        yield FilesToCheck(number, dict(items[first : first + _CHECKED_TOGETHER]))


def check_files(task: Task, _: int, rows: Iterable[FilesToCheck]) -> None:
    for row in rows:
        damaged = (
            path for path, expected in row.checksums.items() if is_damaged(task.storage, path, expected)
        )
        task.tally.groups["damaged"].update(damaged)


def list_input(task: Task, _: int) -> Iterator[InputFile | SegmentToIndex | StateFile]:
    task.run = run = replace(task.run, damaged=frozenset(task.tally.groups["damaged"]))
    request, previous = run.request, task.previous_manifest()
    segments = segments_of(previous) if previous else []
    state = dict.fromkeys(previous["tables"]["rejects"] if previous else (), "rejects")
    state |= dict.fromkeys(previous["state"].get("files", ()) if previous else (), "files")
    state = {path: table for path, table in state.items() if path not in run.damaged}
    may_be_empty = run.previous is not None and not request.prune

    def has_read(folder: str) -> bool:
        return run.has_full_paths or run.locations.name(f"{folder}/_") is not None

    listing = find_files(request.inputs, InputFiles(), request.output, may_be_empty, has_read)
    task.count("files", len(listing.files))
    task.count("input_bytes", sum(file.size for file in listing.files))
    task.tally.groups["skipped"].update(listing.skipped)
    task.tally.groups["skipped_extensions"].update(listing.skipped_extensions)
    if isinstance(task.storage, LocalStorage):
        task.storage.restrict(closed_bits(listing, os.stat(task.storage.root).st_gid))

    locations = _locate(task, listing, segments, [path for path in state if state[path] == "rejects"])
    size = max(run.size, task.tally.counts["input_bytes"])
    task.run = replace(run, locations=locations, offline=listing.offline, emptied=listing.emptied, size=size)
    task.run = task.run.resolved(_corrected_documents(task, segments))
    for group, files in enumerate([list(listing.files)] if request.limit else group_files(listing.files)):
        yield from (InputFile(name_of(task, file), file, group) for file in files)
    yield from map(SegmentToIndex._make, enumerate(segments))
    yield from map(StateFile._make, state.items())


def _locate(task: Task, listing: Listing, segments: list[Segment], reject_files: list[str]) -> Locations:
    run = task.run

    def stored() -> dict[str, set[str]]:
        hashes = defaultdict(set)
        for segment in segments[:: 1 if run.has_full_paths else len(segments) // _SAMPLED_SEGMENTS + 1]:
            for _, source, text_hash in stored_sources(task, segment):
                hashes[respelled(file_of(source))].add(text_hash)
        for path in reject_files if run.has_full_paths else ():
            for (source,) in rows_of(read_parquet(task.storage, path, ["source"])):
                hashes.setdefault(respelled(file_of(source)), set())
        return hashes

    def hashes_in(file: File) -> set[str]:
        with contextlib.closing(
            read_shard(Shard(file, file.size), InputFiles(), run.read_options)
        ) as records:
            return {digest(r.text) for r in islice(records, _SAMPLED_RECORDS) if isinstance(r, Document)}

    def exists(path: str) -> bool:
        with contextlib.suppress(OSError):
            return InputFiles().size(path) is not None
        return False

    return locate_input(
        listing, None if run.has_full_paths else run.locations, Sources(stored, hashes_in, exists)
    )


def _corrected_documents(task: Task, segments: list[Segment]) -> dict[str, str]:
    """The new ids of those that corrections name, if this run renames any."""
    run = task.run
    named = {doc_id for row in run.linking.corrections for doc_id in (row.doc_id, row.other_doc_id) if doc_id}
    stored = (
        row
        for segment in (segments if named and run.renames else ())
        for row in stored_sources(task, segment)
    )
    return {doc_id: run.name_document(doc_id, source)[0] for doc_id, source, _ in stored if doc_id in named}
