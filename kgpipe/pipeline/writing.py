"""Writes one partition of a snapshot's table, and its triples, but for the parts that exist already."""

import contextlib
import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.pipeline.task import Task
from kgpipe.store.damage import checksum
from kgpipe.store.differences import row_texts
from kgpipe.store.manifest import snapshot_folder
from kgpipe.store.parquet import parquet_bytes
from kgpipe.store.parts import PART_ROWS, content_and_partition, divide, part_file
from kgpipe.store.rdf.ntriples import gunzipped, gzipped
from kgpipe.store.rdf.triples import ntriples_by_file
from kgpipe.store.storage import read


class _Format(NamedTuple):
    extension: str
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    as_strings: Callable[[Any], pa.Array]  # one for each row


_PARQUET = _Format(
    "parquet",
    parquet_bytes,
    lambda data: pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False),
    lambda table: row_texts(table, table.column_names),
)
_NTRIPLES = _Format("nt.gz", gzipped, gunzipped, lambda lines: lines)


def write_table(
    task: Task, name: str, partition: int, table: pa.Table, earlier: Iterable[str] = ()
) -> tuple[str, ...]:
    """Returns the files that hold its rows. `earlier` are the last snapshot's parts that may hold some."""
    if not len(table):
        return ()
    run, folder = task.run, snapshot_folder(task.run.name)
    task.count(name, len(table), "rows")
    for content, lines in ntriples_by_file(name, table, run.schema, run.options["base_iri"]).items():
        kind = f"rdf/{content.partition('-')[0]}"
        if content in PART_ROWS:
            _write_parts(task, kind, content, partition, lines, earlier, _NTRIPLES)
        else:
            task.write(kind, f"{folder}/rdf/{content}-{partition:05d}.nt.gz", gzipped(lines))
    if name in PART_ROWS:
        return _write_parts(task, name, name, partition, table, earlier, _PARQUET)
    task.write(name, path := f"{folder}/{name}/part-{partition:05d}.parquet", parquet_bytes(table))
    return (path,)


def _write_parts(
    task: Task, kind: str, content: str, partition: int, rows: Any, earlier: Iterable[str], format: _Format
) -> tuple[str, ...]:
    old, checksums = {}, {}
    for path in earlier:
        if content_and_partition(path)[0] == content and path not in task.run.damaged:
            data = read(task.storage, path)
            # A bucket's files are checked by size alone. One that cannot be decoded is written again.
            with contextlib.suppress(pa.ArrowException, OSError, EOFError, zlib.error):
                old[path], checksums[path] = format.as_strings(format.decode(data)), checksum(data)
    paths, new = divide(format.as_strings(rows) if old else pa.nulls(len(rows)), old, PART_ROWS[content])
    task.tally.files[kind] |= {path: checksums[path] for path in paths}
    for number, positions in enumerate(new):
        paths.append(part_file(task.run.name, content, partition, number, format.extension))
        task.write(kind, paths[-1], format.encode(rows.take(positions)))
    return tuple(paths)
