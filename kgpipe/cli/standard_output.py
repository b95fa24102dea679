"""Standard output whose failures can be told from those of any other file."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any

from kgpipe.errors import KgpipeError


class OutputFailure(KgpipeError):
    exit_code = 5  # as for any storage that fails


class _Output(io.FileIO):
    _has_failed = False

    def write(self, data: Any) -> int:
        if self._has_failed:  # the buffers above try again as they close
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            self._has_failed = True
            if isinstance(error, BrokenPipeError):
                raise
            raise OutputFailure(
                f"Cannot write to standard output: {error.strerror}. The output is incomplete."
            ) from error


@contextlib.contextmanager
def checked_output() -> Iterator[None]:
    """Flushes at the end, since a failure in the interpreter's own last flush cannot be handled."""
    given = sys.stdout
    if given is None:  # closed, as by `>&-`: writing to a read-only file fails in the same way
        stream = io.TextIOWrapper(io.BufferedWriter(_Output(os.open(os.devnull, os.O_RDONLY), "w")), "utf-8")
    elif given is sys.__stdout__ and isinstance(given, io.TextIOWrapper) and not given.isatty():
        given.flush()
        buffer = io.BufferedWriter(_Output(given.fileno(), "w", closefd=False))
        stream = io.TextIOWrapper(buffer, given.encoding, given.errors, line_buffering=given.write_through)
    else:
        yield
        return
    with contextlib.redirect_stdout(stream):
        try:
            yield
        finally:
            stream.flush()


def report(message: str | None) -> None:
    """Standard error may be the same full disk or closed pipe, and then the exit code must still tell."""
    if sys.stderr is None:
        return
    try:
        print(f"kgpipe: {message}\n" if message else "", end="", file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
