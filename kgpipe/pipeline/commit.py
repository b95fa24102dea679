"""The last step: makes the snapshot current, clears what is no longer needed, and reports."""

import json
import logging
from pathlib import PurePath
from typing import Any

from kgpipe import __version__
from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MANIFEST, REPORT
from kgpipe.pipeline.changes import kept_changes
from kgpipe.pipeline.decision import check_rejects
from kgpipe.pipeline.report import run_report, timestamp
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Tally, Task
from kgpipe.read.records.ids import id_key
from kgpipe.store import folder
from kgpipe.store.damage import checksum
from kgpipe.store.erasure import erase_from_older
from kgpipe.store.manifest import (
    FORMAT_VERSION,
    Manifest,
    dump_manifest,
    parse_whole_manifest,
    snapshot_folder,
    snapshot_manifest,
)
from kgpipe.store.parquet import parquet_bytes
from kgpipe.store.query_cache import forget_graph
from kgpipe.store.rdf.labels import label_shard
from kgpipe.store.rdf.triples import snapshot_table
from kgpipe.store.storage import LocalStorage, read_if_present
from kgpipe.store.tables import TABLE_NAMES, table_schema
from kgpipe.text.printing import printable


def commit_snapshot(task: Task, _: int) -> None:
    run, storage, tally = task.run, task.storage, task.tally
    check_rejects(run, tally)
    _check_erasures(run, tally)
    has_removed = run.request.delete or run.request.erase or tally.counts["documents_pruned"]
    has_caches_to_clear = isinstance(storage, LocalStorage) and has_removed
    if has_caches_to_clear:  # first too, since the run after a killed one removes nothing
        forget_graph(storage.root)
    with folder.committing(storage):
        manifest = _replace_manifest(task)
        if isinstance(storage, LocalStorage):
            folder.show_current(storage, manifest)
        folder.remove_unused(storage, manifest, run.name, run.request.has_lock)
        erase_from_older(storage, manifest, run.is_deleted, run.carried)
    if has_caches_to_clear:
        for cache in forget_graph(storage.root):
            logging.getLogger("kgpipe").warning(f"The query cache {cache} could not be removed. Delete it.")
    storage.write(REPORT, json.dumps(run_report(run, tally, manifest), indent=1).encode() + b"\n")


def _check_erasures(run: Run, tally: Tally) -> None:
    """A misspelled name must not pass for an erasure."""
    for erasure in () if run.request.inputs else run.erasures:
        if not tally.groups["erased"][erasure.person]:
            raise KgpipeError(
                printable(f"No document has the name {run.request.erase[erasure.position]!r}, ")
                + "so nothing was erased. Check its spelling; to keep it out all the same, add --input."
            )


def _replace_manifest(task: Task) -> Manifest:
    run, storage = task.run, task.storage
    before = read_if_present(storage, MANIFEST)
    found = parse_whole_manifest(before, storage.root) if before else {}
    if found and found["snapshot"]["name"] == run.name:  # an earlier attempt at this step got so far
        return found
    older: list[str] = []
    if run.previous is not None and not run.erasures:  # the older snapshots hold the names
        older = [run.previous["snapshot"]["name"]] * bool(run.partitions) + run.previous["previous"]
    is_overtaken = (before and checksum(before)) != run.previous_checksum
    if is_overtaken and (run.partitions or found.get("snapshot") != (run.previous or {}).get("snapshot")):
        raise folder.overtaken(storage)
    manifest: Manifest = (_new_snapshot(task, found) if run.partitions else found) | {
        "previous": older[: run.options["keep_snapshots"] - 1],
        "model": run.model,
        "deleted": _deleted_ids(run, task.tally),
        "deleted_in_any_file": sorted(run.deleted_in_any_file),
        "recognitions": dict(sorted([*run.recognitions.items(), *task.tally.groups["recognitions"]])),
        "inputs": run.locations.entries,
        "options": run.options | {"linking": run.linking.to_dict()},
    }
    if run.erasures:
        manifest["erased"] = run.erased.to_dict()
    elif "erased" in found:
        manifest["erased"] = found["erased"]
    if (states := task.tally.files["files"]) and not run.partitions and not is_overtaken:
        manifest |= _with_file_states(found, states)
    manifest["changes"] = kept_changes(task, found, manifest)
    if (data := dump_manifest(manifest)) != before:
        if is_overtaken:
            raise folder.overtaken(storage)
        if run.partitions:
            storage.write(snapshot_manifest(run.name), data)
        folder.commit(storage, before, data)
    # A lost manifest is restored from its copy, which must not undo a deletion that needed no new snapshot.
    copy = snapshot_manifest(manifest["snapshot"]["name"])
    if not run.partitions and read_if_present(storage, copy) != data:
        storage.write(copy, data)
    return manifest


