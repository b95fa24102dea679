"""Compares two versions of a table, a column at a time."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.store.tables import TABLE_KEYS, TABLE_NAMES, table_schema
from kgpipe.text.digests import digest, hash_number

# Of a document, hashes stand for what only its segment may hold.
_HASHED = {"text_hash": "text", "fields_hash": "fields"}
COMPARED = {
    name: pa.schema(
        [
            field.with_nullable(True)
            for field in table_schema(name)
            if name != "documents" or field.name not in _HASHED.values()
        ]
        + [pa.field(column, pa.string()) for column in _HASHED if name == "documents"]
    )
    for name in TABLE_NAMES
}
# Rows that share these columns change together. A document's evidence for one fact shares a triple.
GROUPS = TABLE_KEYS | {"evidence": ("fact_id", "doc_id")}


def with_defaults(name: str, table: pa.Table) -> pa.Table:
    """With the columns that format 1 lacks."""
    for field in table_schema(name):
        if field.name not in table.column_names:
            value: object = None if field.nullable else False if field.type == pa.bool_() else []
            table = table.append_column(field.name, pa.repeat(pa.scalar(value, field.type), len(table)))
    return table.select(table_schema(name).names)


def comparable(name: str, parts: Iterable[pa.Table]) -> pa.Table:
    """The parts of a stored table as one, with the columns of `COMPARED`."""
    schema, tables = COMPARED[name], []
    for table in (with_defaults(name, part) for part in parts):
        for column, source in _HASHED.items() if name == "documents" else ():
            hashes = [digest(str(value)) for value in table[source].to_pylist()]
            table = table.append_column(column, pa.array(hashes, pa.string()))
        tables.append(table.select(schema.names).cast(schema))
    return stacked(name, tables)


def stacked(name: str, tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables([COMPARED[name].empty_table(), *tables])


def differences(name: str, old: pa.Table, new: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The rows that changed or went, as they were; and those that changed or came, as they are."""
    if not len(old) or not len(new):
        return old, new
    before, after = row_texts(old, old.column_names), row_texts(new, new.column_names)
    gone, come = (
        old.filter(pc.invert(pc.is_in(before, after))),
        new.filter(pc.invert(pc.is_in(after, before))),
    )
    changed = stacked(name, [gone, come])
    return having(old, changed, GROUPS[name]), having(new, changed, GROUPS[name])


def having(table: pa.Table, other: pa.Table, columns: Sequence[str]) -> pa.Table:
    """The rows whose values in these columns are in `other` too."""
    table = table.filter(pc.is_in(table[columns[0]], other[columns[0]].combine_chunks()))
    return (
        table.filter(pc.is_in(row_texts(table, columns), row_texts(other, columns))) if columns[1:] else table
    )


def lacking(table: pa.Table, other: pa.Table, columns: Sequence[str]) -> pa.Table:
    return table.filter(pc.invert(pc.is_in(row_texts(table, columns), row_texts(other, columns))))


def buckets_of(name: str, table: pa.Table, buckets: int) -> pa.Array:
    """Each row's bucket, which is the same for all versions of the row."""
    encoded = table[TABLE_KEYS[name][0]].combine_chunks().dictionary_encode()
    numbers = [hash_number(key) % buckets for key in encoded.dictionary.to_pylist()]
    return pa.array(numbers, pa.int32()).take(encoded.indices)


def row_texts(table: pa.Table, columns: Sequence[str]) -> pa.Array:
    """A string for each row, since Arrow's joins take no lists."""
    return _joined([table[column].combine_chunks() for column in columns], "\x1f")


def _joined(columns: Sequence[pa.Array], separator: str) -> pa.Array:
    texts = map(_as_text, columns)
    return pc.binary_join_element_wise(*texts, separator, null_handling="replace", null_replacement="\0")


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        return pc.binary_join(pa.ListArray.from_arrays(column.offsets, _as_text(column.values)), "\x1e")
    if pa.types.is_struct(column.type):
        return _joined(column.flatten(), ",")
    return column.cast(pa.string())
