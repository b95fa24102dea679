"""What changed between two snapshots, in documents, entities and facts."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.errors import KgpipeError
from kgpipe.store.manifest import Manifest, parse_whole_manifest, snapshot_manifest, snapshot_number
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.storage import Storage, read

_FACT_COLUMNS = (
    *("fact_id", "subject_id", "predicate", "predicate_label", "object_id", "object_value"),
    *("confidence", "doc_count"),
)


def earlier_manifest(storage: Storage, current: Manifest, since: str | None) -> Manifest | None:
    """The snapshot with this number or name, by default the one before. None is the empty graph, number 0."""
    now = current["snapshot"]
    since = str(now["number"] - 1) if since is None else since
    number = int(since) if since.isdecimal() else None
    if number == 0:
        return None
    for name in (now["name"], *current["previous"]):
        if since == name or number == snapshot_number(name):
            return parse_whole_manifest(read(storage, snapshot_manifest(name)), storage.root)
    kept = ", ".join(str(snapshot_number(name)) for name in (now["name"], *current["previous"]))
    raise KgpipeError(
        f"Snapshot {since} is not among those kept in {storage.root} ({kept}). Build with a larger "
        "--keep_snapshots, or use --since 0 for the whole graph."
    )


def compare(storage: Storage, old: Manifest | None, new: Manifest, limit: int | None) -> dict[str, Any]:
    """For each kind of change, its count and at most `limit` items, the best attested first."""
    before, after = _Snapshot(storage, old), _Snapshot(storage, new)
    redirects = _without(after.redirects, before.redirects, "old_id")
    dropped = _without(before.entities, after.entities, "entity_id")
    common = after.documents.join(before.documents, "doc_id", join_type="inner", right_suffix="_before")
    edited = common.filter(pc.not_equal(common["text_hash"], common["text_hash_before"]))

    def documents(table: pa.Table) -> dict[str, Any]:
        return {"count": len(table), "items": sorted(table["doc_id"].to_pylist())[:limit]}

    def entities(table: pa.Table) -> dict[str, Any]:
        return {"count": len(table), "items": _top(table, ["doc_count"], "entity_id", limit)}

    def facts(snapshot: _Snapshot, other: _Snapshot) -> dict[str, Any]:
        table = _without(snapshot.facts, other.facts, "fact_id")
        items = _top(table, ["doc_count", "confidence"], "fact_id", limit)
        names = snapshot.names(item[column] for item in items for column in ("subject_id", "object_id"))
        for item in items:
            item["subject"] = names[item["subject_id"]]
            item["object"] = names.get(item["object_id"], item["object_value"])
        return {"count": len(table), "items": items}

    # An id that was born and merged away between the two snapshots was never seen in either.
    redirects = redirects.filter(pc.is_in(redirects["old_id"], dropped["entity_id"].combine_chunks()))
    merges = _top(redirects, [], "old_id", limit)
    old_names = before.names(merge["old_id"] for merge in merges)
    new_names = after.names(merge["new_id"] for merge in merges)
    merges = [m | {"old_name": old_names[m["old_id"]], "new_name": new_names[m["new_id"]]} for m in merges]
    return {
        "from": old["snapshot"] if old else None,
        "to": new["snapshot"],
        "documents": {
            "added": documents(_without(after.documents, before.documents, "doc_id")),
            "edited": documents(edited),
            "removed": documents(_without(before.documents, after.documents, "doc_id")),
        },
        "entities": {
            "added": entities(_without(after.entities, before.entities, "entity_id")),
            "removed": entities(
                _without(dropped, redirects.rename_columns(["entity_id", "new_id"]), "entity_id")
            ),
            "merged": {"count": len(redirects), "items": merges},
        },
        "facts": {"added": facts(after, before), "removed": facts(before, after)},
    }


class _Snapshot:
    """The few columns that a comparison needs."""

    def __init__(self, storage: Storage, manifest: Manifest | None) -> None:
        def load(paths: Sequence[str], columns: Sequence[str]) -> pa.Table:
            if not paths:
                return pa.table({column: pa.array([], pa.string()) for column in columns})
            return pa.concat_tables(read_parquet(storage, path, columns) for path in paths)

        tables = manifest["tables"] if manifest else {}
        self.documents = load(manifest["state"]["extractions"] if manifest else [], ["doc_id", "text_hash"])
        self.entities = load(tables.get("entities", []), ["entity_id", "name", "type", "doc_count"])
        self.facts = load(tables.get("facts", []), _FACT_COLUMNS)
        self.redirects = load(tables.get("redirects", []), ["old_id", "new_id"])

    def names(self, ids: Iterable[str | None]) -> dict[str, str]:
        wanted = pc.is_in(self.entities["entity_id"], pa.array(list(ids), pa.string()))
        return dict(rows_of(self.entities.filter(wanted), "entity_id", "name"))


def _without(table: pa.Table, other: pa.Table, key: str) -> pa.Table:
    return table.filter(pc.invert(pc.is_in(table[key], other[key].combine_chunks())))


def _top(table: pa.Table, ranks: Sequence[str], key: str, limit: int | None) -> list[dict[str, Any]]:
    order = [*((column, "descending") for column in ranks), (key, "ascending")]
    return table.sort_by(order).slice(0, limit).to_pylist()
