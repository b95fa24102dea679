"""The rows of a snapshot that pass a confidence filter, streamed in batches."""

from collections.abc import Iterator, Sequence

import duckdb
import pyarrow as pa

from kgpipe.serve.snapshot import Snapshot

_BATCH_ROWS = 20_000


class Selection:
    """Has the views of a snapshot, and `kept_facts`. The filter drops facts, never entities."""

    def __init__(self, snapshot: Snapshot, min_confidence: float) -> None:
        self.snapshot = snapshot
        self._connection = snapshot.connect()
        self._connection.execute(
            f"CREATE VIEW kept_facts AS FROM facts WHERE confidence >= '{float(min_confidence)!r}'::DOUBLE"
        )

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
