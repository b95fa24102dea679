"""Writes an export so that a failure leaves no half-written file."""

import contextlib
import gzip
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MANIFEST, OWN_NAMES
from kgpipe.serve.snapshot import Snapshot


def check_destination(target: Path, snapshot: Snapshot) -> None:
    if any(target.resolve().is_relative_to(snapshot.folder / name) for name in OWN_NAMES):
        raise KgpipeError(f"{target} belongs to the graph itself. Give --to another path.")


def export_mode(snapshot: Snapshot) -> int:
    """Permissions that let nobody read an export who could not read the graph."""
    mode = 0o666
    files = (snapshot.folder / MANIFEST, *snapshot.table_files("documents")[:1])
    folders = {folder for file in files for folder in file.parents if folder.is_relative_to(snapshot.folder)}
    for path in (*files, *folders):
        needed = path.stat().st_mode & (0o011 if path in folders else 0o044)
        mode &= 0o600 | (0o060 if needed & 0o070 else 0) | (0o006 if needed & 0o007 else 0)
    return mode


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o666, compress: bool = True) -> Iterator[BinaryIO]:
    """Compresses if the name ends in `.gz`. The umask and a file that is replaced both narrow `mode`."""
    try:
        if path.is_dir():
            raise KgpipeError(f"{path} is a folder. Give --to the name of a file.")
        if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
            with path.open("wb") as out:
                yield out
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".kgpipe-{os.getpid()}-{target.name[:100]}")
        if target.exists():
            mode &= target.stat().st_mode | 0o600
        try:
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as out:
                if compress and path.suffix.lower() == ".gz":
                    with gzip.GzipFile("", "wb", 6, out, mtime=0) as archive:
                        yield cast(BinaryIO, archive)
                else:
                    yield out
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = (
            "a part of that path is a file" if isinstance(error, FileExistsError) else error.strerror or error
        )
        raise KgpipeError(f"Cannot write {path}: {cause}. Give --to another path.") from error
