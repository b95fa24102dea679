"""A version of a document, as it was read or as it is stored."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from kgpipe.pipeline.models import MODEL_FAILURE
from kgpipe.pipeline.task import Task
from kgpipe.read import file_of
from kgpipe.read.records.ids import id_key, text_id
from kgpipe.read.records.revisions import Revision, sketch
from kgpipe.records import Document
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.segments import SCHEMAS, Segment
from kgpipe.store.tables import table_of
from kgpipe.text.digests import digest


class Origin(NamedTuple):
    segment: int
    doc_id: str  # as it is stored there, which a run may rename
    can_stay: bool  # whether the next snapshot can use that segment


class Version(NamedTuple):
    """Up to `extraction`, the columns of a segment's `extractions`."""

    doc_id: str
    source: str
    text_hash: str
    record_hash: str  # empty if the model failed on it
    characters: int  # 0 if it is blank
    revision: Revision
    sketch: bytes
    url_hash: str  # of a record that has no id of its own
    superseded: tuple[str, ...] = ()  # the hashes of its last few texts
    extraction: str | None = None  # by this run's model
    document: Document | None = None  # None if its file is damaged
    origin: Origin | None = None  # where it is stored, or the version that it replaces
    last_good: "Version | None" = None  # what the graph keeps if the model fails on this text

    @property
    def state(self) -> tuple[Any, ...]:
        return self[:9]

    @property
    def is_incomplete(self) -> bool:
        return self.origin is None and self.document is not None and "incomplete" in self.document.flags

    @property
    def recognition(self) -> str:
        """Knows a deleted document that comes back under another id: corrected, or as a file elsewhere."""
        is_file = self.doc_id == self.source and self.characters
        return digest(self.source.rpartition("/")[2] + self.text_hash) if is_file else self.url_hash


def version_of(document: Document) -> Version:
    has_url_alone = document.url and (document.has_hashed_id or document.doc_id == text_id(document.text))
    return Version(
        document.doc_id,
        document.source,
        digest(document.text),
        record_hash(document),
        len(document.text) if document.text.strip() else 0,
        Revision(document.version or "", document.updated or "", document.date or ""),
        sketch(document.text),
        digest(document.url or "") if has_url_alone else "",
        document=document,
    )


def record_hash(document: Document) -> str:
    """Covers what is stored of a document beside its id, source and text."""
    return digest(json.dumps([document.title, document.url, document.date, document.fields, document.flags]))


def record_number(version: Version) -> int:
    return int(digest(" ".join([*version[1:4], *version.revision]), 8), 16)


def state_table(versions: Sequence[Version]) -> pa.Table:
    rows = ((*v[:10], id_key(v.doc_id), file_of(v.source), record_number(v)) for v in versions)
    return table_of(SCHEMAS["extractions"], rows)


def stored_state(task: Task, segment: Segment, columns: Sequence[str]) -> pa.Table:
    """Columns of a segment's `extractions`, under this run's names."""
    if segment.fingerprint and not task.run.renames and segment.file("extractions") not in task.run.damaged:
        return read_parquet(task.storage, segment.file("extractions"), columns)
    return state_table(list(stored_versions(task, 0, segment))).select(columns)


def stored_versions(
    task: Task, number: int, segment: Segment, mask: pa.Array | None = None
) -> Iterator[Version]:
    """Under this run's names. Either of the two files tells most of what the other does."""
    run = task.run

    def rows(table: str) -> list[dict[str, Any]]:
        if segment.file(table) in run.damaged:
            return []
        stored = read_parquet(task.storage, segment.file(table))
        return (stored if mask is None else stored.filter(mask)).to_pylist()

    states, documents = rows("extractions"), [_document(task, row) for row in rows("documents")]
    for position in range(max(len(states), len(documents))):
        document, state = documents[position] if documents else None, states[position] if states else {}
        if "sketch" not in state:
            derived = version_of(document) if document else Version("", "", "", "", 0, Revision(), b"", "")
            state = derived._asdict() | {"record_hash": ""} | state
        doc_id, source = run.name_document(state["doc_id"], state["source"])
        yield Version(
            doc_id,
            source,
            state["text_hash"],
            state["record_hash"],
            state["characters"],
            Revision(*state["revision"]),
            state["sketch"],
            state["url_hash"],
            tuple(state["superseded"]),
            state["extraction"] if run.same_model else None,
            document,
            Origin(number, state["doc_id"], run.can_keep(segment)),
        )


def stored_sources(task: Task, segment: Segment) -> Iterator[tuple[str, str, str]]:
    """Each document's id, source and text hash, as they are stored."""
    if segment.file("extractions") not in task.run.damaged:
        columns = "doc_id", "source", "text_hash"
        yield from rows_of(read_parquet(task.storage, segment.file("extractions"), columns), *columns)
    elif segment.file("documents") not in task.run.damaged:
        rows = rows_of(read_parquet(task.storage, segment.file("documents")), "doc_id", "source", "text")
        yield from ((doc_id, source, digest(text)) for doc_id, source, text in rows)


def _document(task: Task, row: dict[str, Any]) -> Document:
    flags = tuple(flag for flag in row["flags"] if flag != MODEL_FAILURE)
    document = Document(**{name: row[name] for name in SCHEMAS["documents"].names})
    return replace(document, fields=task.run.carried(row["fields"]), flags=flags)
