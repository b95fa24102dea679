"""Compares the input with the graph: which documents the next snapshot holds, and which need the model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from kgpipe.corpus import file_of
from kgpipe.graph.store.failures import StorageFailure
from kgpipe.graph.store.parquet import read_parquet, rows_of
from kgpipe.records import Reject
from kgpipe.transforms.build.inputs import HEADERS, REJECTS, SOURCES_READ, FailedFile, Header
from kgpipe.transforms.build.steps import TALLY, Channels, Inbox, Receive, Stage, Step, Task
from kgpipe.transforms.extraction import MODEL_FAILURE

# Rows to copy out of a holder, and the rejects of the next snapshot.
TAKE_DOCUMENTS, TAKE_EXTRACTIONS, KEPT_REJECTS = "take_documents", "take_extractions", "kept_rejects"

_STORED, _STORED_REJECTS, _WANTED, _AVAILABLE = "stored", "stored_rejects", "wanted", "available"
_HEADER_COLUMNS = ("doc_id", "text_hash", "record_hash", "source", "characters")


class CompareWithGraph(Stage):
    def expand(self, read: Channels) -> Channels:
        run = self._run
        failed_files = beam.pvalue.AsList(read["failed_files"])
        stored = (
            (run | Step(_list_stored, run))["main"]
            | beam.Reshuffle()
            | Step(_read_stored, run, failed_files, sends=[_STORED, _STORED_REJECTS, _AVAILABLE])
        )
        known_files = beam.pvalue.AsList(stored["main"])
        chosen = (read[HEADERS], stored[_STORED]) | Receive(
            _choose_documents, run, failed_files, known_files, sends=[_WANTED, REJECTS], stage="compare"
        )
        rejects = (read[REJECTS], chosen[REJECTS], stored[_STORED_REJECTS], read[SOURCES_READ])
        channels = (TAKE_DOCUMENTS, TAKE_EXTRACTIONS, KEPT_REJECTS)
        matched = (chosen[_WANTED], stored[_AVAILABLE], *rejects) | Receive(
            _match_stored, run, sends=channels, stage="compare"
        )
        tallies = (read[TALLY], chosen[TALLY], matched[TALLY]) | beam.Flatten()
        return {channel: matched[channel] for channel in channels} | {TALLY: tallies}


def _list_stored(task: Task, _: Any) -> Iterator[tuple[str, ...]]:
    run = task.run
    if run.previous and run.previous["rows"]["documents"]:
        pairs = zip(run.previous["state"]["extractions"], run.previous_files("documents"), strict=True)
        yield from (("state", *pair) for pair in pairs)
    yield from (("rejects", path) for path in run.previous_files("rejects"))
    for path in task.storage.walk("work"):
        if f"/{run.checkpoint_folder}/" in path and path.endswith(".parquet"):
            yield "checkpoint", path


def _read_stored(task: Task, file: tuple[str, ...], failed_files: Iterable[FailedFile]) -> Iterator[str]:
    """Yields those files that broke off in this run and already have documents in the graph."""
    run, (kind, path, *documents) = task.run, file
    if kind == "rejects":
        for row in rows_of(read_parquet(task.storage, path), "source", "code", "reason"):
            task.send(_STORED_REJECTS, run.bucket(file_of(row[0])), Reject(*row))
    elif kind == "checkpoint":
        try:
            hashes = read_parquet(task.storage, path)["text_hash"].to_pylist()
        except StorageFailure:
            return  # extracting again mends it
        for number, text_hash in enumerate(hashes):
            task.send(_AVAILABLE, run.bucket(text_hash), (text_hash, path, number))
    else:
        table = read_parquet(task.storage, path, _HEADER_COLUMNS)
        for number, row in enumerate(rows_of(table, *_HEADER_COLUMNS)):
            header = Header._make((*row, documents[0], number, False))
            task.send(_STORED, run.bucket(header.doc_id), header)
            # A document on which the model failed has no record hash, so that it is tried again.
            if run.same_model and header.record_hash:
                task.send(_AVAILABLE, run.bucket(header.text_hash), (header.text_hash, path, number))
        if broken := {failed.path for failed in failed_files if failed.lost_records}:
            yield from broken.intersection(map(file_of, table["source"].to_pylist()))


def _choose_documents(
    task: Task, _: int, inbox: Inbox, failed_files: Iterable[FailedFile], known_files: Iterable[str]
) -> None:
    stored = {header.doc_id: header for header in inbox[_STORED]}
    task.count("documents_before", len(stored))
    chosen: dict[str, Header] = {}
    intact: dict[str, Header] = {}  # stored texts that a damaged file must not replace
    for header in sorted(inbox[HEADERS]):
        winner = chosen.setdefault(header.doc_id, header)
        if winner is header:
            before = stored.pop(header.doc_id, None)
            if before and header.incomplete and before.characters > header.characters:
                task.count("documents_spared")
                intact[header.doc_id] = before
            else:
                task.count(_change(before, header))
        elif winner.text_hash == header.text_hash:
            task.count("documents_repeated")
        else:
            reason = (
                f"its id {header.doc_id!r} is also that of another text, at {winner.source}, which was kept"
            )
            reject = Reject(header.source, "duplicate_id", reason)
            task.tally.add_reject(reject)
            task.send(REJECTS, task.run.bucket(file_of(reject.source)), reject)

    chosen |= intact
    failed = {file.path for file in failed_files}
    # A new dump that broke off may have held any record, whichever file brought that one before.
    records_at_risk = bool({file.path for file in failed_files if file.lost_records} - set(known_files))
    for doc_id, header in stored.items():
        if doc_id in task.run.deleted:
            task.count("documents_deleted")
            task.count(doc_id, group="deleted_ids")
        elif not task.run.request.prune:
            chosen[doc_id] = header
        elif (file := file_of(header.source)) in failed or (records_at_risk and file != header.source):
            task.count("documents_spared")
            chosen[doc_id] = header
        else:
            task.count("documents_pruned")

    for header in chosen.values():
        task.count("documents_after")
        task.count("failed_before", not header.record_hash)
        task.count("characters", header.characters)
        task.send(_WANTED, task.run.bucket(header.text_hash), header)


def _change(stored: Header | None, header: Header) -> str:
    if stored is None:
        return "documents_added"
    if stored.text_hash != header.text_hash:
        return "documents_edited"
    if (stored.record_hash, stored.source) != (header.record_hash, header.source):
        return "documents_metadata_edited"
    return "documents_unchanged"


def _match_stored(task: Task, bucket: int, inbox: Inbox) -> None:
    _match_extractions(task, inbox)
    _match_rejects(task, bucket, inbox)


def _match_extractions(task: Task, inbox: Inbox) -> None:
    available = {text_hash: (path, row) for text_hash, path, row in sorted(inbox[_AVAILABLE])}
    wanted = defaultdict(list)
    for header in sorted(inbox[_WANTED]):
        wanted[header.text_hash].append(header)
    for text_hash, headers in wanted.items():
        waiting = [header.doc_id for header in headers]
        if text_hash in available:
            path, row = available[text_hash]
            task.send(TAKE_EXTRACTIONS, path, (row, waiting))
            task.count("extractions_reused", len(waiting))
            waiting = []
        else:
            task.count("texts_to_extract")
            task.count("characters_to_extract", headers[0].characters)
        for header in headers:
            # One copy of a text goes to the model, on behalf of all that wait for it.
            task.send(TAKE_DOCUMENTS, header.holder, (header.row, text_hash, waiting))
            waiting = []


def _match_rejects(task: Task, bucket: int, inbox: Inbox) -> None:
    """A reject stands until it is pruned, or its file is read again, or in a sample its record."""
    read = set(inbox[SOURCES_READ])
    stored = [reject for reject in inbox[_STORED_REJECTS] if reject.code != MODEL_FAILURE]
    rejects = list(inbox[REJECTS])
    if not task.run.request.prune:
        rejects += [reject for reject in stored if read.isdisjoint((reject.source, file_of(reject.source)))]
    if Counter(rejects) != Counter(stored):
        task.count("changed", group="reject_lists")
    for reject in rejects:
        task.send(KEPT_REJECTS, bucket // 16, reject)
