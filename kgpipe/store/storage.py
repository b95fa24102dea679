"""The few file operations that the store needs, which a disk and an object store can both give."""

import contextlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Protocol


class Storage(Protocol):
    """Paths are relative to `root` and use slashes. Failures are OSError."""

    root: str

    def open(self, path: str) -> BinaryIO:
        """A seekable file. Raises FileNotFoundError if there is none."""

    def write(self, path: str, data: bytes, durable: bool = True) -> None:
        """Readers see all of `data` or none. A durable write also outlives a power cut."""

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        """Writes only if the file still holds `expected`, or with None is still absent."""

    def walk(self, folder: str = "") -> Iterator[str]:
        """All files beneath a folder."""

    def remove(self, folder: str) -> None:
        """Removes a folder with all that it holds, if it exists."""


def is_uri(path: str) -> bool:
    return re.match(r"(?!file:)[a-zA-Z][-a-zA-Z0-9+.]+://", path) is not None


def read(storage: Storage, path: str) -> bytes:
    with storage.open(path) as file:
        return file.read()


def read_if_present(storage: Storage, path: str) -> bytes | None:
    try:
        return read(storage, path)
    except FileNotFoundError:
        return None


class LocalStorage:
    def __init__(self, root: str) -> None:
        self.root = root

    def open(self, path: str) -> BinaryIO:
        return Path(self.root, path).open("rb")

    def write(self, path: str, data: bytes, durable: bool = True) -> None:
        target = Path(self.root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            # No file is open to more people than the graph's folder is, so a copy of one stays private too.
            mode = 0o666 & (os.stat(self.root).st_mode | 0o600)
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        if durable:
            _sync_folder(target.parent)

    def close(self, bits: int) -> None:
        """Takes these permissions from the folder, and from all that it holds."""
        if os.stat(self.root).st_mode & bits:
            for path in (*(Path(self.root, name) for name in self.walk()), Path(self.root)):
                if not path.is_symlink():
                    path.chmod(path.stat().st_mode & ~bits)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        # The run's lock keeps other writers out between the two steps.
        if read_if_present(self, path) != expected:
            return False
        self.write(path, data)
        return True

    def walk(self, folder: str = "") -> Iterator[str]:
        for parent, _, names in os.walk(Path(self.root, folder)):
            for name in names:
                yield Path(parent, name).relative_to(self.root).as_posix()

    def remove(self, folder: str) -> None:
        path = Path(self.root, folder)
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif path.exists():
            shutil.rmtree(path)


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
