"""Finds each arriving document's extraction, and runs the model on the texts that have none."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from kgpipe.errors import StorageFailure
from kgpipe.pipeline.comparing import LAST_GOOD_KEPT, Changed, KeptReject, KnownText
from kgpipe.pipeline.decision import Checkpoint
from kgpipe.pipeline.models import BATCH_CHARACTERS, MODEL_FAILURE, load_model
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.versions import Version
from kgpipe.records import Reject
from kgpipe.store.parquet import parquet_bytes, read_parquet, rows_of
from kgpipe.store.segments import CHECKPOINT_SCHEMA, encode_extraction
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


def read_checkpoint(task: Task, path: str, _: Iterable[Checkpoint]) -> Iterator[KnownText]:
    try:
        yield from map(KnownText._make, rows_of(read_parquet(task.storage, path)))
    except (StorageFailure, FileNotFoundError):
        return  # extracting again mends it


def match_texts(
    task: Task, text_hash: str, changed: Iterable[Changed], known: Iterable[KnownText]
) -> Iterator[ToExtract | Extracted | Moved]:
    run, extraction = task.run, min((row.extraction for row in known), default=None)
    for copies, (_, version) in enumerate(changed if run.partitions else ()):
        segment = run.segment_for(version.doc_id)
        if version.origin:
            yield Moved(version.origin.segment, version.origin.doc_id, segment, version.doc_id)
        if extraction:
            task.count("extractions_reused")
            yield Extracted(segment, version._replace(extraction=extraction, last_good=None))
        else:
            task.count("texts_to_extract", not copies)
            task.count("characters_to_extract", 0 if copies else version.characters)
            yield ToExtract(hash_number(text_hash) % run.batches, version)


def extract_texts(task: Task, _: int, rows: Iterable[ToExtract]) -> Iterator[Extracted | KeptReject]:
    """Saves its results every few seconds: often enough that a kill loses little."""
    run, request = task.run, task.run.request
    model = load_model(run.options["model"], request.device, run.model["fingerprint"], request.shares_model)
    waiting = defaultdict(list)
    for row in rows:
        waiting[row.version.document.text if row.version.document else ""].append(row.version)
    unsaved: list[tuple[str, str]] = []
    due = time.monotonic() + _CHECKPOINT_SECONDS
    for texts in _chunks(sorted(waiting), BATCH_CHARACTERS[request.device]):
        started = time.perf_counter()
        results = model.extract(texts)
        task.count("model_microseconds", round((time.perf_counter() - started) * 1e6))
        task.count("texts_extracted", len(texts))
        task.report_progress(len(texts), sum(map(len, texts)))
        for text, result in zip(texts, results, strict=True):
            if isinstance(result, str):
                yield from (row for version in waiting[text] for row in _failed(task, version, result))
                continue
            task.count("tokens", result.tokens)
            unsaved.append((waiting[text][0].text_hash, encoded := encode_extraction(result)))
            for version in waiting[text]:
                yield Extracted(
                    run.segment_for(version.doc_id), version._replace(extraction=encoded, last_good=None)
                )
        if time.monotonic() > due:
            _save(task, unsaved)
            unsaved, due = [], time.monotonic() + _CHECKPOINT_SECONDS
    _save(task, unsaved)


def _chunks(texts: Iterable[str], characters: int) -> Iterator[list[str]]:
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        if (size := size + len(text)) >= characters:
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
