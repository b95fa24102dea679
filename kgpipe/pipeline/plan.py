"""Reads the manifest, checks the graph and lists the input. As steps, no template can freeze them."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import apache_beam as beam

from kgpipe.pipeline.headers import stored_headers
from kgpipe.pipeline.inputs import FILES
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.run import Run, plan_run
from kgpipe.pipeline.steps import Channels, Step, Task, storage_errors
from kgpipe.read import File, Listing, Shard, file_of, find_files, read_shard
from kgpipe.read.faults import respelled
from kgpipe.read.finding.locations import Locations
from kgpipe.read.finding.moves import Sources, locate_input
from kgpipe.read.finding.privacy import closed_bits
from kgpipe.records import Document
from kgpipe.store.damage import is_damaged, snapshot_files
from kgpipe.store.extractions import digest, state_file
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.storage import LocalStorage
from kgpipe.transforms.composite import Composite
from kgpipe.transforms.files import InputFiles
from kgpipe.transforms.reading import group_files

_CHECKED_TOGETHER = 32  # files
# Documents are spread over parts by hash, so these many are a fair sample by which to know a moved corpus.
_SAMPLED_PARTS = 64
_SAMPLED_RECORDS = 100


class Plan(Composite):
    """Gives the run as "main", and the groups of files to read."""

    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request

    def expand(self, begin: beam.pvalue.PBegin) -> Channels:
        run = begin | beam.Impulse() | "ReadManifest" >> beam.Map(_plan, self._request)
        checked = (run | Step(_list_snapshot, run))["main"] | beam.Reshuffle() | Step(_check_files, run)
        return run | Step(_list_input, run, beam.pvalue.AsList(checked["main"]), sends=[FILES], stage="read")


def _plan(_: bytes, request: Any) -> Any:
    with storage_errors(request.output):
        return plan_run(request)


def _list_snapshot(task: Task, _: Any) -> Iterator[list[str]]:
    files = snapshot_files(task.run.previous) if task.run.previous else []
    yield from (files[first : first + _CHECKED_TOGETHER] for first in range(0, len(files), _CHECKED_TOGETHER))


def _check_files(task: Task, paths: list[str]) -> Iterator[str]:
    yield from (path for path in paths if is_damaged(task.storage, path))


def _list_input(task: Task, _: Any, damaged: Iterable[str]) -> Iterator[Any]:
    task.run = run = replace(task.run, damaged=frozenset(damaged))
    request = run.request
    may_be_empty = run.previous is not None and not request.prune

    def has_read(folder: str) -> bool:
        return run.has_full_paths or run.locations.name(f"{folder}/_") is not None

    listing = find_files(request.inputs, InputFiles(), request.output, may_be_empty, has_read)
    task.count("files", len(listing.files))
    task.count("input_bytes", sum(file.size for file in listing.files))
    task.tally.groups["skipped"].update(listing.skipped)
    if isinstance(task.storage, LocalStorage):
        task.storage.close(closed_bits(listing, os.stat(task.storage.root).st_gid))

    run = replace(run, locations=_locate(task, listing), offline=listing.offline, emptied=listing.emptied)
    yield run.resolved(_corrected_documents(task, run))
    # A sample is the first documents in the order of their files, so one task takes it.
    groups = [list(listing.files)] if request.limit else group_files(listing.files)
    yield from (beam.TaggedOutput(FILES, group) for group in groups)


def _locate(task: Task, listing: Listing) -> Locations:
    run = task.run

    def stored() -> dict[str, set[str]]:
        hashes = defaultdict(set)
        for holder in run.previous_holders[: None if run.has_full_paths else _SAMPLED_PARTS]:
            for source, text_hash in _sources(task, holder):
                hashes[respelled(file_of(source))].add(text_hash)
        for path in run.previous_files("rejects") if run.has_full_paths else ():
            for (source,) in rows_of(read_parquet(task.storage, path, ["source"]), "source"):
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


def _corrected_documents(task: Task, run: Run) -> dict[str, str]:
    """The new ids of those that corrections name, if this run renames any."""
    named = {doc_id for row in run.linking.corrections for doc_id in (row.doc_id, row.other_doc_id) if doc_id}
    holders = run.previous_holders if named and run.renames else []
    headers = (header for holder in holders for header in stored_headers(task, holder))
    return {h.doc_id: run.name_document(h.doc_id, h.source)[0] for h in headers if h.doc_id in named}


def _sources(task: Task, holder: str) -> Iterable[tuple[str, str]]:
    if state_file(holder) in task.run.damaged:
        return ((header.source, header.text_hash) for header in stored_headers(task, holder))
    columns = ("source", "text_hash")
    return rows_of(read_parquet(task.storage, state_file(holder), columns), *columns)