def _with_file_states(manifest: Manifest, states: dict[str, str]) -> Manifest:
    replaced = manifest["state"]["files"]
    checksums = {path: value for path, value in manifest["checksums"].items() if path not in replaced}
    return {
        "state": manifest["state"] | {"files": sorted(states)},
        "checksums": dict(sorted((checksums | states).items())),
    }


def _new_snapshot(task: Task, previous: Manifest) -> dict[str, Any]:
    run, tally = task.run, task.tally
    segments = [segment for _, segment in sorted(tally.segments.items())]
    tables = {name: sorted(tally.files[name]) for name in TABLE_NAMES}
    tables["documents"] = [segment.file("documents") for segment in segments]
    for name, paths in tables.items():
        if not paths:
            paths.append(f"{snapshot_folder(run.name)}/{name}/part-00000.parquet")
            task.write(name, paths[0], parquet_bytes(table_schema(name).empty_table()))
    named = task.triples("snapshot", snapshot_table([run.number]))["graph"]
    task.write("rdf/graph", f"{snapshot_folder(run.name)}/rdf/graph-snapshot-00000.nt.gz", named)
    if labels := label_shard(run.schema):
        task.write("rdf/graph", f"{snapshot_folder(run.name)}/rdf/graph-relations-00000.nt.gz", labels)
    rdf = {kind: sorted(tally.files[f"rdf/{kind}"]) for kind in ("graph", "provenance")}
    rdf["provenance"] += [segment.rdf_file for segment in segments]
    checksums = {path: value for files in tally.files.values() for path, value in files.items()}
    shared = (path for segment in segments for path in segment.files if path not in checksums)
    checksums |= {path: previous["checksums"][path] for path in shared}
    checksums |= run.catalogue.files if run.catalogue else {}
    return {
        "format_version": FORMAT_VERSION,
        "kgpipe_version": __version__,
        # The start, not the present, so that a retry writes the same manifest.
        "snapshot": {"number": run.number, "name": run.name, "created": timestamp(run.started)},
        "previous": [],
        "rows": {name: tally.groups["rows"][name] for name in TABLE_NAMES},
        "characters": tally.counts["characters"],
        "tables": tables,
        "rdf": rdf["graph"] + rdf["provenance"],
        "rdf_parts": rdf,
        "state": {
            "extractions": [segment.file("extractions") for segment in segments],
            "files": sorted(tally.files["files"]),
        },
        "segments": [segment._asdict() for segment in segments],
        "catalogue": run.catalogue and run.catalogue._asdict(),
        "checksums": dict(sorted(checksums.items())),
        "partitions": run.partitions,
        "fingerprint": run.fingerprint,
        "rdf_fingerprint": run.rdf_fingerprint(run.schema.relations),
        "schema": run.schema.to_dict(),
    }


def _deleted_ids(run: Run, tally: Tally) -> list[str]:
    """Of an id's spellings, those that named a document; if none did, those that may come to."""
    deleted = set(run.previous["deleted"] if run.previous else ())
    for doc_id in run.request.delete:
        spellings = run.spellings(doc_id)
        found = {spelling for spelling in spellings if tally.groups["deleted_ids"][id_key(spelling)]}
        may_be_a_file = PurePath(doc_id).suffix or len(PurePath(doc_id).parts) > 1
        deleted |= found or (set() if spellings & deleted else spellings if may_be_a_file else {doc_id})
    return sorted(doc_id for doc_id in deleted if id_key(doc_id) in run.deleted)
