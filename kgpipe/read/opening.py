"""Opens an input file so that a fault of the disk or the network is never taken for damage to the file."""

import contextlib
import errno
import io
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from kgpipe.errors import MachineFailure
from kgpipe.read.faults import Fault, source_of
from kgpipe.read.finding.files import FileSystem

_OF_THE_FILE = (errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR, errno.ENOTDIR, errno.ELOOP)


class _Watched(io.RawIOBase):
    """Remembers a failed read, which a parser above it may swallow or reword."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.failure: Exception | None = None

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._file.read(len(buffer))
        except Exception as error:
            self.failure = error
            raise
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            self._file.seek(offset, whence)
            return self._file.tell()
        except Exception as error:
            # A damaged file can send its parser to a place before the start.
            if not isinstance(error, ValueError) and getattr(error, "errno", None) != errno.EINVAL:
                self.failure = error
            raise

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@contextlib.contextmanager
def open_input(path: str, fs: FileSystem) -> Iterator[BinaryIO]:
    """Raises `Fault` if the file is gone or closed to us, and `MachineFailure` if reading may work later."""
    try:
        file = fs.open(path)
    except OSError as error:
        if isinstance(error, FileNotFoundError) or error.errno in _OF_THE_FILE:
            raise Fault("unreadable", f"the file could not be opened: {error.strerror or error}") from None
        raise _failure(path, error) from error
    watched = _Watched(file)
    try:
        with file:
            yield cast(BinaryIO, watched)
    finally:
        if watched.failure:
            raise _failure(path, watched.failure) from watched.failure


def _failure(path: str, error: Exception) -> MachineFailure:
    cause = " ".join(str(error).split())[:300] or type(error).__name__
    return MachineFailure(
        f"Cannot read the input {source_of(path)}: {cause}. Nothing was changed; run again to resume."
    )
