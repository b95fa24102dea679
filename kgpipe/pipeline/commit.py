"""The last step: makes the snapshot current, clears what is no longer needed, and reports."""

import json
import logging
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import apache_beam as beam

from kgpipe import __version__
from kgpipe.pipeline.decision import check_rejects
from kgpipe.pipeline.report import run_report, timestamp
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.steps import Stage, Step, Task
from kgpipe.pipeline.tally import Tally, add_up
from kgpipe.read.records.ids import id_key
from kgpipe.store import folder
from kgpipe.store.current import show_current
from kgpipe.store.erasure import erase_from_older
from kgpipe.store.manifest import (
    FORMAT_VERSION,
    REPORT,
    Manifest,
    dump_manifest,
    snapshot_folder,
    snapshot_manifest,
)
from kgpipe.store.parquet import write_parquet
from kgpipe.store.query_cache import forget_graph
from kgpipe.store.storage import LocalStorage
from kgpipe.store.tables import TABLE_NAMES, table_schema


class Commit(Stage):
    """Takes the tallies of all stages, and so waits for all their files."""

    def expand(self, tallies: Iterable[beam.PCollection]) -> beam.PCollection:
        total = tuple(tallies) | beam.Flatten() | beam.CombineGlobally(add_up).without_defaults()
        return (total | Step(_commit_snapshot, self._run, stage="commit"))["main"]


def _commit_snapshot(task: Task, tally: Tally) -> None:
    run, storage = task.run, task.storage
    check_rejects(run, tally)
    older: list[str] = []
    if run.previous is not None:
        older = [run.previous["snapshot"]["name"]] * bool(run.parts) + run.previous["previous"]
    manifest: Manifest = (_new_snapshot(task, tally) if run.parts else run.previous or {}) | {
        "previous": older[: run.options["keep_snapshots"] - 1],
        "model": run.model,
        "deleted": _deleted_ids(run, tally),
        "deleted_in_any_file": sorted(run.deleted_in_any_file),
        "recognitions": dict(sorted([*run.recognitions.items(), *_recognitions(tally)])),
        "inputs": run.locations.entries,
        "options": run.options,
    }
    data = dump_manifest(manifest)
    if run.parts:
        storage.write(snapshot_manifest(run.name), data)
    if data != run.previous_bytes:
        folder.commit(storage, run.previous_bytes, data)

    if isinstance(storage, LocalStorage):
        show_current(storage, manifest)
    folder.remove_unused(storage, manifest, run.name)
    erase_from_older(storage, manifest, run.is_deleted, run.carried)
    if isinstance(storage, LocalStorage) and (run.request.delete or tally.counts["documents_pruned"]):
        for cache in forget_graph(storage.root):
            logging.getLogger("kgpipe").warning(f"The query cache {cache} could not be removed. Delete it.")
    storage.write(REPORT, json.dumps(run_report(run, tally, manifest), indent=1).encode() + b"\n")


def _new_snapshot(task: Task, tally: Tally) -> dict[str, Any]:
    run = task.run
    tables = {name: sorted(tally.files[name]) for name in TABLE_NAMES}
    for name, paths in tables.items():
        if not paths:
            paths.append(f"{snapshot_folder(run.name)}/{name}/part-00000.parquet")
            write_parquet(task.storage, paths[0], table_schema(name).empty_table())
    rdf = {kind: sorted(tally.files[f"rdf/{kind}"]) for kind in ("graph", "provenance")}
    return {
        "format_version": FORMAT_VERSION,
        "kgpipe_version": __version__,
        # The start, not the present, so that a retry writes the same manifest.
        "snapshot": {"number": run.number, "name": run.name, "created": timestamp(run.started)},
        "previous": [],
        "rows": {name: tally.groups["rows"][name] for name in TABLE_NAMES},
        "tables": tables,
        "rdf": rdf["graph"] + rdf["provenance"],
        "rdf_parts": rdf,
        "state": {"extractions": sorted(tally.files["extractions"])},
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


def _recognitions(tally: Tally) -> list[tuple[str, str]]:
    return [entry.partition(" ")[::2] for entry in tally.groups["recognitions"]]
