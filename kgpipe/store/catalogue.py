"""A graph's copy of its catalogue: a row for each key of each entry, in files by the key's hash."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from kgpipe.link.catalogue.entries import ENTRY_SCHEMA, CatalogueEntry
from kgpipe.link.catalogue.lookup import Filed, file_entry
from kgpipe.schema import Schema
from kgpipe.store.damage import checksum
from kgpipe.store.parquet import parquet_bytes, read_parquet, rows_of
from kgpipe.store.storage import Storage
from kgpipe.store.tables import table_of
from kgpipe.text.digests import hash_number

_SCHEMA = pa.schema(
    [
        ("key", pa.string()),
        ("match", pa.string()),
        ("kind", pa.string()),
        ("is_first", pa.bool_()),
        *ENTRY_SCHEMA,
    ]
)
_MOST_FILES = 1024
_ROWS_A_FILE = 100_000


class StoredCatalogue(NamedTuple):
    source: str  # the checksum of the file that was given
    fingerprint: str  # of what else shaped it
    entries: int
    files: dict[str, str]  # with their checksums

    def number_of(self, key: str) -> int:
        return hash_number(key) % len(self.files)

    def read(self, storage: Storage, number: int) -> pa.Table:
        return read_parquet(storage, sorted(self.files)[number])

    def all_entries(self, storage: Storage) -> Iterator[CatalogueEntry]:
        for number in range(len(self.files)):
            table = self.read(storage, number)
            yield from (filed.entry for filed in filed_rows(table.filter(table["is_first"])))


def filed_rows(table: pa.Table) -> Iterator[Filed]:
    for key, match, kind, _, entry_id, name, aliases, *rest in rows_of(table):
        yield Filed(key, match, kind, CatalogueEntry(entry_id, name, tuple(aliases), *rest))


def store_catalogue(
    entries: Iterable[CatalogueEntry], schema: Schema, storage: Storage, run_name: str
) -> tuple[int, dict[str, str]]:
    """Gives the number of entries, and the files. It sorts on disk, so that any size takes little memory."""
    rows = (
        (*filed[:3], not position, *entry)
        for entry in entries
        for position, filed in enumerate(file_entry(entry, schema))
    )
    with tempfile.TemporaryDirectory(prefix="kgpipe-catalogue-") as scratch:
        total, count, files = _spill(rows, Path(scratch)), 0, {}
        parts = min(1 << (total // _ROWS_A_FILE).bit_length(), _MOST_FILES)
        for part in range(parts):
            spills = (Path(scratch, str(number)) for number in range(part, _MOST_FILES, parts))
            distinct = {(row[0], row[4]): row for spill in spills for row in _read_spill(spill)}
            count += sum(row[3] for row in distinct.values())
            data = parquet_bytes(table_of(_SCHEMA, map(distinct.__getitem__, sorted(distinct))))
            storage.write(path := f"catalogues/{run_name}/part-{part:05d}.parquet", data)
            files[path] = checksum(data)
    return count, files


def _spill(rows: Iterator[tuple], folder: Path) -> int:
    total = 0
    while batch := list(islice(rows, _ROWS_A_FILE)):
        total += len(batch)
        by_number = defaultdict(list)
        for row in batch:
            by_number[hash_number(row[0]) % _MOST_FILES].append(row)
        for number, own in by_number.items():
            with (folder / str(number)).open("ab") as file:
                pickle.dump(own, file)
    return total


def _read_spill(path: Path) -> Iterator[tuple]:
    if path.exists():
        with path.open("rb") as file:
            while file.peek(1):
                yield from pickle.load(file)
