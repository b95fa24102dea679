"""The Arrow schemas of a graph's tables, read from schemas/tables.json."""

import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.schema import schema_file

SPANS = pa.list_(pa.struct([("start", pa.int64()), ("end", pa.int64())]))

_TYPES = {
    "bool": pa.bool_(),
    "float64": pa.float64(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "string": pa.string(),
    "list<string>": pa.list_(pa.string()),
    "list<span>": SPANS,
    "map<string, string>": pa.map_(pa.string(), pa.string()),
}

_DESCRIBED = json.loads(schema_file("tables.json").read_text("utf-8"))
_SCHEMAS = {
    name: pa.schema(
        pa.field(column["name"], _TYPES[column["type"]], nullable=column.get("nullable", False))
        for column in table["columns"]
    )
    for name, table in _DESCRIBED.items()
}

TABLE_NAMES = tuple(_SCHEMAS)
TABLE_KEYS: dict[str, tuple[str, ...]] = {name: tuple(table["key"]) for name, table in _DESCRIBED.items()}

_GROUP_ROWS = 32_768
_LOOKED_UP = ("doc_id", "entity_id", "fact_id", "subject_id", "object_id")
_HAS_BLOOM_FILTERS = "bloom_filter_options" in inspect.signature(pq.write_table).parameters
_SELDOM_REPEATED = {
    "documents": ("doc_id", "source", "text", "title", "url"),
    "entities": ("entity_id", "name"),
    "facts": ("fact_id", "object_id", "confidence"),
    "evidence": ("fact_id", "doc_id", "confidence"),
}


def table_schema(name: str) -> pa.Schema:
    return _SCHEMAS[name]


def make_table(name: str, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """A table from rows, which may leave out lists, maps and nullable columns."""
    rows = list(rows)
    columns = {
        field.name: pa.array([row.get(field.name) for row in rows], field.type) for field in _SCHEMAS[name]
    }
    return conform(name, pa.table(columns))


def table_of(schema: pa.Schema, rows: Iterable[Sequence[Any]]) -> pa.Table:
    """From tuples that begin with the schema's columns."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    arrays = [pa.array(column, field.type) for field, column in zip(schema, columns, strict=False)]
    return pa.Table.from_arrays(arrays, schema=schema)


def conform(name: str, table: pa.Table) -> pa.Table:
    """The table with exactly its schema. What is absent becomes null or empty, where the schema allows."""
    columns = []
    for field in _SCHEMAS[name]:
        if field.name in table.column_names:
            column = table[field.name].cast(field.type)
        else:
            column = pa.nulls(len(table), field.type)
        if column.null_count and not field.nullable:
            if not pa.types.is_nested(field.type):
                raise ValueError(f"{name}.{field.name} is missing in {column.null_count} rows")
            column = column.fill_null(pa.scalar([], field.type))
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=_SCHEMAS[name])


def parquet_options(table: pa.Table) -> dict[str, Any]:
    """Arguments of `write_table` under which a reader can fetch a few rows by id without decoding the rest.

    A dictionary page is decoded whole, so columns that seldom repeat get none.
    """
    columns = table.column_names
    name = next((name for name, schema in _SCHEMAS.items() if schema.names == columns), None)
    options: dict[str, Any] = {"compression": "zstd", "row_group_size": _GROUP_ROWS}
    if name is None:
        return options
    options["data_page_size"] = 32 * 1024
    options["write_batch_size"] = 16 if name == "documents" else 1024  # the fewest rows that a page holds
    options["use_dictionary"] = [column for column in columns if column not in _SELDOM_REPEATED.get(name, ())]
    if _HAS_BLOOM_FILTERS and len(table):
        size = {"ndv": min(len(table), _GROUP_ROWS), "fpp": 0.001}
        options["bloom_filter_options"] = {column: size for column in columns if column in _LOOKED_UP}
    return options
