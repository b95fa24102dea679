"""Beam's file systems, behind the interfaces that the readers and the store ask for."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems

from kgpipe.errors import KgpipeError
from kgpipe.read import File, LocalFileSystem
from kgpipe.store.storage import LocalStorage, Storage, is_uri, read_if_present
from kgpipe.transforms.conditional import CONDITIONAL_WRITERS

_EXTRAS = {"gs": "gcp", "s3": "aws"}


class InputFiles(LocalFileSystem):
    """Reads URIs through Beam. Local paths bypass it, since it would take a name with brackets for a glob."""

    def resolve(self, path: str) -> str:
        return path if is_uri(path) else super().resolve(path)

    def size(self, path: str) -> int | None:
        if not is_uri(path):
            return super().size(path)
        with _as_os_error(path):
            is_file = not path.endswith("/") and path.count("/") > 2 and FileSystems.exists(path)
            return FileSystems.get_filesystem(path).size(path) if is_file else None

    def walk(self, folder: str, enter: Callable[[Sequence[str]], bool] | None = None) -> Iterator[File]:
        if not is_uri(folder):
            return super().walk(folder, enter)
        return (file for file in _list(folder) if not file.path.endswith("/"))

    def open(self, path: str) -> BinaryIO:
        return _open(path) if is_uri(path) else super().open(path)


class ObjectStorage:
    """An output folder on an object store, where a file appears whole when it is closed."""

    def __init__(self, root: str) -> None:
        self.root = root

    def open(self, path: str) -> BinaryIO:
        return _open(self._uri(path))

    def write(self, path: str, data: bytes, durable: bool = True) -> None:
        uri = self._uri(path)
        with (
            _as_os_error(uri),
            FileSystems.create(uri, compression_type=CompressionTypes.UNCOMPRESSED) as file,
        ):
            file.write(data)

    def swap(self, path: str, expected: bytes | None, data: bytes) -> bool:
        uri = self._uri(path)
        if write_if := CONDITIONAL_WRITERS.get(FileSystems.get_scheme(uri)):
            with _as_os_error(uri):
                return write_if(uri, expected, data)
        # With no conditional write, runs that commit in the same instant cannot be told apart.
        if read_if_present(self, path) != expected:
            return False
        self.write(path, data)
        return True

    def walk(self, folder: str = "") -> Iterator[str]:
        return (file.path.removeprefix(f"{self.root}/") for file in _list(self._uri(folder)))

    def remove(self, folder: str) -> None:
        if uris := [self._uri(path) for path in self.walk(folder)]:
            with _as_os_error(self._uri(folder)):
                FileSystems.delete(uris)

    def _uri(self, path: str) -> str:
        return f"{self.root}/{path}"


def open_storage(root: str) -> Storage:
    return ObjectStorage(root) if is_uri(root) else LocalStorage(root)


def check_scheme(path: str) -> None:
    if not is_uri(path):
        return
    try:
        FileSystems.get_filesystem(path)
    except ValueError:
        scheme = FileSystems.get_scheme(path)
        remedy = f"Install kgpipe[{_EXTRAS[scheme]}]." if scheme in _EXTRAS else "Copy the files to a disk."
        raise KgpipeError(f"Beam has no file system for {path}. {remedy}") from None


def _open(uri: str) -> BinaryIO:
    with _as_os_error(uri):
        try:
            file = FileSystems.open(uri, compression_type=CompressionTypes.UNCOMPRESSED)
            file.seek(0)  # until then, Cloud Storage's reader does not look for the object
            return file
        except Exception:
            # Each client has its own way to say "not found".
            if not FileSystems.exists(uri):
                raise FileNotFoundError(f"{uri} does not exist") from None
            raise


def _list(folder: str) -> Iterable[File]:
    prefix = folder.rstrip("/") + "/"
    with _as_os_error(folder):
        # Beam's patterns have no escape, so a special character is matched loosely and checked afterwards.
        (match,) = FileSystems.match([re.sub(r"[\[*?]", "?", prefix) + "**"])
    return [
        File(file.path, file.size_in_bytes) for file in match.metadata_list if file.path.startswith(prefix)
    ]


@contextlib.contextmanager
def _as_os_error(uri: str) -> Iterator[None]:
    check_scheme(uri)
    try:
        yield
    except BeamIOError as error:
        raise OSError(f"{uri}: {next(iter((error.exception_details or {}).values()), error)}") from error
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{uri}: {error}") from error
