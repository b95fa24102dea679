"""Opening an output folder, committing a snapshot to it, and clearing what no snapshot needs."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from kgpipe.errors import KgpipeError, OutputBusy, StorageFailure
from kgpipe.graph_layout import MANIFEST, MARKER, REPORT, STORED_FOLDERS
from kgpipe.store.damage import is_damaged, snapshot_files
from kgpipe.store.manifest import (
    Manifest,
    is_remote_run,
    parse_whole_manifest,
    snapshot_manifest,
    snapshot_number,
)
from kgpipe.store.storage import LocalStorage, Storage, read, read_if_present

LOCK = ".kgpipe.lock"
_COMMIT_LOCK = ".kgpipe.commit.lock"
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
    newest = max((number for *_, number in _run_files(storage, "snapshots")), default=0)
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


@contextlib.contextmanager
def committing(storage: Storage) -> Iterator[None]:
    """A disk has no conditional write, and a cluster's job runs without the folder's lock."""
    if not isinstance(storage, LocalStorage):
        yield
        return
    with filelock.FileLock(os.path.join(storage.root, _COMMIT_LOCK), mode=storage.file_mode):
        yield


def remove_unused(storage: Storage, manifest: Manifest, own_name: str, has_lock: bool) -> None:
    """Removes every file that no kept snapshot lists, but for those of runs that may still commit."""
    kept = _listed_files(manifest)
    for path in map(snapshot_manifest, manifest["previous"]):
        if not is_damaged(storage, path):
            kept.update(
                snapshot_files(parse_whole_manifest(read(storage, path), storage.root), to_update=False)
            )

    def is_over(name: str, number: int) -> bool:
        is_dead = has_lock and not is_remote_run(name)
        return is_dead or name.startswith(own_name) or number <= manifest["snapshot"]["number"]

    files = _run_files(storage, *STORED_FOLDERS, "work")
    storage.delete([path for path, name, number in files if path not in kept and is_over(name, number)])
    if has_lock:
        storage.delete([path.name for path in Path(storage.root).glob(".*.partial")])
        folders = [*Path(storage.root).glob("work/*/*"), *Path(storage.root).glob("work/*")]
        # A run that was killed while clearing may have removed a folder's files, and not the folder.
        for run in (run for parent in STORED_FOLDERS for run in Path(storage.root, parent).glob("*/")):
            if (number := snapshot_number(run.name)) is not None and is_over(run.name, number):
                folders += [*run.glob("*/"), run]
        for folder in folders:
            with contextlib.suppress(OSError):
                folder.rmdir()


def remove_unfinished(storage: LocalStorage) -> None:
    """Frees the space that failed local runs took, but for their extractions. Needs the lock."""
    data = read_if_present(storage, MANIFEST)
    manifest = parse_whole_manifest(data, storage.root) if data else None
    # A run may commit reduced changes, or the states of input files, without a new snapshot.
    current, kept = (manifest["snapshot"]["number"], _listed_files(manifest)) if manifest else (0, set())
    files = (file for file in _run_files(storage, *STORED_FOLDERS) if file[0] not in kept)
    storage.delete([path for path, name, number in files if number > current and not is_remote_run(name)])
    shutil.rmtree(Path(storage.root, "work/spill"), ignore_errors=True)


def show_current(storage: LocalStorage, manifest: Manifest) -> None:
    """Fills `current/` with hard links. They take no space, and deleting through them harms nothing."""
    root = Path(storage.root)
    wanted = {
        f"{table}/part-{number:05d}.parquet": root / path
        for table, paths in manifest["tables"].items()
        for number, path in enumerate(paths)
    }
    for source in (root / path for path in manifest["rdf"]):
        name = source.name
        if source.parent.name != "rdf":  # segments, and runs' parts, repeat their files' names
            name = name.replace(".", f"-{source.parent.name}.", 1)
        wanted[f"rdf/{name}"] = source
    for leftover in ("work/current", "work/former"):
        shutil.rmtree(root / leftover, ignore_errors=True)
    if not _shows(storage, wanted):
        for name, source in wanted.items():
            link = root / "work/current" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source, link)
            except OSError:
                shutil.copy(source, link)
        if (root / "current").is_symlink() or (root / "current").is_file():
            (root / "current").unlink()
        elif (root / "current").exists():
            (root / "current").rename(root / "work/former")
        (root / "work/current").rename(root / "current")
        shutil.rmtree(root / "work/former", ignore_errors=True)


def _shows(storage: LocalStorage, wanted: dict[str, Path]) -> bool:
    if set(storage.walk("current")) != {f"current/{name}" for name in wanted}:
        return False
    try:
        return all(source.samefile(Path(storage.root, "current", name)) for name, source in wanted.items())
    except OSError:
        return False


def _listed_files(manifest: Manifest) -> set[str]:
    changes = (path for entry in manifest.get("changes", ()) for path in entry["files"].values())
    return {*snapshot_files(manifest), *changes}


def _run_files(storage: Storage, *parents: str) -> Iterator[tuple[str, str, int]]:
    """Each file that a run wrote there, with the name and the number of the folder that it is in."""
    for path in (path for parent in parents for path in storage.walk(parent)):
        if (number := snapshot_number(name := path.split("/")[1])) is not None:
            yield path, name, number
