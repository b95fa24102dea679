"""The few file operations that the store needs, on a disk and in a bucket."""

import contextlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, Protocol

from kgpipe.errors import StorageFailure
from kgpipe.store.buckets import connected, open_blob

_DELETED_TOGETHER = 100  # the most that Cloud Storage takes


class Storage(Protocol):
    """Paths are relative to `root` and use slashes. Failures are OSError."""

    root: str

    def open(self, path: str) -> BinaryIO:
        """A seekable file. Raises FileNotFoundError if there is none."""

    def write(self, path: str, data: bytes) -> None:
        """Readers see all of `data` or none, even after a power cut."""

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        """Writes only if the file still holds `expected`, or with None is still absent."""

    def walk(self, folder: str = "") -> Iterator[str]:
        """All files beneath a folder."""

    def delete(self, paths: Sequence[str]) -> None:
        """The files need not exist."""


def open_storage(root: str) -> Storage:
    return BucketStorage(root.rstrip("/")) if is_uri(root) else LocalStorage(root)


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


@contextlib.contextmanager
def storage_errors(root: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageFailure(f"Cannot update {root}: {error}. Mend this, and run again to resume.") from error


class LocalStorage:
    def __init__(self, root: str) -> None:
        self.root = root

    @property
    def file_mode(self) -> int:
        """No file is open to more people than the folder is, so a copy of one stays private too."""
        return 0o666 & (os.stat(self.root).st_mode | 0o600)

    def open(self, path: str) -> BinaryIO:
        return Path(self.root, path).open("rb")

    def write(self, path: str, data: bytes) -> None:
        target = Path(self.root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, self.file_mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        # Windows and some network file systems cannot sync a folder.
        with contextlib.suppress(OSError):
            descriptor = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def restrict(self, bits: int) -> None:
        """Takes these permissions from the folder, and from all that it holds."""
        if os.stat(self.root).st_mode & bits:
            for path in (*(Path(self.root, name) for name in self.walk()), Path(self.root)):
                if not path.is_symlink():
                    path.chmod(path.stat().st_mode & ~bits)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        """The caller's lock keeps other writers out between the two steps."""
        if read_if_present(self, path) != expected:
            return False
        self.write(path, data)
        return True

    def walk(self, folder: str = "") -> Iterator[str]:
        for parent, _, names in os.walk(Path(self.root, folder)):
            prefix = Path(parent).relative_to(self.root).as_posix()
            yield from (name if prefix == "." else f"{prefix}/{name}" for name in names)

    def delete(self, paths: Sequence[str]) -> None:
        """And the folders that this leaves empty."""
        for path in paths:
            Path(self.root, path).unlink(missing_ok=True)
        for folder in sorted({folder for path in paths for folder in Path(path).parents[:-1]}, reverse=True):
            with contextlib.suppress(OSError):
                Path(self.root, folder).rmdir()


class BucketStorage:
    def __init__(self, root: str) -> None:
        self.root = root

    def open(self, path: str) -> BinaryIO:
        return open_blob(f"{self.root}/{path}")

    def write(self, path: str, data: bytes) -> None:
        with connected(self.root) as client:
            client.write(f"{self.root}/{path}", data)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        with connected(self.root) as client:
            found = client.stat(uri := f"{self.root}/{path}")
            if (found and client.read(found, 0, found.size)) != expected:
                return False
            return client.write(uri, data, found.version if found else "")

    def walk(self, folder: str = "") -> Iterator[str]:
        return iter(self.sizes(folder))

    def sizes(self, folder: str) -> dict[str, int]:
        with connected(self.root) as client:
            found = client.list(f"{self.root}/{folder}".rstrip("/") + "/")
            return {blob.uri.removeprefix(f"{self.root}/"): blob.size for blob in found}

    def delete(self, paths: Sequence[str]) -> None:
        with connected(self.root) as client:
            for start in range(0, len(paths), _DELETED_TOGETHER):
                client.delete([f"{self.root}/{path}" for path in paths[start : start + _DELETED_TOGETHER]])
