"""Compares the input with the graph: which documents the next snapshot holds, and which need the model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam

from kgpipe.pipeline.headers import Header, stored_headers
from kgpipe.pipeline.inputs import BY_ID, BY_URL, REJECTS, SOURCES_READ, FailedFile, send_header
from kgpipe.pipeline.steps import TALLY, Channels, Inbox, Receive, Stage, Step, Task
from kgpipe.pipeline.versions import choose_version, ids_by_url, part_copies
from kgpipe.read import file_of
from kgpipe.read.records.ids import id_key
from kgpipe.read.records.revisions import Revision, are_related
from kgpipe.records import Reject
from kgpipe.store.extractions import state_file
from kgpipe.store.failures import StorageFailure
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.transforms.extraction import MODEL_FAILURE

# Rows to copy out of a holder, and the rejects of the next snapshot.
TAKE_DOCUMENTS, TAKE_EXTRACTIONS, KEPT_REJECTS = "take_documents", "take_extractions", "kept_rejects"

_STORED_REJECTS, _WANTED, _AVAILABLE = "stored_rejects", "wanted", "available"

LAST_GOOD_KEPT = "; the last good version was kept"

Versions = tuple[list[Header], list[Header]]  # stored, and given in this run


class CompareWithGraph(Stage):
    def expand(self, read: Channels) -> Channels:
        run = self._run
        failed_files = beam.pvalue.AsList(read["failed_files"])
        stored = (
            (run | Step(_list_stored, run))["main"]
            | beam.Reshuffle()
            | Step(_read_stored, run, failed_files, sends=[BY_ID, BY_URL, _STORED_REJECTS, _AVAILABLE])
        )
        by_url = (read[BY_URL], stored[BY_URL]) | Receive(_match_urls, run, sends=[BY_ID], stage="compare")
        known_files = beam.pvalue.AsList(stored["main"])
        chosen = (read[BY_ID], stored[BY_ID], by_url[BY_ID]) | Receive(
            _choose_documents, run, failed_files, known_files, sends=[_WANTED, REJECTS], stage="compare"
        )
        rejects = (read[REJECTS], chosen[REJECTS], stored[_STORED_REJECTS], read[SOURCES_READ])
        channels = (TAKE_DOCUMENTS, TAKE_EXTRACTIONS, KEPT_REJECTS)
        matched = (chosen[_WANTED], stored[_AVAILABLE], *rejects) | Receive(
            _match_stored, run, sends=channels, stage="compare"
        )
        tallies = (read[TALLY], chosen[TALLY], matched[TALLY]) | beam.Flatten()
        return {channel: matched[channel] for channel in channels} | {TALLY: tallies}


def _list_stored(task: Task, _: Any) -> Iterator[tuple[str, str]]:
    run = task.run
    yield from (("documents", path) for path in run.previous_holders)
    yield from (("rejects", path) for path in run.previous_files("rejects"))
    for path in task.storage.walk("work"):
        if f"/{run.checkpoint_folder}/" in path and path.endswith(".parquet"):
            yield "checkpoint", path


def _read_stored(task: Task, file: tuple[str, str], failed_files: Iterable[FailedFile]) -> Iterator[str]:
    """Yields those files that broke off in this run and already have documents in the graph."""
    run, (kind, path) = task.run, file
    if kind == "rejects":
        for source, code, reason in rows_of(read_parquet(task.storage, path), "source", "code", "reason"):
            reject = Reject(run.name_source(source), code, reason)
            task.send(_STORED_REJECTS, run.bucket(file_of(reject.source)), reject)
    elif kind == "checkpoint":
        try:
            hashes = read_parquet(task.storage, path)["text_hash"].to_pylist()
        except StorageFailure:
            return  # extracting again mends it
        for number, text_hash in enumerate(hashes):
            task.send(_AVAILABLE, run.bucket(text_hash), (text_hash, path, number))
    else:
        files = set()
        for header in stored_headers(task, path):
            doc_id, source = run.name_document(header.doc_id, header.source)
            send_header(task, header._replace(doc_id=doc_id, source=source), stored=True)
            files.add(file_of(source))
            if run.same_model and header.record_hash:
                task.send(
                    _AVAILABLE, run.bucket(header.text_hash), (header.text_hash, state_file(path), header.row)
                )
        yield from files.intersection(failed.path for failed in failed_files if failed.lost_records)


def _grouped(rows: Iterable[tuple[str, bool, Header]]) -> Iterable[tuple[str, Versions]]:
    groups: defaultdict[str, Versions] = defaultdict(lambda: ([], []))
    for key, is_stored, header in rows:
        groups[key][not is_stored].append(header)
    return groups.items()


def _match_urls(task: Task, bucket: int, inbox: Inbox) -> None:
    for _, (stored, given) in _grouped(inbox[BY_URL]):
        ids = ids_by_url(stored, given) if given else []
        rows = [(False, header._replace(doc_id=doc_id)) for header, doc_id in zip(given, ids, strict=True)]
        for is_stored, header in [*rows, *((True, header) for header in stored)]:
            key = id_key(header.doc_id)
            if is_stored and len(stored) > 1 and key in task.run.deleted:
                header = header._replace(url_hash="")  # or the page's other parts would be kept out too
            task.send(BY_ID, task.run.bucket(key), (key, is_stored, header))


def _choose_documents(
    task: Task, _: int, inbox: Inbox, failed_files: Iterable[FailedFile], known_files: Iterable[str]
) -> None:
    run = task.run
    failed = {file.path for file in failed_files}
    # A new dump that broke off may have held any record, whichever file brought that one before.
    records_at_risk = bool({file.path for file in failed_files if file.lost_records} - set(known_files))

    def may_still_exist(header: Header) -> bool:
        file = file_of(header.source)
        return header.holder not in run.damaged and (
            file in failed or (records_at_risk and file != header.source) or run.is_offline(header.source)
        )

    for key, (stored, given) in _grouped(inbox[BY_ID]):
        task.count("documents_before", len(stored))
        kept = stored
        if not stored and (known := [h for h in given if h.recognition in run.recognitions]):
            _count_deleted(task, run.recognitions[known[0].recognition], [], known)
            given = [header for header in given if header not in known]
        if key in run.deleted:
            kept = []
            _count_deleted(task, key, stored, given)
        elif given:
            kept = [_update(task, *versions) for versions in part_copies(stored, given)]
        elif run.request.prune:
            kept = list(filter(may_still_exist, stored))
            task.count("documents_spared", len(kept))
            task.count("documents_pruned", len(stored) - len(kept))
        for header in kept:
            task.count("documents_after")
            task.count("documents_unreadable", header.holder in run.damaged)
            task.count("failed_before", not header.record_hash)
            task.count("characters", header.characters)
            task.send(_WANTED, run.bucket(header.text_hash), header)


def _count_deleted(task: Task, key: str, stored: Sequence[Header], given: Sequence[Header]) -> None:
    task.count("documents_deleted", len(stored))
    task.count("documents_kept_out", len(given))
    task.count(key, group="deleted_ids")
    for header in stored:
        if header.recognition:
            task.count(f"{header.recognition} {key}", group="recognitions")


def _update(task: Task, spellings: Sequence[Header], given: Sequence[Header]) -> Header:
    """A stored graph may hold one id in several `spellings`, of which one goes on."""
    run = task.run
    stored = min(spellings, key=lambda header: (len(header.doc_id), header.doc_id), default=None)
    task.count("documents_pruned", len(spellings[1:]))
    if stored and stored.holder in run.damaged:  # any text is better than none
        stored = stored._replace(revision=Revision(), superseded=(), characters=0)
    kept, outcomes, rejects = choose_version(stored, given, run.request.prune, run.request.force_replace)
    for outcome in outcomes:
        task.count(f"documents_{outcome}")
    for reject in rejects:
        task.tally.add_reject(reject)
        task.send(REJECTS, run.bucket(file_of(reject.source)), reject)
    if stored is None:
        return kept
    file = file_of(kept.source)
    is_taken_over = file not in (kept.source, file_of(stored.source))
    if is_taken_over:
        task.count(file, group="taken_over")
    if stored.text_hash == kept.text_hash:
        return kept
    if not are_related(stored.sketch, kept.sketch):
        task.count("replaced")
        if is_taken_over:
            task.count(file, group="replaced")
        task.tally.add_example("replaced", (f"{kept.doc_id!r} of {stored.source}", kept.source))
    is_good = run.same_model and stored.record_hash and stored.holder not in run.damaged
    return kept._replace(last_good=stored) if is_good else kept


def _match_stored(task: Task, bucket: int, inbox: Inbox) -> None:
    _match_extractions(task, inbox)
    _match_rejects(task, bucket, inbox)


def _match_extractions(task: Task, inbox: Inbox) -> None:
    available = {text_hash: (path, row) for text_hash, path, row in sorted(inbox[_AVAILABLE])}
    wanted = defaultdict(list)
    for header in sorted(inbox[_WANTED], key=lambda header: header.doc_id):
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
            task.send(TAKE_DOCUMENTS, header.holder, (header, waiting))
            waiting = []


def _match_rejects(task: Task, bucket: int, inbox: Inbox) -> None:
    """A reject stands until it is pruned, or its file is read again, or in a sample its record."""
    read = set(inbox[SOURCES_READ])
    # Any other text on which the model failed is in the graph, and is tried again.
    stored = [
        r for r in inbox[_STORED_REJECTS] if r.code != MODEL_FAILURE or r.reason.endswith(LAST_GOOD_KEPT)
    ]
    rejects = list(inbox[REJECTS])
    if not task.run.request.prune:
        rejects += [reject for reject in stored if read.isdisjoint((reject.source, file_of(reject.source)))]
    if Counter(rejects) != Counter(stored):
        task.count("changed", group="reject_lists")
    for reject in rejects:
        task.send(KEPT_REJECTS, bucket // 16, reject)
