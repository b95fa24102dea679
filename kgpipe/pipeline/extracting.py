"""Finds each arriving document's extraction, and runs the model and the claim checker for what it lacks."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from kgpipe.errors import StorageFailure
from kgpipe.pipeline.comparing import LAST_GOOD_KEPT, Changed, KeptReject, KnownText
from kgpipe.pipeline.decision import Checkpoint
from kgpipe.pipeline.models import BATCH_CHARACTERS, MODEL_FAILURE, load_checker, load_model
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.versions import Version
from kgpipe.records import Extraction, Reject
from kgpipe.store.parquet import parquet_bytes, read_parquet, rows_of
from kgpipe.store.segments import (
    CHECKPOINT_SCHEMA,
    decode_extraction,
    described_keys,
    encode_extraction,
    with_described,
)
from kgpipe.store.tables import table_of
from kgpipe.text.digests import hash_number

_CHECKPOINT_SECONDS = 5


class ToExtract(NamedTuple):
    batch: int
    version: Version


class Extracted(NamedTuple):
    segment: int
    version: Version  # with no extraction if the model failed


class Moved(NamedTuple):
    """A stored document, or its next version, goes to a new segment."""

    old_segment: int
    old_doc_id: str
    segment: int
    doc_id: str


class _Text(NamedTuple):
    text: str
    extraction: str  # empty, unless only described relations are lacking


def read_checkpoint(task: Task, path: str, _: Iterable[Checkpoint]) -> Iterator[KnownText]:
    try:
        yield from map(KnownText._make, rows_of(read_parquet(task.storage, path)))
    except (StorageFailure, FileNotFoundError):
        return  # extracting again mends it


def unread(run: Run, extraction: str | None) -> list[str]:
    """The described relations that an encoded extraction has no results for."""
    known = described_keys(extraction) if run.relations.keys else ()
    return [name for name, key in run.relations.keys.items() if key not in known]


def match_texts(
    task: Task, text_hash: str, changed: Iterable[Changed], known: Iterable[KnownText]
) -> Iterator[ToExtract | Extracted | Moved]:
    run, stored = task.run, (row.extraction for row in known)
    lacking, extraction = min(((len(unread(run, each)), each) for each in stored), default=(0, None))
    for copies, (_, version) in enumerate(changed if run.partitions else ()):
        segment = run.segment_for(version.doc_id)
        if version.origin:
            yield Moved(version.origin.segment, version.origin.doc_id, segment, version.doc_id)
        if extraction:
            task.count("extractions_reused")
            version = version._replace(extraction=extraction, last_good=None)
        if extraction and not lacking:
            yield Extracted(segment, version)
        else:
            task.count("texts_to_extract", not copies)
            task.count("characters_to_extract", 0 if copies else version.characters)
            yield ToExtract(hash_number(text_hash) % run.batches, version)


def extract_texts(task: Task, _: int, rows: Iterable[ToExtract]) -> Iterator[Extracted | KeptReject]:
    """Saves its results every few seconds: often enough that a kill loses little."""
    waiting: defaultdict[_Text, list[Version]] = defaultdict(list)
    for _, version in rows:
        waiting[_Text(version.document.text if version.document else "", version.extraction or "")].append(
            version
        )
    unsaved: list[tuple[str, str]] = []
    due = time.monotonic() + _CHECKPOINT_SECONDS
    for chunk in _chunks(sorted(waiting), BATCH_CHARACTERS[task.run.request.device]):
        extracted = _run_model(task, [each.text for each in chunk if not each.extraction])
        for each in chunk:
            text, versions = each.text, waiting[each]
            result = None if each.extraction else extracted[text]
            if isinstance(result, str):
                yield from (row for version in versions for row in _failed(task, version, result))
            else:
                encoded, fault = _run_checker(
                    task, text, encode_extraction(result) if result else each.extraction
                )
                unsaved.append((versions[0].text_hash, encoded))
                for version in (v._replace(extraction=encoded, last_good=None) for v in versions):
                    if fault:
                        yield from _failed(task, version, fault)
                    else:
                        yield Extracted(task.run.segment_for(version.doc_id), version)
            task.report_progress(1, len(text))
            if time.monotonic() > due:
                _save(task, unsaved)
                unsaved, due = [], time.monotonic() + _CHECKPOINT_SECONDS
    _save(task, unsaved)


def _run_model(task: Task, texts: list[str]) -> dict[str, Extraction | str]:
    if not texts:
        return {}
    run, request = task.run, task.run.request
    model = load_model(run.options["model"], request.device, run.model["fingerprint"], request.shares_model)
    started = time.perf_counter()
    results = model.extract(texts)
    task.count("model_microseconds", round((time.perf_counter() - started) * 1e6))
    task.count("texts_extracted", len(texts))
    task.count("tokens", sum(result.tokens for result in results if not isinstance(result, str)))
    return dict(zip(texts, results, strict=True))


def _run_checker(task: Task, text: str, encoded: str) -> tuple[str, str | None]:
    """The extraction with the results that it lacked; or as it was, and the reason."""
    keys, wordings = task.run.relations.keys, task.run.relations.wordings
    # Two names with one wording share their results.
    if not (asked := {keys[name]: wordings[name] for name in unread(task.run, encoded)}):
        return encoded, None
    checker = load_checker(task.run.request.device, task.run.relations.checker)
    started = time.perf_counter()
    found = checker.read(text, decode_extraction(encoded, text).mentions, list(asked.values()))
    task.count("checker_microseconds", round((time.perf_counter() - started) * 1e6))
    task.count("texts_checked")
    if isinstance(found, str):
        return encoded, found
    results = {key: [r for r in found if r.predicate == wording.predicate] for key, wording in asked.items()}
    return with_described(encoded, keys.values(), results), None


def _chunks(texts: Iterable[_Text], characters: int) -> Iterator[list[_Text]]:
    chunk, size = [], 0
    for each in texts:
        chunk.append(each)
        if (size := size + len(each.text)) >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _failed(task: Task, version: Version, reason: str) -> Iterator[Extracted | KeptReject]:
    """Keeps the last version that the model could read. Without one the text stays, to be tried again."""
    reject = Reject(version.source, MODEL_FAILURE, reason + LAST_GOOD_KEPT * bool(version.last_good))
    task.tally.add_reject(reject)
    yield KeptReject(0, reject)
    assert version.document
    flagged = replace(version.document, flags=(*version.document.flags, MODEL_FAILURE))
    yield Extracted(
        task.run.segment_for(version.doc_id), version.last_good or version._replace(document=flagged)
    )


def _save(task: Task, rows: list[tuple[str, str]]) -> None:
    if rows:
        path = f"work/{task.run.name}/{task.run.checkpoint_folder}/{uuid.uuid4().hex}.parquet"
        task.storage.write(path, parquet_bytes(table_of(CHECKPOINT_SCHEMA, rows)))
