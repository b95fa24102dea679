"""The runs between an earlier snapshot and the current one, and the rows that each changed."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.errors import KgpipeError
from kgpipe.store.changes import Change, Entry, read_change
from kgpipe.store.differences import buckets_of, comparable, differences, stacked, with_defaults
from kgpipe.store.manifest import Manifest, parse_whole_manifest, snapshot_manifest, snapshot_number
from kgpipe.store.parquet import read_parquet
from kgpipe.store.storage import Storage, read

_ROWS_A_PASS = 100_000


@dataclass(frozen=True)
class History:
    storage: Storage
    manifest: Manifest
    start: dict[str, Any] | None  # a snapshot's number, name and time; None is the empty graph
    entries: Sequence[Entry]
    # The manifest at `start`, if no kept changes lead from there and two snapshots must be compared.
    compared: Manifest | None = None

    @classmethod
    def since(cls, storage: Storage, manifest: Manifest, since: str | None) -> "History":
        """`since` is a snapshot's number or name, or a date. By default it is the snapshot before."""
        now, entries = manifest["snapshot"], manifest.get("changes", [])
        names = {now["name"], *manifest["previous"], *(entry["from"]["name"] for entry in entries)}
        numbers = {snapshot_number(name) or 0: name for name in names}
        number = now["number"] - 1 if since is None else _number_of(storage, manifest, numbers, since.strip())
        if number == 0:
            return cls(storage, manifest, None, entries)
        if number not in numbers:
            raise _not_kept(f"Snapshot {number} is not among those kept", storage, numbers)
        later = [entry for entry in entries if entry["from"]["number"] >= number]
        if len(later) == now["number"] - number:
            return cls(storage, manifest, later[0]["from"] if later else now, later)
        older = _kept_manifest(storage, numbers[number])
        return cls(storage, manifest, older["snapshot"], [], older)

    @property
    def keys_only(self) -> bool:
        """Whether an erasure has left only the keys of the rows that changed."""
        return any(entry["keys_only"] for entry in self.entries)

    def start_manifest(self) -> Manifest | None:
        is_kept = self.start is not None and self.start["name"] in self.manifest["previous"]
        return _kept_manifest(self.storage, self.start["name"]) if self.start and is_kept else None

    def passes(self, name: str) -> Iterator[list[Change]]:
        """Each run's change to a table, oldest first, for one share of the keys after another."""
        if self.compared:
            yield from self._compared_passes(name, self.compared)
            return
        entries = [entry for entry in self.entries if entry["rows"].get(name)]
        passes = _passes(sum(entry["rows"][name] for entry in entries), _ROWS_A_PASS)
        for number in range(passes if entries else 0):
            changes = []
            for entry in entries:
                period = min(passes, entry["buckets"])  # both are powers of two
                paths = [path for n, path in entry["files"].items() if int(n) % period == number % period]
                removed, added = (
                    _share(name, rows, number, passes) for rows in read_change(self.storage, paths, name)
                )
                changes.append((removed, added))
            yield changes

    def current(self, name: str, only_new: bool = False) -> Iterator[pa.Table]:
        """A table, file by file. `only_new` skips the files that the snapshot at `start` had too."""
        first = self.start["number"] + 1 if only_new and self.start else 0
        for path in self.manifest["tables"].get(name, ()):
            if (snapshot_number(path.split("/")[1]) or first) >= first:
                yield with_defaults(name, read_parquet(self.storage, path))

    def _compared_passes(self, name: str, older: Manifest) -> Iterator[list[Change]]:
        old, new = ({*manifest["tables"].get(name, ())} for manifest in (older, self.manifest))
        passes = _passes(self.manifest["rows"].get(name, 0), 5 * _ROWS_A_PASS)

        def rows(paths: set[str], number: int) -> pa.Table:
            parts = (comparable(name, [read_parquet(self.storage, path)]) for path in sorted(paths))
            return stacked(name, (_share(name, part, number, passes) for part in parts))

        for number in range(passes):
            yield [differences(name, rows(old - new, number), rows(new - old, number))]


def _number_of(storage: Storage, manifest: Manifest, names: dict[int, str], since: str) -> int:
    if since in names.values() or (since.isdecimal() and len(since) < len("YYYYMMDD")):
        return int(since.partition("-")[0])
    moment = None
    with contextlib.suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(since.replace("/", "-").upper()).astimezone()
    if moment is None:
        raise KgpipeError(
            f"--since {since!r} is neither a kept snapshot's number or name, nor a date such as 2026-03-31 "
            "or 2026-03-31T02:30Z."
        )
    times: dict[int, str] = {}
    for entry in manifest.get("changes", ()):
        times.setdefault(entry["from"]["number"], entry["from"]["created"])
        times[entry["to"]["number"]] = entry["committed"]
    for number, name in sorted(names.items(), reverse=True):
        time = times.get(number) or _kept_manifest(storage, name)["snapshot"]["created"]
        if datetime.fromisoformat(time) < moment:
            return number
    if 1 not in names:
        raise _not_kept(f"{since} is before the snapshots whose changes are kept", storage, names)
    return 0


def _not_kept(problem: str, storage: Storage, names: dict[int, str]) -> KgpipeError:
    return KgpipeError(
        f"{problem} in {storage.root} ({min(names)} to {max(names)}). "
        "To replace all that your store holds of this graph, give --since 0."
    )


def _kept_manifest(storage: Storage, name: str) -> Manifest:
    return parse_whole_manifest(read(storage, snapshot_manifest(name)), storage.root)


def _passes(rows: int, rows_a_pass: int) -> int:
    return 1 << (rows // rows_a_pass).bit_length()


def _share(name: str, rows: pa.Table, number: int, passes: int) -> pa.Table:
    return rows if passes == 1 else rows.filter(pc.equal(buckets_of(name, rows, passes), number))
