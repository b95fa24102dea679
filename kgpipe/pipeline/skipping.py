"""Decides which input files need not be parsed again.

A file is skipped if its checksum is that of its last reading, and the graph holds exactly the documents and
rejects that it took from it. Each record has a pseudo-random number, and the two sums are compared. Its other
records must have no chance either: what displaced them is unchanged, and what was deleted still is.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgpipe.pipeline.choosing import DUPLICATE
from kgpipe.pipeline.file_states import SUM_MODULUS, FileState, KnownFile, reject_number
from kgpipe.pipeline.files import InputFiles
from kgpipe.pipeline.reading import FileToRead, NewReject, SourceRead
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.versions import stored_state
from kgpipe.read import File, file_of
from kgpipe.records import Reject
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.segments import Segment
from kgpipe.text.digests import digest


class InputFile(NamedTuple):
    name: str  # in the graph
    file: File
    group: int


class SegmentToIndex(NamedTuple):
    number: int
    segment: Segment


class SegmentToScan(NamedTuple):
    number: int
    segment: Segment


class StateFile(NamedTuple):
    path: str
    table: str


class FileInSegment(NamedTuple):
    name: str
    segment: int
    documents: int
    record_sum: int


class StoredReject(NamedTuple):
    file: str
    reject: Reject


class EarlierReject(NamedTuple):
    file: str
    reject: Reject


class SkippedFile(NamedTuple):
    segment: int
    name: str


class Displaced(NamedTuple):
    """Records of one file gave way to another's."""

    winner: str
    loser: str


class Reopened(NamedTuple):
    """What displaced a file's records has changed or gone."""

    name: str


class ComparedFile(NamedTuple):
    name: str
    given: list[FileToRead]
    last: KnownFile | None
    is_unchanged: bool
    in_segments: list[FileInSegment]
    rejects: list[Reject]


def index_segment(
    task: Task, number: int, segments: Iterable[SegmentToIndex]
) -> Iterator[FileInSegment | SegmentToScan]:
    ((_, segment),) = segments
    state = stored_state(task, segment, ["file", "record_number"])
    has_texts = segment.file("documents") not in task.run.damaged
    sums = state.group_by("file", use_threads=False).aggregate([([], "count_all"), ("record_number", "sum")])
    for name, documents, total in rows_of(sums, "file", "count_all", "record_number_sum"):
        yield FileInSegment(name, number, documents, total * has_texts)
    yield SegmentToScan(number, segment)


def read_state(
    task: Task, path: str, files: Iterable[StateFile]
) -> Iterator[KnownFile | Displaced | StoredReject]:
    ((_, table),) = files
    stored = read_parquet(task.storage, path)
    if table == "files":
        for known in map(KnownFile._make, rows_of(stored, *KnownFile._fields)):
            yield known
            yield from (Displaced(winner, known.name) for winner in known.lost_to)
        return
    for source, code, reason in rows_of(stored, "source", "code", "reason"):
        source = task.run.name_source(source)
        yield StoredReject(file_of(source), Reject(source, code, task.run.erased.blank_names(reason)))


def compare_file(
    task: Task,
    name: str,
    given: Iterable[InputFile],
    known: Iterable[KnownFile],
    in_segments: Iterable[FileInSegment],
    stored_rejects: Iterable[StoredReject],
    displaced: Iterable[Displaced],
) -> Iterator[ComparedFile | Reopened]:
    files, last, parts = list(given), next(iter(known), None), list(in_segments)
    rejects, checksum = [row.reject for row in stored_rejects], ""
    if len(files) == 1 and not task.run.request.limit:
        with contextlib.suppress(OSError):  # reading will report it
            checksum = digest(task.run.reader_fingerprint + InputFiles().checksum(files[0].file.path))
    held = sum(part.record_sum for part in parts) + sum(map(reject_number, rejects))
    is_unchanged = last is not None and (last.checksum, last.record_sum) == (checksum, held % SUM_MODULUS)
    to_read = [FileToRead(group, file, checksum, bool(parts)) for _, file, group in files]
    yield ComparedFile(name, to_read, last, is_unchanged, parts, rejects)
    yield from () if is_unchanged else (Reopened(row.loser) for row in displaced)


def skip_file(
    task: Task, name: str, compared: Iterable[ComparedFile], reopened: Iterable[Reopened]
) -> Iterator[FileToRead | SkippedFile | FileState | EarlierReject | NewReject | SourceRead]:
    ((_, given, last, is_unchanged, parts, rejects),) = compared
    yield from (EarlierReject(name, reject) for reject in rejects)
    if last is None or list(reopened) or _deletions_matter(task.run, last):
        yield from given
    elif is_unchanged:
        _count_as_read(task, last, sum(part.documents for part in parts), rejects)
        yield from (NewReject(name, reject) for reject in rejects)
        yield from (SkippedFile(part.segment, name) for part in parts)
        yield SourceRead(name, name)
        yield FileState(0, last)
    elif given:
        yield from given
    elif parts and not task.run.request.prune:  # it may be given again
        yield FileState(0, last)


def _deletions_matter(run: Run, file: KnownFile) -> bool:
    """An id of it has been restored, or one that a record of it lost may be deleted now."""
    return not run.deleted.issuperset(file.kept_out) or bool(file.lost and run.request.delete)


def _count_as_read(task: Task, file: KnownFile, documents: int, rejects: list[Reject]) -> None:
    lost = dict(file.lost)
    documents += sum(lost.values()) + len(file.kept_out)
    task.count("files_unchanged")
    task.count("documents_read", documents)
    task.count("records_read", documents + len(rejects) - lost.pop(DUPLICATE, 0))  # those are both
    task.count("documents_kept_out", len(file.kept_out))
    for outcome, count in lost.items():
        task.count(f"documents_{outcome}", count)
    task.tally.groups["deleted_ids"].update(file.kept_out)
    task.tally.groups["flagged"].update(dict(file.flags))
    for reject in rejects:
        task.tally.add_reject(reject)
