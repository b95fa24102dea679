"""Reads the run's input. Texts are spilled where they are read, and only their headers travel on."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import apache_beam as beam

from kgpipe.corpus import File, file_of, find_files, is_file_failure, read_shard, split_file
from kgpipe.corpus.faults import source_of
from kgpipe.graph.store.extractions import digest, record_hash
from kgpipe.records import Document, Reject
from kgpipe.transforms.build.steps import TALLY, Channels, Step, Task
from kgpipe.transforms.composite import Composite
from kgpipe.transforms.files import InputFiles
from kgpipe.transforms.reading import group_files, split_group

HEADERS, REJECTS, SOURCES_READ = "headers", "rejects", "sources_read"

_SPILL_CHARACTERS = 4_000_000


class Header(NamedTuple):
    """Of two that share an id, the lesser wins, so fields that ignore the input's order come first."""

    doc_id: str
    text_hash: str
    record_hash: str
    source: str
    characters: int
    holder: str  # the spill, or the file of the last snapshot's `documents`, that has the text
    row: int
    incomplete: bool = False  # part of its file was lost


class FailedFile(NamedTuple):
    path: str
    lost_records: bool  # it holds many documents, and broke off among them


class ReadInput(Composite):
    def expand(self, run: beam.PCollection) -> Channels:
        listed = run | Step(_list_files, run, stage="read")
        split = listed["main"] | "SpreadFiles" >> beam.Reshuffle() | Step(_split_files, run)
        read = (
            split["main"]
            | "SpreadShards" >> beam.Reshuffle()
            | Step(_read_shards, run, sends=[HEADERS, REJECTS, SOURCES_READ], stage="read")
        )
        return {
            **{channel: read[channel] for channel in (HEADERS, REJECTS, SOURCES_READ)},
            "failed_files": read["main"],
            TALLY: (listed[TALLY], read[TALLY]) | beam.Flatten(),
        }


def _list_files(task: Task, _: Any) -> Iterator[list[File]]:
    request = task.run.request
    if not request.inputs:
        return
    listing = find_files(request.inputs, InputFiles(), request.output)
    task.count("files", len(listing.files))
    task.count("input_bytes", sum(file.size for file in listing.files))
    task.tally.groups["skipped"].update(listing.skipped)
    # A sample is the first documents in the order of their files, so one task takes it.
    yield from [list(listing.files)] if request.limit else group_files(listing.files)


def _split_files(task: Task, files: list[File]) -> Iterator[list[Any]]:
    yield from [files] if task.run.request.limit else split_group(files, task.run.read_options)


def _read_shards(task: Task, shards: list[Any]) -> Iterator[FailedFile]:
    """Yields the files of which something could not be read."""
    run = task.run
    records: Iterable[Document | Reject]
    if run.request.limit:
        records = _sample(task, shards, run.request.limit)
    else:
        records = (record for shard in shards for record in read_shard(shard, InputFiles(), run.read_options))
    # A file that was emptied yields no record, and its old rejects must go all the same.
    sources = set() if run.request.limit else {file_of(source_of(shard.file.path)) for shard in shards}
    failed: set[FailedFile] = set()
    with_records: set[str] = set()
    documents: list[Document] = []
    characters = 0
    for record in records:
        file = file_of(record.source)
        sources.add(record.source if run.request.limit else file)
        task.count("records_read")
        if isinstance(record, Reject):
            failed.add(FailedFile(file, is_file_failure(record) and file in with_records))
            task.tally.add_reject(record)
            task.send(REJECTS, run.bucket(file), record)
            continue
        task.count("documents_read")
        if record.source != file:
            with_records.add(file)
        task.tally.groups["flagged"].update(record.flags)
        if record.doc_id in run.deleted:
            task.count("documents_kept_out")
            task.count(record.doc_id, group="deleted_ids")
            continue
        documents.append(record)
        characters += len(record.text)
        if characters > _SPILL_CHARACTERS:
            _send_headers(task, documents)
            documents, characters = [], 0
    if documents:
        _send_headers(task, documents)
    for source in sources:
        task.send(SOURCES_READ, run.bucket(file_of(source)), source)
    yield from sorted(failed)


def _send_headers(task: Task, documents: list[Document]) -> None:
    holder = task.spill(documents)
    for row, document in enumerate(documents):
        hashes = digest(document.text), record_hash(document)
        header = Header(
            document.doc_id,
            *hashes,
            document.source,
            len(document.text),
            holder,
            row,
            "incomplete" in document.flags,
        )
        task.send(HEADERS, task.run.bucket(document.doc_id), header)


def _sample(task: Task, files: list[File], limit: int) -> Iterator[Document | Reject]:
    """The first `limit` records. Counts the bytes that they stand for, to scale up an estimate."""
    options = task.run.read_options
    for file in files:
        shards = split_file(file, InputFiles(), options)
        for shard in shards:
            records = read_shard(shard, InputFiles(), options)
            taken = list(islice(records, limit))
            yield from taken
            limit -= len(taken)
            share = len(taken) / (len(taken) + sum(1 for _ in records)) if taken else 1
            shard_share = max(shard.size, 1) / sum(max(other.size, 1) for other in shards)
            task.count("sampled_bytes", round(file.size * shard_share * share))
            if not limit:
                return
        whole = file_of(source_of(file.path))
        task.send(SOURCES_READ, task.run.bucket(whole), whole)
