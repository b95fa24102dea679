"""How the readers reach files, wherever they are kept."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Protocol

FolderFilter = Callable[[Sequence[str]], bool]  # takes the names on the way down to a folder


@dataclass(frozen=True, slots=True)
class File:
    path: str
    size: int


class FileSystem(Protocol):
    """Paths are literal, never patterns. Failures are OSError."""

    def resolve(self, path: str) -> str:
        """The full path or URI, the same however the user spelled it."""

    def size(self, path: str) -> int | None:
        """A file's length in bytes, or None if there is no such file."""

    def walk(self, folder: str, enter: FolderFilter | None = None) -> Iterable[File]:
        """The files beneath a folder, if there is one. Folders that `enter` refuses may be left out."""

    def open(self, path: str) -> BinaryIO:
        """The bytes as stored, seekable."""

    def checksum(self, path: str) -> str:
        """Changes whenever the bytes do."""


class LocalFileSystem:
    def resolve(self, path: str) -> str:
        path = os.path.expanduser(path.removeprefix("file://"))
        if os.path.isdir(path):
            return os.path.realpath(path)
        # A link to a file keeps its own name, which tells the format.
        folder, name = os.path.split(path)
        return os.path.join(os.path.realpath(folder), name)

    def size(self, path: str) -> int | None:
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISDIR(status.st_mode):
            return None
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is a pipe or a device, which workers cannot share; save it to a file first")
        return status.st_size

    def walk(self, folder: str, enter: FolderFilter | None = None) -> Iterator[File]:
        if not os.path.isdir(folder):
            return
        # Linked folders come last, so that a folder reached both ways goes by its own name.
        pending, linked, visited = [(folder, list[str]())], list[tuple[str, list[str]]](), set()
        while pending or linked:
            current, names = (pending or linked).pop()
            real = os.path.realpath(current)
            if real in visited:
                continue
            visited.add(real)
            with os.scandir(current) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
            if not entries and os.path.islink(current) and current != folder:
                yield File(current, 0)  # as a share that is not mounted looks
            for entry in entries:
                if os.path.isdir(entry.path):
                    closed_to_us = entry.name.startswith((".", "lost+found")) and not os.access(
                        entry.path, os.R_OK
                    )
                    if (enter is None or enter([*names, entry.name])) and not closed_to_us:
                        (linked if entry.is_symlink() else pending).append((entry.path, [*names, entry.name]))
                elif os.path.isfile(entry.path):
                    yield File(entry.path, entry.stat().st_size)
                elif not os.path.exists(entry.path):
                    yield File(entry.path, 0)  # a broken link, which reading will report

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def checksum(self, path: str) -> str:
        with self.open(path) as file:
            return hashlib.file_digest(file, "blake2b").hexdigest()  # type: ignore[call-overload]
