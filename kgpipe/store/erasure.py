"""Takes deleted documents, and fields that are no longer carried, out of the older snapshots that are kept.

What `diff` compares stays: documents' ids and hashes, entities, facts and triples.
"""

from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.store.damage import checksum, is_damaged
from kgpipe.store.manifest import Manifest, dump_manifest, parse_whole_manifest, snapshot_manifest
from kgpipe.store.parquet import parquet_bytes, read_parquet
from kgpipe.store.storage import Storage, read
from kgpipe.store.tables import make_table

Fields = Iterable[tuple[str, str]]
_REWRITTEN = ("documents", "mentions", "merges")
_BLANK: dict[str, object] = {"text": "", "title": None, "url": None, "fields": []}


def erase_from_older(
    storage: Storage,
    current: Manifest,
    is_deleted: Callable[[str, str], bool],
    carried: Callable[[Fields], Sequence[tuple[str, str]]],
) -> None:
    """`is_deleted` takes an id and a source. A snapshot's own manifest says last that it is done."""
    for name in current["previous"]:
        path = snapshot_manifest(name)
        if is_damaged(storage, path):
            continue
        older = parse_whole_manifest(read(storage, path), storage.root)
        fields = [
            field for field in older["options"]["carry_fields"] if field in current["options"]["carry_fields"]
        ]
        done = older | {
            "deleted": sorted({*older["deleted"], *current["deleted"]}),
            "options": older["options"] | {"carry_fields": fields},
        }
        if done != older:
            in_use = {file for files in current["tables"].values() for file in files}
            _erase(storage, older, in_use, is_deleted, carried)
            storage.write(path, dump_manifest(done | _measured_again(storage, older, in_use)))


def _measured_again(storage: Storage, manifest: Manifest, in_use: set[str]) -> Manifest:
    """The rows and checksums of the tables that an erasure rewrites."""
    rows, checksums = dict(manifest["rows"]), dict(manifest.get("checksums", {}))
    for table in _REWRITTEN:
        listed = manifest["tables"][table]
        paths = [path for path in listed if path in in_use or not is_damaged(storage, path)]
        rows[table] = sum(len(read_parquet(storage, path, ["doc_id"])) for path in paths)
        checksums |= {path: checksum(read(storage, path)) for path in paths if path not in in_use}
    return {"rows": rows} | ({"checksums": checksums} if "checksums" in manifest else {})


def _erase(
    storage: Storage,
    manifest: Manifest,
    in_use: set[str],
    is_deleted: Callable[[str, str], bool],
    carried: Callable[[Fields], Sequence[tuple[str, str]]],
) -> None:
    def whole_files(table: str) -> Iterable[str]:
        for path in sorted(set(manifest["tables"][table]) - in_use):
            if is_damaged(storage, path):
                storage.write(path, b"")  # its remains may hold anything
            else:
                yield path

    erased = []
    for path in whole_files("documents"):
        rows = read_parquet(storage, path).to_pylist()
        gone = [is_deleted(row["doc_id"], row["source"]) for row in rows]
        erased += [row["doc_id"] for row, is_gone in zip(rows, gone, strict=True) if is_gone]
        kept = [
            row | (_BLANK if is_gone else {"fields": list(carried(row["fields"]))})
            for row, is_gone in zip(rows, gone, strict=True)
        ]
        if kept != rows:
            storage.write(path, parquet_bytes(make_table("documents", kept)))
    ids = pa.array(erased, pa.string())
    for table, columns in (
        (("mentions", ["doc_id"]), ("merges", ["doc_id", "other_doc_id"])) if erased else ()
    ):
        for path in whole_files(table):
            before = after = read_parquet(storage, path)
            for column in columns:
                after = after.filter(pc.invert(pc.is_in(after[column], ids)))
            if len(after) < len(before):
                storage.write(path, parquet_bytes(after))
