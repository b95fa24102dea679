"""The rows of a Parquet file, a few at a time and only the columns that are needed."""

from collections.abc import Iterator, Sequence
from typing import IO, Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.read import limits
from kgpipe.read.content import check_ratio
from kgpipe.read.faults import Fault, as_fault
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.fields import Fields, Record, choose_fields, flatten
from kgpipe.text.decoding import decode

_BATCH_ROWS = 32


class ParquetTable:
    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._file = pq.ParquetFile(file, buffer_size=limits.MIB, pre_buffer=False)
        columns = dict(_columns(list(self._file.schema_arrow)))
        try:
            self.fields: Fields = choose_fields(tuple(columns), options)
        except Fault as fault:
            raise Fault("bad_header", fault.reason) from None
        # Some versions of PyArrow read these as bytes.
        stored = map(self._file.schema.column, range(len(self._file.schema)))
        self._uuids = {column.path for column in stored if column.logical_type.type == "UUID"}
        self._columns = list(dict.fromkeys(columns[name] for name in self.fields.names()))

    def row_groups(self) -> Iterator[tuple[int, int]]:
        """The number of rows in each, and the bytes that the needed columns decompress to."""
        for index in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(index)
            chunks = [
                chunk
                for chunk in map(group.column, range(group.num_columns))
                if any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in self._columns)
            ]
            size = sum(chunk.total_uncompressed_size for chunk in chunks)
            if size > limits.INFLATED_BYTES or group.num_rows > limits.INFLATED_LINES:
                check_ratio(max(size, group.num_rows), sum(chunk.total_compressed_size for chunk in chunks))
            yield group.num_rows, size

    def rows(self, start: int, end: int | None) -> Iterator[tuple[int, Record | Fault]]:
        """Rows `start` to `end` counted from 0, each with its number counted from 1."""
        first = 0
        for index, (count, _) in enumerate(list(self.row_groups())):
            wanted = range(max(start, first), first + count if end is None else min(end, first + count))
            if wanted:
                yield from self._group_rows(index, first, wanted)
            first += count

    def _group_rows(self, index: int, row: int, wanted: range) -> Iterator[tuple[int, Record | Fault]]:
        try:
            for batch in self._file.iter_batches(_BATCH_ROWS, [index], self._columns, use_threads=False):
                for offset in range(max(wanted.start - row, 0), min(wanted.stop - row, len(batch))):
                    cells = zip(batch.schema.names, batch.columns, strict=True)
                    record = flatten({name: _value(column, offset) for name, column in cells})
                    for name in self._uuids:
                        if isinstance(record.get(name), bytes):
                            record[name] = UUID(bytes=record[name])
                    yield row + offset + 1, record
                row += len(batch)
                if row >= wanted.stop:
                    return
        except Exception as error:
            fault, lost = as_fault(error), max(row, wanted.start) + 1
            yield lost, Fault(fault.code, f"rows {lost} to {wanted.stop} are lost: {fault.reason}")


def _columns(fields: Sequence[pa.Field]) -> Iterator[tuple[str, str]]:
    """Each dotted name, with the column that holds it."""
    for field in fields:
        yield field.name, field.name
        if pa.types.is_struct(field.type):
            for name, _ in _columns(list(field.type)):
                yield f"{field.name}.{name}", field.name


def _value(column: pa.Array, row: int) -> Any:
    try:
        return column[row].as_py()
    except UnicodeDecodeError:
        return decode(column.slice(row, 1).cast(pa.large_binary())[0].as_py())
    except (ValueError, OverflowError):  # a time that Python cannot hold
        return column.slice(row, 1).cast(pa.string())[0].as_py()
