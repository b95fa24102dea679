"""Compares two snapshots' RDF files in bounded memory, for when the same rows gave other triples."""

import gzip
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from kgpipe.errors import StorageFailure
from kgpipe.store.storage import Storage, read

# A shard has some megabytes of triples, so a bucket has about as much as these many.
_FILES_A_BUCKET = 8
_BATCH = 5_000


def changed_triples(
    storage: Storage, old_files: Sequence[str], new_files: Sequence[str]
) -> Iterator[tuple[bool, list[bytes]]]:
    """Batches of N-Triples lines, each with whether they were added. All deletions come first.

    A triple is always written the same way, so this is a difference of lines, one hash bucket at a time.
    """
    buckets = max(len(old_files), len(new_files)) // _FILES_A_BUCKET + 1
    with tempfile.TemporaryDirectory(prefix="kgpipe-diff-") as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        _spread(storage, old_files, old, buckets)
        _spread(storage, new_files, new, buckets)
        for added, having, lacking in ((False, old, new), (True, new, old)):
            for bucket in range(buckets):
                lines = sorted(_lines(having / str(bucket)) - _lines(lacking / str(bucket)))
                yield from ((added, lines[start : start + _BATCH]) for start in range(0, len(lines), _BATCH))


def stored_triples(storage: Storage, path: str) -> list[bytes]:
    try:
        return gzip.decompress(read(storage, path)).splitlines(keepends=True)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise StorageFailure(
            f"{storage.root}/{path} is damaged ({error}). Restore it from a backup."
        ) from error


def _spread(storage: Storage, files: Sequence[str], folder: Path, buckets: int) -> None:
    folder.mkdir()
    for path in files:
        by_bucket = defaultdict(list)
        for line in stored_triples(storage, path):
            by_bucket[zlib.crc32(line) % buckets].append(line)
        for bucket, lines in by_bucket.items():
            with gzip.open(folder / str(bucket), "ab", compresslevel=1) as file:
                file.write(b"".join(lines))


def _lines(path: Path) -> set[bytes]:
    return set(gzip.decompress(path.read_bytes()).splitlines(keepends=True)) if path.exists() else set()
