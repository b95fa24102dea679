"""The rows of a snapshot that pass a confidence filter, streamed in batches."""

from collections.abc import Iterator, Sequence

import duckdb
import pyarrow as pa

from kgpipe.serve.snapshot import Snapshot

_BATCH_ROWS = 20_000
# An id that would tell a document's source or title.
_TELLING_IDS = """
    SELECT doc_id FROM whole_documents WHERE doc_id IN (source, url, title) OR contains(doc_id, '://')
    OR (contains(doc_id, '#') AND starts_with(source, split_part(doc_id, '#', 1)))"""
_ID = "if({0} IN (FROM telling_ids), md5({0}), {0}) AS {0}"
_DOC_ID, _NO_SPANS = _ID.format("doc_id"), "spans[1:0] AS spans"
_WITHOUT_TEXT = {
    "documents": f"{_DOC_ID}, '' AS source, '' AS text, NULL::TEXT AS title, NULL::TEXT AS url, "
    "MAP()::MAP(TEXT, TEXT) AS fields",
    "mentions": f"{_DOC_ID}, '' AS text",
    "evidence": f"{_DOC_ID}, {_NO_SPANS}",
    "withheld": f"{_DOC_ID}, {_NO_SPANS}",
    "merges": f"{_DOC_ID}, {_ID.format('other_doc_id')}",
}


class Selection:
    """Has the views of a snapshot, and `kept_facts`. The filter drops facts, never entities."""

    def __init__(self, snapshot: Snapshot, min_confidence: float, no_text: bool = False) -> None:
        self.snapshot, self.min_confidence, self.no_text = snapshot, min_confidence, no_text
        self._connection = snapshot.connect()
        if no_text:
            self._hide_text()
        self._connection.execute(
            f"CREATE VIEW kept_facts AS FROM facts WHERE confidence >= '{float(min_confidence)!r}'::DOUBLE"
        )

    def _hide_text(self) -> None:
        """In the views themselves, so that no format can let any through."""
        statements = [f"ALTER VIEW {name} RENAME TO whole_{name}" for name in (*_WITHOUT_TEXT, "rejects")]
        statements += [
            f"CREATE TABLE telling_ids AS {_TELLING_IDS}",
            "CREATE VIEW rejects AS FROM whole_rejects LIMIT 0",
        ]
        for name, columns in _WITHOUT_TEXT.items():
            statements.append(f"CREATE VIEW {name} AS SELECT * REPLACE ({columns}) FROM whole_{name}")
        try:
            self._connection.execute(";".join(statements))
        except duckdb.Error as error:
            raise self.snapshot.damaged(error) from error

    def batches(self, sql: str) -> Iterator[pa.Table]:
        with self._connection.cursor() as cursor:
            try:
                for batch in pa.RecordBatchReader.from_stream(cursor.sql(sql)):
                    for start in range(0, len(batch), _BATCH_ROWS):
                        yield pa.Table.from_batches([batch.slice(start, _BATCH_ROWS)])
            except (duckdb.Error, pa.ArrowException, OSError) as error:
                raise self.snapshot.damaged(error) from error

    def rows(self, sql: str) -> Iterator[Sequence]:
        for batch in self.batches(sql):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
