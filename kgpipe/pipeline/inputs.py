"""Reads the run's input. Texts are spilled where they are read, and only their headers travel on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import apache_beam as beam

from kgpipe.pipeline.headers import Header, header_of
from kgpipe.pipeline.steps import TALLY, Channels, Stage, Step, Task
from kgpipe.read import File, Shard, file_of, is_file_failure, read_shard, split_file
from kgpipe.read.faults import source_of
from kgpipe.read.losses import estimate_records
from kgpipe.read.records.ids import id_key
from kgpipe.records import Document, Reject
from kgpipe.transforms.files import InputFiles
from kgpipe.transforms.reading import split_group

BY_ID, BY_URL, REJECTS, SOURCES_READ = "by_id", "by_url", "rejects", "sources_read"
FILES = "files"

_SPILL_CHARACTERS = 4_000_000


class FailedFile(NamedTuple):
    path: str
    lost_records: bool  # it holds many documents, and broke off among them


class ReadInput(Stage):
    def expand(self, listed: Channels) -> Channels:
        run, channels = self._run, (BY_ID, BY_URL, REJECTS, SOURCES_READ)
        split = listed[FILES] | "SpreadFiles" >> beam.Reshuffle() | Step(_split_files, run)
        read = (
            split["main"]
            | "SpreadShards" >> beam.Reshuffle()
            | Step(_read_shards, run, sends=channels, stage="read")
        )
        return {
            **{channel: read[channel] for channel in channels},
            "failed_files": read["main"],
            TALLY: (listed[TALLY], read[TALLY]) | beam.Flatten(),
        }


def send_header(task: Task, header: Header, stored: bool = False) -> None:
    """To meet the other versions of its document."""
    channel, key = (BY_URL, header.url_hash) if header.url_hash else (BY_ID, id_key(header.doc_id))
    task.send(channel, task.run.bucket(key), (key, stored, header))


def _split_files(task: Task, files: list[File]) -> Iterator[list[Any]]:
    yield from [files] if task.run.request.limit else split_group(files, task.run.read_options)


def _read_shards(task: Task, shards: list[Any]) -> Iterator[FailedFile]:
    """Yields the files of which something could not be read, and those that held nothing."""
    run = task.run
    records = _sample(task, shards, run.request.limit) if run.request.limit else _records(task, shards)
    # A file that was emptied yields no record, and its old rejects must go all the same.
    sources = set() if run.request.limit else {_name(task, shard.file) for shard in shards}
    empty = set(sources)
    failed: set[FailedFile] = set()
    with_records: set[str] = set()
    documents: list[Document] = []
    characters = 0
    for record in records:
        file = file_of(source := run.name_source(record.source))
        sources.add(source if run.request.limit else file)
        empty.discard(file)
        task.count("records_read")
        if isinstance(record, Reject):
            reject = replace(record, source=source)
            failed.add(FailedFile(file, is_file_failure(reject) and file in with_records))
            task.tally.add_reject(reject)
            task.send(REJECTS, run.bucket(file), reject)
            continue
        task.count("documents_read")
        if source != file:
            with_records.add(file)
        task.tally.groups["flagged"].update(record.flags)
        if id_key(record.doc_id) in run.deleted_in_any_file:
            task.count("documents_kept_out")
            continue
        documents.append(
            replace(record, doc_id=run.name_document(record.doc_id, record.source)[0], source=source)
        )
        characters += len(record.text)
        if characters > _SPILL_CHARACTERS:
            _send_headers(task, documents)
            documents, characters = [], 0
    if documents:
        _send_headers(task, documents)
    for source in sources:
        task.send(SOURCES_READ, run.bucket(file_of(source)), source)
    yield from sorted(failed | {FailedFile(file, False) for file in empty})


def _records(task: Task, shards: list[Shard]) -> Iterator[Document | Reject]:
    """Counts the records that were lost with a file, for which one reject stands."""
    for shard in shards:
        found, broken = 0, False
        for record in read_shard(shard, InputFiles(), task.run.read_options):
            found += 1
            broken |= isinstance(record, Reject) and is_file_failure(record)
            yield record
        if broken:
            task.count("records_lost", max(0, estimate_records(shard, InputFiles(), found > 1) - found - 1))


def _name(task: Task, file: File) -> str:
    return file_of(task.run.name_source(source_of(file.path)))


def _send_headers(task: Task, documents: list[Document]) -> None:
    holder = task.spill(documents)
    for row, document in enumerate(documents):
        send_header(task, header_of(document, holder, row))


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
        whole = _name(task, file)
        task.send(SOURCES_READ, task.run.bucket(whole), whole)
