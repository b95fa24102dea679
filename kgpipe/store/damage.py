"""Finds the files of a snapshot that are missing or corrupt, and what can be saved from the others."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.store.manifest import Manifest, snapshot_manifest
from kgpipe.store.storage import Storage, read, read_if_present

_REDIRECT = re.compile(rb"(e[0-9a-f]{20})> <[^>]*> <[^>]*(e[0-9a-f]{20})>")


def snapshot_files(manifest: Manifest, to_update: bool = True) -> list[str]:
    """Without `to_update`, only those that reading or comparing it takes."""
    files = [
        snapshot_manifest(manifest["snapshot"]["name"]),
        *manifest["rdf"],
        *manifest["state"]["extractions"],
    ]
    files += (path for paths in manifest["tables"].values() for path in paths)
    return sorted({*files, *(manifest.get("checksums", ()) if to_update else ())})


def checksum(data: bytes) -> str:
    return f"{len(data)}:{zlib.crc32(data):08x}"


def is_damaged(storage: Storage, path: str, expected: str | None = None) -> bool:
    """With no checksum, it decodes the file. A store that cannot be reached raises OSError."""
    if not (data := read_if_present(storage, path)):
        return True
    if expected:
        return checksum(data) != expected
    try:
        if path.endswith(".parquet"):
            pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True).read(use_threads=False)
        elif path.endswith(".gz"):
            gzip.decompress(data)
        else:
            json.loads(data)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, EOFError, ValueError, zlib.error):
        return True
    return False


def redirects_as_rdf(table_file: str) -> str:
    """The RDF that repeats a file of `redirects`."""
    folder, _, part = table_file.rsplit("/", 2)
    return f"{folder}/rdf/graph-redirects-{part.removeprefix('part-').removesuffix('.parquet')}.nt.gz"


def read_rdf_redirects(storage: Storage, path: str) -> Iterator[tuple[str, str]]:
    for old_id, new_id in _REDIRECT.findall(gzip.decompress(read(storage, path))):
        yield old_id.decode(), new_id.decode()
