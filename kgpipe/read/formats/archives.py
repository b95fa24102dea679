"""The files in a zip or tar archive, as streams. Nothing is unpacked to a disk."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple

from kgpipe.read import limits
from kgpipe.read.content import Content, check_ratio
from kgpipe.read.faults import Fault, as_fault


class Member(NamedTuple):
    name: str  # with slashes
    stream: IO[bytes] | Fault  # good until the next member is asked for


def zip_entries(archive: zipfile.ZipFile, stored_size: int) -> list[zipfile.ZipInfo]:
    """In the order in which they are stored, so that a bucket is read in sequence."""
    # zipfile never returns more than an entry declares.
    if (size := sum(entry.file_size for entry in archive.infolist())) > limits.ARCHIVE_BYTES:
        check_ratio(size, stored_size)
    entries = (entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\")))
    return sorted(entries, key=lambda entry: entry.header_offset)


def zip_members(archive: zipfile.ZipFile, entries: list[zipfile.ZipInfo]) -> Iterator[Member]:
    for entry in entries:
        name = entry.filename
        if not entry.flag_bits & 0x800:  # macOS and Linux write UTF-8 without saying so
            name = name.encode("cp437", "replace").decode("utf-8", "replace") if not name.isascii() else name
            name = entry.filename if "\ufffd" in name else name
        if entry.flag_bits & 1:
            yield _member(name, Fault("encrypted", "it is encrypted; make an archive without the password"))
            continue
        if (
            entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            and entry.file_size > limits.ARCHIVE_BYTES
        ):
            # The library inflates the other methods without bound.
            yield _member(
                name, Fault("file_too_large", "it is too large for its method; zip it with Deflate")
            )
            continue
        try:
            stream = archive.open(entry)
        except (zipfile.BadZipFile, NotImplementedError) as error:
            yield _member(name, as_fault(error))
            continue
        with stream:
            if entry.external_attr >> 28 == 0xA:  # a symbolic link
                yield from _link(name, stream.read(4096).decode("utf-8", "replace"))
            else:
                yield _member(name, stream)


def tar_members(content: Content) -> Iterator[Member]:
    truncated = Fault("truncated", "the tar archive is cut off or damaged; what came before was read")
    try:
        with tarfile.open(fileobj=content, mode="r|", encoding="utf-8") as archive:
            while entry := archive.next():
                if entry.issym():
                    yield from _link(entry.name, entry.linkname)
                elif entry.isfile() and (stream := archive.extractfile(entry)):
                    yield _member(entry.name, stream)
            # The library takes a cut between two files, or a damaged header, for the end.
            rest = iter(lambda: content.read(limits.MIB), b"")
            if any(chunk.strip(b"\0") for chunk in rest) or content.position < archive.offset + 512:
                raise truncated
    except tarfile.ReadError:
        raise content.fault or truncated from None
    if content.fault:
        raise content.fault


def _member(name: str, stream: IO[bytes] | Fault) -> Member:
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
        return Member("", _outside(name))
    return Member("/".join(parts), stream)


def _link(name: str, target: str) -> Iterator[Member]:
    """One that stays inside leads to a file that is read under its own name."""
    if target.startswith("/") or target.split("/").count("..") > name.removeprefix("./").count("/"):
        yield Member("", _outside(target))


def _outside(path: str) -> Fault:
    return Fault("unsafe_path", f"the archive names a path outside itself, {path[:200]!r}, which is not read")
