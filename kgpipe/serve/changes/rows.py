"""An account of what changed, in documents, entities and facts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.serve.changes.history import History
from kgpipe.store.differences import comparable, differences, having, lacking, stacked
from kgpipe.store.entity_names import entity_names
from kgpipe.store.parquet import rows_of
from kgpipe.store.tables import TABLE_KEYS
from kgpipe.text.printing import value_in_words


class _Net(NamedTuple):
    """A table's rows that differ between the two ends, whatever happened between them."""

    added: pa.Table
    removed: pa.Table
    changed: pa.Table
    before: pa.Table  # the changed rows as they were


def compare(history: History, limit: int | None) -> dict[str, Any]:
    """For each kind of change, its count and at most `limit` items, the best attested first."""
    documents, entities, facts, redirects = (
        _net(history, name) for name in ("documents", "entities", "facts", "redirects")
    )
    edited = lacking(documents.changed, documents.before, ["doc_id", "text_hash"])
    # An id that was born and merged away between the two snapshots was never seen in either.
    merged = redirects.added.filter(pc.is_in(redirects.added["old_id"], entities.removed["entity_id"]))
    dropped = entities.removed.filter(pc.invert(pc.is_in(entities.removed["entity_id"], merged["old_id"])))

    def listed(table: pa.Table, ranks: Sequence[str], key: str) -> dict[str, Any]:
        order = [*((column, "descending") for column in ranks), (key, "ascending")]
        return {"count": len(table), "items": table.sort_by(order).slice(0, limit).to_pylist()}

    def ids(table: pa.Table) -> dict[str, Any]:
        return {"count": len(table), "items": sorted(table["doc_id"].to_pylist())[:limit]}

    merges = listed(merged, [], "old_id")
    by_kind = {
        kind: listed(getattr(facts, kind), ["doc_count", "confidence"], "fact_id")
        for kind in ("added", "removed", "changed")
    }
    shown = [item for change in by_kind.values() for item in change["items"]]
    wanted = [item[column] for item in shown for column in ("subject_id", "object_id")]
    names = dict(rows_of(entities.removed, "entity_id", "name"))
    names |= entity_names(
        history.storage, history.manifest, wanted + [merge["new_id"] for merge in merges["items"]]
    )
    for item in shown:
        item["subject"] = names.get(item["subject_id"])
        item["object"] = names.get(item["object_id"], value_in_words(item["object_value"], item["currency"]))
    for merge in merges["items"]:
        merge |= {"old_name": names[merge["old_id"]], "new_name": names[merge["new_id"]]}
    return {
        "from": history.start,
        "to": history.manifest["snapshot"],
        "documents": {
            "added": ids(documents.added),
            "edited": ids(edited),
            "removed": ids(documents.removed),
            "changed": ids(lacking(documents.changed, edited, ["doc_id"])),
        },
        "entities": {
            "added": listed(entities.added, ["doc_count"], "entity_id"),
            "removed": listed(dropped, ["doc_count"], "entity_id"),
            "merged": merges,
            "changed": listed(entities.changed, ["doc_count"], "entity_id"),
        },
        "facts": by_kind,
    }


def _net(history: History, name: str) -> _Net:
    key, empty = TABLE_KEYS[name], stacked(name, [])
    if history.start is None:
        return _Net(comparable(name, history.current(name)), empty, empty, empty)
    olds, news = [], []
    for changes in history.passes(name):
        old = new = seen = empty
        for removed, added in changes:
            touched = stacked(name, [removed, added])
            old = stacked(name, [old, lacking(removed, seen, key)])
            new = stacked(name, [lacking(new, touched, key), added])
            seen = stacked(name, [seen, touched])
        olds.append(old)
        news.append(new)
    old, new = stacked(name, olds), stacked(name, news)
    if history.keys_only and len(new):
        new = comparable(name, (having(rows, new, key) for rows in history.current(name, only_new=True)))
    old, new = differences(name, old, new)
    return _Net(lacking(new, old, key), lacking(old, new, key), having(new, old, key), having(old, new, key))
