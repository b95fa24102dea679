"""Reads the input files that the graph does not hold as they are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from kgpipe.pipeline.file_states import FileState, KnownFile, reject_number
from kgpipe.pipeline.files import InputFiles, split_group
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.versions import Version, record_number, version_of
from kgpipe.read import File, Shard, file_of, is_file_failure, read_shard, split_file
from kgpipe.read.faults import source_of
from kgpipe.read.losses import estimate_records
from kgpipe.read.records.ids import id_key
from kgpipe.records import Document, Reject


class NewReject(NamedTuple):
    file: str
    reject: Reject


class SourceRead(NamedTuple):
    file: str
    source: str  # the file, or in a sample one record


class FileToRead(NamedTuple):
    group: int
    file: File
    checksum: str
    has_documents: bool  # in the graph


class Shards(NamedTuple):
    key: int
    shards: list[Shard]
    files: dict[str, FileToRead]  # by path


class ById(NamedTuple):
    id_key: str
    is_stored: bool
    version: Version


class ByUrl(NamedTuple):
    url_hash: str
    is_stored: bool
    version: Version


def keyed(version: Version, is_stored: bool) -> ById | ByUrl:
    """To meet the other versions of its document."""
    if version.url_hash:
        return ByUrl(version.url_hash, is_stored, version)
    return ById(id_key(version.doc_id), is_stored, version)


def split_files(task: Task, group: int, files: Iterable[FileToRead]) -> Iterator[Shards]:
    by_path = {row.file.path: row for row in sorted(files, key=lambda row: row.file.path)}
    ordered = [row.file for row in by_path.values()]
    if task.run.request.limit:  # a sample is the first records, so one task takes it
        yield Shards(group, [Shard(file, file.size) for file in ordered], by_path)
        return
    for number, shards in enumerate(split_group(ordered, task.run.read_options)):
        # Consecutive keys fill the workers evenly, and no harm comes of two that are equal.
        yield Shards(group + number, shards, {shard.file.path: by_path[shard.file.path] for shard in shards})


def read_shards(
    task: Task, _: int, groups: Iterable[Shards]
) -> Iterator[ById | ByUrl | NewReject | SourceRead | FileState]:
    for group in groups:
        if limit := task.run.request.limit:
            yield from _sample(task, [shard.file for shard in group.shards], limit)
            continue
        for shard in group.shards:
            yield from _read_shard(task, shard, group.files[shard.file.path])


def name_of(task: Task, file: File) -> str:
    return file_of(task.run.name_source(source_of(file.path)))


def _read_shard(
    task: Task, shard: Shard, file: FileToRead
) -> Iterator[ById | ByUrl | NewReject | SourceRead | FileState]:
    name, flags = name_of(task, shard.file), Counter[str]()
    records = record_sum = 0
    has_records = is_broken = False
    for record in read_shard(shard, InputFiles(), task.run.read_options, task.tally.groups):
        records += 1
        if isinstance(record, Reject):
            task.count(name, group="failed_files")
            is_broken |= is_file_failure(record)
            # A new dump that broke off may have held any record, whichever file brought that one before.
            task.count("new_dumps_broken", is_file_failure(record) and has_records and not file.has_documents)
        else:
            flags.update(record.flags)
            has_records |= file_of(record.source) != record.source
        if row := _row_of(task, record):
            record_sum += (
                reject_number(row.reject) if isinstance(row, NewReject) else record_number(row.version)
            )
            yield row
        else:
            record_sum += 1
    if not records:
        task.count(name, group="failed_files")
    if is_broken:  # one reject stands for all the records that were lost
        task.count("records_lost", max(0, estimate_records(shard, InputFiles(), records > 1) - records - 1))
    yield SourceRead(name, name)
    checksum = "" if is_broken else file.checksum
    yield FileState(0, KnownFile(name, checksum, record_sum, list(flags.items()), [], [], []))


def _row_of(task: Task, record: Document | Reject) -> ById | ByUrl | NewReject | None:
    run = task.run
    source = run.name_source(record.source)
    task.count("records_read")
    if isinstance(record, Reject):
        task.tally.add_reject(reject := Reject(source, record.code, run.erased.blank_names(record.reason)))
        return NewReject(file_of(source), reject)
    task.count("documents_read")
    task.tally.groups["flagged"].update(record.flags)
    if id_key(record.doc_id) in run.deleted_in_any_file:
        task.count("documents_kept_out")
        return None
    version = version_of(
        replace(record, doc_id=run.name_document(record.doc_id, record.source)[0], source=source)
    )
    task.tally.touch(filter(None, (id_key(version.doc_id), version.url_hash, version.text_hash)))
    return keyed(version, is_stored=False)


def _sample(task: Task, files: list[File], limit: int) -> Iterator[ById | ByUrl | NewReject | SourceRead]:
    """The first `limit` records. Counts the bytes that they stand for, to scale up an estimate."""
    options = task.run.read_options
    for file in files:
        name, shards = name_of(task, file), split_file(file, InputFiles(), options)
        for shard in shards:
            records = read_shard(shard, InputFiles(), options)
            for record in (taken := list(islice(records, limit))):
                yield SourceRead(name, task.run.name_source(record.source))
                yield from filter(None, [_row_of(task, record)])
            limit -= len(taken)
            share = len(taken) / (len(taken) + sum(1 for _ in records)) if taken else 1
            shard_share = max(shard.size, 1) / sum(max(other.size, 1) for other in shards)
            task.count("sampled_bytes", round(file.size * shard_share * share))
            if not limit:
                return
        yield SourceRead(name, name)
