"""The kept changes: for each of the last runs, the rows that it removed and added. They outlast snapshots.

The manifest's `changes` lists them, oldest first. Each file holds one bucket of keys, for all tables.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.errors import StorageFailure
from kgpipe.store.differences import COMPARED, stacked
from kgpipe.store.parquet import parquet_bytes, read_parquet
from kgpipe.store.storage import Storage
from kgpipe.store.tables import TABLE_KEYS

KEPT_RUNS = 40
# Their removed rows are kept whole, because a triple is deleted by naming it. Of the others, keys suffice.
RDF_TABLES = ("entities", "facts", "concept_links", "redirects", "evidence", "documents")

Entry = dict[str, Any]  # of the manifest's `changes`
Change = tuple[pa.Table, pa.Table]  # the removed and the added rows

_SCHEMA = pa.unify_schemas([pa.schema({"table": pa.string(), "added": pa.bool_()}), *COMPARED.values()])
_NO_WORDS = TABLE_KEYS | {"facts": ("fact_id", "subject_id")}


def change_file(run_name: str, snapshot_number: int, bucket: int) -> str:
    """In the folder of the run that wrote it, which may be later than the snapshot's."""
    return f"changes/{run_name}/{snapshot_number:06d}-{bucket:05d}.parquet"


def change_bytes(changes: Mapping[str, Change]) -> bytes:
    parts = [_SCHEMA.empty_table()]
    for name, (removed, added) in changes.items():
        removed = removed if name in RDF_TABLES else removed.select(TABLE_KEYS[name])
        for is_added, rows in ((False, removed), (True, added)):
            rows = rows.append_column("table", pa.repeat(name, len(rows)))
            parts.append(rows.append_column("added", pa.repeat(is_added, len(rows))))
    return parquet_bytes(pa.concat_tables(parts, promote_options="default"))


def read_change(storage: Storage, paths: Iterable[str], name: str) -> Change:
    changes = []
    for path in paths:
        try:
            rows = read_parquet(storage, path, ["table", "added", *COMPARED[name].names])
        except (FileNotFoundError, StorageFailure):
            raise StorageFailure(
                f"{storage.root}/{path} is missing or damaged. If a build has just ended, try again; "
                "else restore the file, or reload your store with --since 0."
            ) from None
        changes.append(_change_in(rows, name))
    return stacked(name, (removed for removed, _ in changes)), stacked(name, (added for _, added in changes))


def _change_in(rows: pa.Table, name: str) -> Change:
    """A column that came after the file was written is null."""
    own, schema = rows.filter(pc.equal(rows["table"], name)), COMPARED[name]
    own = pa.concat_tables([own, schema.empty_table()], promote_options="default")
    removed, added = (
        own.filter(side).select(schema.names) for side in (pc.invert(own["added"]), own["added"])
    )
    return removed.cast(schema), added.cast(schema)


def reduced_to_keys(storage: Storage, entries: Sequence[Entry], run_name: str) -> list[Entry]:
    """Which rows changed, and nothing that they said."""

    def reduce(name: str, removed: pa.Table, added: pa.Table) -> Change:
        if name == "rejects":  # whose keys are words, so a feed replaces the whole table
            return removed[:0], added[:0]
        return removed.select(_NO_WORDS[name]), added.select(_NO_WORDS[name])

    return [entry | {"keys_only": True} for entry in _rewritten(storage, entries, run_name, reduce)]


def without_mentions(
    storage: Storage, entries: Sequence[Entry], run_name: str, is_deleted: Callable[[str], bool]
) -> list[Entry]:
    """What was added for a document that has since been deleted is kept as a key to remove."""

    def reduce(name: str, removed: pa.Table, added: pa.Table) -> Change:
        columns = [column for column in ("doc_id", "other_doc_id") if column in added.column_names]
        for column in () if name in RDF_TABLES else columns:
            deleted = pa.array(filter(is_deleted, added[column].unique().to_pylist()), pa.string())
            is_gone = pc.is_in(added[column], deleted)
            removed, added = stacked(name, [removed, added.filter(is_gone)]), added.filter(pc.invert(is_gone))
        return removed, added

    return _rewritten(storage, entries, run_name, reduce)


def _rewritten(
    storage: Storage,
    entries: Sequence[Entry],
    run_name: str,
    reduce: Callable[[str, pa.Table, pa.Table], Change],
) -> list[Entry]:
    """Into new files, so that the commit decides. A damaged file ends the history there."""

    def files(entry: Entry) -> Iterator[tuple[str, str]]:
        for bucket, path in entry["files"].items():
            rows = read_parquet(storage, path)
            changes = {name: reduce(name, *_change_in(rows, name)) for name in COMPARED}
            path = change_file(f"{run_name}-reduced", entry["to"]["number"], int(bucket))
            storage.write(path, change_bytes(changes))
            yield bucket, path

    kept: list[Entry] = []
    for entry in entries:
        try:
            kept.append(entry if entry["keys_only"] else entry | {"files": dict(files(entry))})
        except (FileNotFoundError, StorageFailure):
            kept = []
    return kept
