"""Opening an output folder, committing a snapshot to it, and clearing what no snapshot needs."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import filelock

from kgpipe.errors import KgpipeError
from kgpipe.store.failures import OutputBusy, StorageFailure
from kgpipe.store.manifest import MANIFEST, REPORT, Manifest, parse_whole_manifest, snapshot_number
from kgpipe.store.storage import LocalStorage, Storage, read_if_present

MARKER = ".kgpipe"
LOCK = ".kgpipe.lock"
# A folder that holds only these counts as empty. The last is an object store's placeholder for a folder.
_HARMLESS = {".DS_Store", ".gitignore", ".gitkeep", ".keep", "Thumbs.db", ""}


def read_manifest(storage: Storage) -> bytes | None:
    """The manifest, or None if a first build may start here. Refuses any other folder, writing nothing."""
    data = read_if_present(storage, MANIFEST)
    if data is not None:
        parse_whole_manifest(data, storage.root)
        return data
    # Listed before the marker is read, since a first run that starts meanwhile writes the marker first.
    foreign = next((path for path in storage.walk() if path not in _HARMLESS), None)
    if foreign is not None and read_if_present(storage, MARKER) is None:
        raise KgpipeError(
            f"The output folder {storage.root} is not empty (it holds {foreign}) and is not a kgpipe graph. "
            "Name a new or empty folder."
        )
    # A killed first run leaves snapshot 1 too, but no report.
    newest = max(_numbered_folders(storage, "snapshots").values(), default=0)
    if newest > 1 or (newest and read_if_present(storage, REPORT) and not read_if_present(storage, MANIFEST)):
        raise KgpipeError(
            f"The graph in {storage.root} has lost its {MANIFEST}. Copy the newest "
            f"snapshots/*/snapshot.json to {MANIFEST}, or name a new folder."
        )
    return None


def mark(storage: Storage) -> None:
    """Claims the folder, so that what a killed first run leaves is not taken for someone else's files."""
    if read_if_present(storage, MARKER) is not None:
        return
    if isinstance(storage, LocalStorage):
        # An ordinary write passes through a second file, which a kill could leave as the only one.
        Path(storage.root).mkdir(parents=True, exist_ok=True)
        Path(storage.root, MARKER).touch()
    else:
        storage.write(MARKER, b"kgpipe\n")


@contextlib.contextmanager
def locked(storage: LocalStorage) -> Iterator[None]:
    """Holds a local folder for one run. The system frees the lock when the process ends, in any way."""
    lock = filelock.FileLock(os.path.join(storage.root, LOCK), blocking=False)
    try:
        if os.path.lexists(storage.root) and not os.path.isdir(storage.root):
            raise KgpipeError(f"The output {storage.root} is not a folder. Name a new or empty folder.")
        read_manifest(storage)
        mark(storage)
        lock.acquire()
        Path(storage.root, "work").mkdir(exist_ok=True)
    except filelock.Timeout:
        raise OutputBusy(
            f"Another run is already updating {storage.root} and holds its lock. Try again when it has ended."
        ) from None
    except OSError as error:
        lock.release()
        raise (KgpipeError if isinstance(error, NotADirectoryError) else StorageFailure)(
            f"Cannot write to the output folder {storage.root}: {error.strerror or error}. "
            "Name a folder that you may write to."
        ) from error
    try:
        yield
    finally:
        lock.release()


def commit(storage: Storage, previous: bytes | None, manifest: bytes) -> None:
    """Replaces the manifest that the run started from. Doing so twice, as a retry may, is harmless."""
    if not storage.swap(MANIFEST, previous, manifest) and read_if_present(storage, MANIFEST) != manifest:
        raise overtaken(storage)


def overtaken(storage: Storage) -> OutputBusy:
    return OutputBusy(
        f"Another run updated {storage.root} while this one was working, so this one committed nothing. "
        "Run it again."
    )


def remove_unused(storage: Storage, manifest: Manifest, own_name: str) -> None:
    """Removes snapshots that the manifest does not keep, and what finished or dead runs left."""
    kept = {manifest["snapshot"]["name"], *manifest["previous"]}
    # With no lock, a folder numbered past the current snapshot may be a live run's. The others cannot commit.
    has_lock = isinstance(storage, LocalStorage)
    for parent in ("snapshots", "work"):
        for name, number in _numbered_folders(storage, parent).items():
            is_dead = has_lock or name == own_name or number <= manifest["snapshot"]["number"]
            if is_dead and (parent == "work" or name not in kept):
                storage.remove(f"{parent}/{name}")
    if has_lock:
        storage.remove("work")
        for partial in Path(storage.root).glob(".*.partial"):
            partial.unlink()


def remove_unfinished(storage: LocalStorage) -> None:
    """Frees the space that failed runs took, but for their extractions. Needs the lock."""
    data = read_if_present(storage, MANIFEST)
    current = parse_whole_manifest(data, storage.root)["snapshot"]["number"] if data else 0
    for name, number in _numbered_folders(storage, "snapshots").items():
        if number > current:
            storage.remove(f"snapshots/{name}")
    for name in _numbered_folders(storage, "work"):
        storage.remove(f"work/{name}/spill")


def _numbered_folders(storage: Storage, parent: str) -> dict[str, int]:
    if isinstance(storage, LocalStorage):
        names = {path.name for path in Path(storage.root, parent).glob("*")}  # the empty ones too
    else:
        names = {path.split("/")[1] for path in storage.walk(parent)}
    return {name: number for name in names if (number := snapshot_number(name)) is not None}
