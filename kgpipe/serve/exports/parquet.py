"""A selection as a graph of its own: tables, RDF and a manifest with nothing of the build's history."""

import contextlib
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from kgpipe import __version__
from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MANIFEST
from kgpipe.serve.exports.destination import replacing
from kgpipe.serve.exports.selection import Selection
from kgpipe.store.manifest import FORMAT_VERSION, dump_manifest, parse_manifest
from kgpipe.store.parquet import parquet_bytes
from kgpipe.store.query_cache import forget_graph
from kgpipe.store.rdf.labels import label_shard
from kgpipe.store.rdf.triples import GRAPH, PROVENANCE, rdf_shards, snapshot_table
from kgpipe.store.tables import TABLE_NAMES, conform, table_schema

_ROWS = {
    "facts": "FROM kept_facts",
    "evidence": "FROM evidence SEMI JOIN kept_facts USING (fact_id)",
    "catalogue_matches": "FROM catalogue_matches LIMIT 0",  # it may be a list of customers
}
_FILE_BYTES = 32 << 20  # unpacked
_UNFINISHED = ".kgpipe-export-"


def write_graph(selection: Selection, folder: Path, mode: int) -> None:
    """Replaces an earlier export whole, since that may have held what this one leaves out."""
    try:
        _check_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for leftover in folder.glob(f"{_UNFINISHED}*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as scratch:
            manifest = _write_files(selection, Path(scratch), mode)
            if (folder / "current").exists():
                (folder / "current").rename(Path(scratch, "former"))
            with replacing(folder / MANIFEST, mode) as file:
                file.write(manifest)
            Path(scratch, "current").rename(folder / "current")
    except OSError as error:
        raise KgpipeError(
            f"Cannot write {folder}: {error.strerror or error}. Give --to another path."
        ) from error
    forget_graph(folder)


def _check_folder(folder: Path) -> None:
    if not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir()):
        return
    with contextlib.suppress(FileNotFoundError, KgpipeError):
        if "export" in parse_manifest((folder / MANIFEST).read_bytes(), str(folder)):
            return
    raise KgpipeError(f"{folder} is neither empty nor an earlier export. Give --to a new folder.")


def _write_files(selection: Selection, folder: Path, mode: int) -> bytes:
    """Returns the manifest."""
    snapshot, stored = selection.snapshot, selection.snapshot.manifest
    files, rows = defaultdict(list), dict.fromkeys(TABLE_NAMES, 0)

    def write(kind: str, path: str, data: bytes) -> None:
        files[kind].append(f"current/{path}")
        with replacing(folder / "current" / path, mode, compress=False) as file:
            file.write(data)

    def write_triples(name: str, number: int, table: pa.Table) -> None:
        for part, data in rdf_shards(name, table, snapshot.schema, snapshot.base_iri).items():
            write(part, f"rdf/{part}-{name}-{number:05d}.nt.gz", data)

    for name in TABLE_NAMES:
        for number, table in enumerate(_parts(selection, name)):
            rows[name] += len(table)
            write(name, f"{name}/part-{number:05d}.parquet", parquet_bytes(table))
            write_triples(name, number, table)
    if labels := label_shard(snapshot.schema):
        write(GRAPH, "rdf/graph-relations-00000.nt.gz", labels)
    write_triples("snapshot", 0, snapshot_table([stored["snapshot"]["number"]]))
    options = stored["options"]
    return dump_manifest(
        {
            "format_version": FORMAT_VERSION,
            "kgpipe_version": __version__,
            "export": {"no_text": selection.no_text},
            "snapshot": stored["snapshot"],
            "rows": rows,
            "tables": {name: files[name] for name in TABLE_NAMES},
            "rdf": files[GRAPH] + files[PROVENANCE],
            "rdf_parts": {part: files[part] for part in (GRAPH, PROVENANCE)},
            "schema": stored["schema"],
            "options": {
                "base_iri": options["base_iri"],
                "model": options["model"].rpartition("/")[2],  # a folder's path is the owner's business
                "min_confidence": max(options["min_confidence"], selection.min_confidence),
            },
        }
    )


def _parts(selection: Selection, name: str) -> Iterator[pa.Table]:
    """One at least, even of an empty table."""
    part = table_schema(name).empty_table()
    for batch in selection.batches(_ROWS.get(name, f"FROM {name}")):
        if part.nbytes > _FILE_BYTES:
            yield part
            part = table_schema(name).empty_table()
        part = pa.concat_tables([part, conform(name, batch)])
    yield part
