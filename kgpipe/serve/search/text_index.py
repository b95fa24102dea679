"""The passages' words, in a Tantivy index that an update changes only where documents changed."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import tantivy
from tantivy import Occur, Query

from kgpipe.serve.search.passages import cut, heading_of
from kgpipe.serve.search.terms import ANALYZER, normalise
from kgpipe.serve.snapshot import Snapshot
from kgpipe.text.digests import digest

Progress = Callable[[str, str, int, int], None]  # an activity, its unit, how many are done, and of how many

_COLUMNS = ["doc_id", "source", "title", "url", "date", "text"]
_OFFSETS = pa.list_(pa.int32())
# A row for each document in the index. `file` stands for the Parquet file that it was read from.
_CONTENTS = pa.schema(
    {"file": pa.string(), "doc_id": pa.string(), "hash": pa.string(), "starts": _OFFSETS, "ends": _OFFSETS}
)
_WRITER_BYTES = 200_000_000
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("hash", tokenizer_name="raw", index_option="basic")
    .add_text_field("title", tokenizer_name="terms")
    .add_text_field("words", tokenizer_name="terms")
    .add_bytes_field("passage", stored=True)
    .build()
)


class Passage(NamedTuple):
    doc_id: str
    source: str
    title: str | None
    url: str | None
    date: str | None
    text: str
    start: int
    end: int
    heading: str  # the title, or else the document's first line if that reads as one

    @property
    def indexed_text(self) -> str:
        has_heading = self.text.startswith(self.heading)
        return self.text if has_heading else f"{self.heading}\n{self.text}"


Address = tuple[int, int]


class TextIndex:
    def __init__(self, folder: Path) -> None:
        self.contents = pq.read_table(folder / "contents.parquet")
        index = _open(folder)
        index.config_reader("manual")  # another process may bring the files up to a later snapshot
        self._searcher = index.searcher()
        self.size = self._searcher.num_docs
        self.frequency = lru_cache(maxsize=100_000)(self._frequency)

    def best(self, query: Query, limit: int) -> list[Address]:
        hits = self._searcher.search(query, limit, count=False).hits
        return [(address.segment_ord, address.doc) for _, address in hits]

    def addresses(self) -> list[Address]:
        return self.best(Query.all_query(), max(self.size, 1))

    def passage(self, address: Address) -> Passage:
        return Passage(*json.loads(self._searcher.doc(tantivy.DocAddress(*address))["passage"][0]))

    def _frequency(self, phrase: str) -> int:
        """The number of passages that have a term or a phrase."""
        return self._searcher.search(phrase_query(phrase), 1).count  # type: ignore[attr-defined]


def phrase_query(phrase: str, field: str = "words") -> Query:
    terms: list[Any] = phrase.split()
    if len(terms) == 1:
        return Query.term_query(_SCHEMA, field, terms[0], "freq")
    return Query.phrase_query(_SCHEMA, field, terms)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def update_text_index(folder: Path, snapshot: Snapshot, progress: Progress) -> None:
    files = {_stamp(path): path for path in snapshot.table_files("documents")}
    listing = folder / "contents.parquet"
    if listing.exists() and not _is_whole(folder, pq.read_schema(listing).metadata):
        listing.unlink()
    old = pq.read_table(listing) if listing.exists() else _CONTENTS.empty_table()
    old_files = set(old["file"].unique().to_pylist())
    new_files = {stamp: path for stamp, path in files.items() if stamp not in old_files}
    found = {row["hash"]: (stamp, row["doc_id"]) for stamp, row in _documents(snapshot, new_files)}
    is_kept = pc.is_in(old["file"], pa.array(files, pa.string()))
    kept, others = old.filter(is_kept), old.filter(pc.invert(is_kept)).to_pylist()
    if listing.exists() and not found and not others:
        return
    stale = [row for row in others if row["hash"] not in found]
    # Tantivy only marks a passage as deleted, and its text must not outlast a deleted document.
    if {row["doc_id"] for row in stale} - {doc_id for _, doc_id in found.values()}:
        listing.unlink()
        update_text_index(folder, snapshot, progress)
        return

    if not listing.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(0o700)
    rows = [row | {"file": found[row["hash"]][0]} for row in others if row["hash"] in found]
    wanted = found.keys() - {row["hash"] for row in rows}
    writer = _open(folder).writer(_WRITER_BYTES, 1)
    try:
        for row in stale:
            writer.delete_documents_by_term("hash", row["hash"])
        documents = ((stamp, row) for stamp, row in _documents(snapshot, new_files) if row["hash"] in wanted)
        for done, (stamp, row) in enumerate(documents, 1):
            rows.append(_add(writer, row) | {"file": stamp})
            progress("Indexing", "document", done, len(wanted))
        listing.unlink(missing_ok=True)  # a run that is stopped from here on leaves an index to be made anew
        writer.commit()
    finally:
        writer.wait_merging_threads()  # which closes it
    contents = pa.concat_tables([kept, pa.Table.from_pylist(rows, _CONTENTS)])
    sizes = {file.name: str(file.stat().st_size) for file in folder.glob("[0-9a-f]" * 32 + ".*")}
    pq.write_table(contents.replace_schema_metadata(sizes), folder / "writing")
    (folder / "writing").rename(listing)


def _is_whole(folder: Path, sizes: Mapping[bytes, bytes] | None) -> bool:
    """Tantivy panics on a file that was cut short."""
    return all((folder / name.decode()).stat().st_size == int(size) for name, size in (sizes or {}).items())


def _add(writer: tantivy.IndexWriter, row: Mapping[str, Any]) -> dict[str, Any]:
    text = row["text"]
    passages, sentences = cut(text)
    heading = (row["title"] or heading_of(text))[:300]
    for start, end in passages:
        values: list[Any] = [*(row[column] for column in _COLUMNS[:-1]), text[start:end], start, end, heading]
        document = tantivy.Document()
        document.add_text("hash", row["hash"])
        document.add_text("words", normalise(Passage(*values).indexed_text))
        if start == passages[0].start:
            document.add_text("title", normalise(heading))
        document.add_bytes("passage", json.dumps(values).encode())
        writer.add_document(document)
    starts, ends = [span.start for span in sentences], [span.end for span in sentences]
    return {"doc_id": row["doc_id"], "hash": row["hash"], "starts": starts, "ends": ends}


def _documents(snapshot: Snapshot, files: Mapping[str, Path]) -> Iterator[tuple[str, dict[str, Any]]]:
    for stamp, path in files.items():
        try:
            with pq.ParquetFile(path) as file:
                for batch in file.iter_batches(256, columns=_COLUMNS):
                    for row in batch.to_pylist():
                        yield stamp, row | {"hash": digest(json.dumps(row))}
        except (pa.ArrowException, OSError) as error:
            raise snapshot.damaged(f"{path.name}: {error}") from error


def _stamp(path: Path) -> str:
    status = path.stat()
    return digest(f"{path} {status.st_size} {status.st_mtime_ns}", 8)


def _open(folder: Path) -> tantivy.Index:
    index = tantivy.Index(_SCHEMA, str(folder))
    index.register_tokenizer("terms", ANALYZER)
    return index
