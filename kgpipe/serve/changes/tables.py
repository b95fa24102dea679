"""The feed for a database: rows to upsert, and keys to delete.

It names every row that any of the runs touched, so it suits a store at any of their snapshots.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.serve.changes.history import History
from kgpipe.serve.exports.destination import replacing
from kgpipe.store.differences import having, lacking, stacked
from kgpipe.store.tables import TABLE_KEYS, TABLE_NAMES, table_schema

UPSERT, DELETE = "upsert", "delete"


def replaced_tables(history: History) -> list[str]:
    """Those whose upserts are the whole table, so that a store must drop any other row."""
    return list(TABLE_NAMES) if history.start is None else ["rejects"] * history.keys_only


def table_feed(history: History, name: str) -> Iterator[tuple[str, pa.Table]]:
    """Batches of rows to upsert and of keys to delete. No key is in both."""
    key, schema = TABLE_KEYS[name], table_schema(name)
    is_whole = name in replaced_tables(history)
    to_fetch = []
    for changes in history.passes(name):
        gone = present = stacked(name, [])
        for removed, added in changes:
            touched = stacked(name, [removed, added])
            gone = stacked(name, [lacking(gone, touched, key), lacking(removed, added, key)])
            present = stacked(name, [lacking(present, touched, key), added])
        yield DELETE, gone.select(key).cast(_key_schema(name))
        if is_whole:
            continue
        if name == "documents" or history.keys_only:  # the kept changes hold no text
            to_fetch.append(present.select(key))
        else:
            yield UPSERT, present.cast(schema)
    if is_whole:
        yield from ((UPSERT, rows.cast(schema)) for rows in history.current(name))
    elif to_fetch and len(keys := pa.concat_tables(to_fetch)):
        for rows in history.current(name, only_new=True):
            yield UPSERT, having(rows, keys, key).cast(schema)


def write_tables(history: History, folder: Path, mode: int) -> dict[str, Any]:
    """Writes every file, even with no rows, and last feed.json, which it returns."""
    if folder.is_dir():
        (folder / "feed.json").unlink(missing_ok=True)
    tables = {}
    for name in TABLE_NAMES:
        with contextlib.ExitStack() as stack:
            writers = {}
            for action, schema in ((UPSERT, table_schema(name)), (DELETE, _key_schema(name))):
                file = stack.enter_context(replacing(folder / action / f"{name}.parquet", mode))
                writers[action] = stack.enter_context(pq.ParquetWriter(file, schema, compression="zstd"))
            counts = dict.fromkeys(writers, 0)
            for action, rows in table_feed(history, name):
                if len(rows):
                    writers[action].write_table(rows)
                    counts[action] += len(rows)
        tables[name] = describe(history, name) | counts
    feed = {"from": history.start, "to": history.manifest["snapshot"], "tables": tables}
    with replacing(folder / "feed.json", mode) as file:
        file.write(json.dumps(feed, indent=1).encode() + b"\n")
    return feed


def describe(history: History, name: str) -> dict[str, Any]:
    return {"key": list(TABLE_KEYS[name]), "replace": name in replaced_tables(history)}


def tables_as_json(history: History) -> Iterator[str]:
    """An object in pieces, with a row to a line."""
    for number, name in enumerate(TABLE_NAMES):
        yield f'{"," if number else "{"}\n"{name}": {json.dumps(describe(history, name))[:-1]}, "{UPSERT}": ['
        deletes, separator = [], "\n"
        for action, rows in table_feed(history, name):
            if action == DELETE:
                deletes.append(rows)
                continue
            for row in (row for batch in rows.to_batches(1_000) for row in batch.to_pylist()):
                yield separator + json.dumps(
                    row | {"fields": dict(row["fields"])} if "fields" in row else row
                )
                separator = ",\n"
        yield f'], "{DELETE}": ['
        for position, row in enumerate(row for rows in deletes for row in rows.to_pylist()):
            yield f"{',' if position else ''}\n{json.dumps(row)}"
        yield "]}"
    yield "}"


def _key_schema(name: str) -> pa.Schema:
    return pa.schema(map(table_schema(name).field, TABLE_KEYS[name]))
