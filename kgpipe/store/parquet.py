"""Parquet files in a store."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.errors import StorageFailure
from kgpipe.store.storage import Storage, read
from kgpipe.store.tables import parquet_options


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, write_page_checksum=True, **parquet_options(table))
    return sink.getvalue().to_pybytes()


def read_parquet(storage: Storage, path: str, columns: Sequence[str] | None = None) -> pa.Table:
    data = read(storage, path)
    try:
        return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise StorageFailure(
            f"{storage.root}/{path} is damaged ({error}). "
            "Restore it from a backup. A build mends the current snapshot."
        ) from error


def rows_of(table: pa.Table, *columns: str) -> zip:
    """Tuples, which cost a fraction of the dictionaries that Arrow would make."""
    return zip(*(table[column].to_pylist() for column in columns or table.column_names), strict=True)


def values_of(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """With lists and structs as tuples, which are made faster and which the collector leaves alone.

    No list or struct may be null.
    """
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_list(array.type):
        items = tuple(values_of(array.values))
        return [items[start:end] for start, end in pairwise(array.offsets.to_pylist())]
    if pa.types.is_struct(array.type):
        return list(zip(*map(values_of, array.flatten()), strict=True))
    return array.to_pylist()
