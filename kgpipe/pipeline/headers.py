"""What an update must know of a document, so that its text can stay where it is."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kgpipe.pipeline.steps import Task
from kgpipe.read.records.ids import text_id
from kgpipe.read.records.revisions import Revision, sketch
from kgpipe.records import Document
from kgpipe.store.extractions import STATE_SCHEMA, digest, record_hash, state_file
from kgpipe.store.parquet import read_parquet
from kgpipe.transforms.extraction import MODEL_FAILURE

_HEADER_COLUMNS = [name for name in STATE_SCHEMA.names if name != "extraction"]


class Header(NamedTuple):
    doc_id: str
    source: str
    text_hash: str
    record_hash: str  # empty if the model failed on it
    characters: int  # 0 if it is blank
    holder: str  # the spill, or the file of the last snapshot's `documents`, that has the text
    row: int
    revision: Revision = Revision()
    sketch: bytes = b""
    url_hash: str = ""  # of a record that has no id of its own
    superseded: tuple[str, ...] = ()  # the hashes of its last few texts
    incomplete: bool = False  # part of its file was lost
    last_good: "Header | None" = None  # what the graph keeps if the model fails on this text

    @property
    def recognition(self) -> str:
        """Knows a deleted document that comes back under another id: corrected, or as a file elsewhere."""
        is_file = self.doc_id == self.source and self.characters
        return digest(self.source.rpartition("/")[2] + self.text_hash) if is_file else self.url_hash

    def state_row(self, extraction: str | None) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _HEADER_COLUMNS} | {"extraction": extraction}


def header_of(document: Document, holder: str, row: int) -> Header:
    has_url_alone = document.url and document.doc_id == text_id(document.text)
    return Header(
        document.doc_id,
        document.source,
        digest(document.text),
        record_hash(document),
        len(document.text) if document.text.strip() else 0,
        holder,
        row,
        Revision(document.version or "", document.updated or "", document.date or ""),
        sketch(document.text),
        digest(document.url or "") if has_url_alone else "",
        incomplete="incomplete" in document.flags,
    )


def stored_headers(task: Task, holder: str) -> Iterator[Header]:
    """Of one file of the last snapshot's `documents`, under the ids and sources that it has there."""
    rows: list[dict[str, Any]] = []
    if state_file(holder) not in task.run.damaged:
        rows = read_parquet(task.storage, state_file(holder), _HEADER_COLUMNS).to_pylist()
    if holder not in task.run.damaged and not (rows and "sketch" in rows[0]):
        # The rest can be told from the documents, if the state is lost or has fewer columns.
        for number, document in enumerate(stored_documents(task, holder)):
            header = header_of(document, holder, number)
            yield header._replace(record_hash=rows[number]["record_hash"] if rows else "", incomplete=False)
        return
    for number, row in enumerate(rows):
        row |= {
            "revision": Revision(*row.get("revision", ())),
            "superseded": tuple(row.get("superseded", ())),
        }
        yield Header(**row, holder=holder, row=number)


def stored_documents(task: Task, holder: str) -> list[Document]:
    """With only the fields that are still to be carried."""
    return [
        Document(
            **row
            | {
                "fields": task.run.carried(row["fields"]),
                "flags": tuple(flag for flag in row["flags"] if flag != MODEL_FAILURE),
            }
        )
        for row in read_parquet(task.storage, holder).to_pylist()
    ]
