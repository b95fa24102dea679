"""Splits a file into parts that workers read independently."""

import contextlib
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import IO

from kgpipe.errors import MachineFailure
from kgpipe.read import limits
from kgpipe.read.content import Content, Inflation, Position
from kgpipe.read.faults import Fault
from kgpipe.read.finding.files import File, FileSystem
from kgpipe.read.formats.archives import zip_entries
from kgpipe.read.formats.csv_header import find_header
from kgpipe.read.formats.csv_rows import csv_rows
from kgpipe.read.formats.detection import detect_format, format_by_name, has_compressed_name, package_format
from kgpipe.read.formats.json_values import cut_json, json_layout, may_start_shard
from kgpipe.read.formats.rows import read_rows
from kgpipe.read.opening import open_input
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.rows import EITHER_ORDER, Row, orders_of

# Where a shard must decompress all that precedes it, their number bounds the wasted work.
_MOST_SEQUENTIAL_SHARDS = 256
# A file in a bucket is downloaded to be split, and again to be read, so it gets few and large shards.
_REMOTE_SHARD_BYTES, _MOST_REMOTE_SHARDS = 64 << 20, 8
_DATED_ROWS = 200


@dataclass(frozen=True, slots=True)
class Shard:
    """The records that start in `start.offset` to `end`: bytes, rows of Parquet, or files of a zip."""

    file: File
    size: int  # about how many bytes it holds, decompressed
    index: int = 0
    start: Position = Position()
    end: int | None = None
    date_orders: frozenset[bool] = EITHER_ORDER  # as far as the file's other shards settle them
    refusal: tuple[str, str] | None = None  # the code and reason, if the file is not to be read at all


def split_file(file: File, fs: FileSystem, options: ReadOptions, shard_bytes: int = 1 << 20) -> list[Shard]:
    """At least one shard. Whatever is wrong with the file is reported when its shards are read."""
    whole = [Shard(file, file.size)]
    if is_remote := "://" in file.path:
        shard_bytes = max(_REMOTE_SHARD_BYTES, file.size // _MOST_REMOTE_SHARDS)
    may_be_larger = not is_remote and (
        has_compressed_name(file.path) or format_by_name(file.path) in ("parquet", "tar")
    )
    if file.size <= shard_bytes and not may_be_larger:
        return whole
    try:
        with open_input(file.path, fs) as stream:

            def content() -> Content:
                stream.seek(0)
                return Content(stream, options.encoding)

            format = detect_format(file.path, (first := content()).head)
            if is_remote and not first.is_plain:
                return whole
            if format == "zip":
                return _split_zip(file, first, shard_bytes)
            if format == "parquet":
                shards = _split_parquet(
                    file, first.seekable_file(), options, 1 << 62 if is_remote else shard_bytes
                )
            elif format in ("json", "csv", "tsv", "tar"):
                size = file.size
                if not first.is_plain:
                    first.inflation = Inflation(file.size) if format == "tar" else None
                    size = sum(map(len, iter(lambda: first.read(limits.MIB), b"")))
                    if first.fault and first.fault.code == "file_too_large":
                        return [Shard(file, 0, refusal=(first.fault.code, first.fault.reason))]
                    shard_bytes = max(shard_bytes, -(-size // _MOST_SEQUENTIAL_SHARDS))
                if size <= shard_bytes or format == "tar":
                    return [Shard(file, size)]
                shards = _split_at(file, size, _record_starts(content(), format, options), shard_bytes)
            else:
                return whole
            if len(shards) == 1 or is_remote:  # a bucket's shards are large enough to settle it themselves
                return shards
            orders = _date_orders(read_rows(content(), format, options, Position(), None))
            return [replace(shard, date_orders=orders) for shard in shards]
    except MachineFailure:
        raise
    except Exception:
        return whole


def open_zip(file: File, content: Content) -> tuple[str, zipfile.ZipFile, Content]:
    """The file's true format, its archive, and its content again."""
    if "://" in file.path and (
        file.size <= _REMOTE_SHARD_BYTES or format_by_name(file.path) not in ("zip", "")
    ):
        stream: IO[bytes] = io.BytesIO(content.read_whole(limits.BINARY_FILE_BYTES))  # downloaded once
    else:
        stream = content.seekable_file()
    archive = zipfile.ZipFile(stream)
    names, mime_type = archive.namelist(), b""
    if "mimetype" in names:
        with archive.open("mimetype") as part:
            mime_type = part.read(100)
    if (format := package_format(names, mime_type)) != "zip":
        stream.seek(0)
        content = Content(stream)
    return format, archive, content


def _split_zip(file: File, content: Content, shard_bytes: int) -> list[Shard]:
    if format_by_name(file.path) != "zip" or content.compression:
        return [Shard(file, file.size)]
    sizes = [entry.file_size for entry in zip_entries(zipfile.ZipFile(content.seekable_file()), file.size)]
    # Each shard reads the archive's list of files again.
    most = 1 if "://" in file.path else _MOST_SEQUENTIAL_SHARDS
    count = max(min(sum(sizes) // shard_bytes, len(sizes), most), 1)
    parts = enumerate(pairwise(len(sizes) * part // count for part in range(count + 1)))
    return [Shard(file, sum(sizes[start:end]), index, Position(start), end) for index, (start, end) in parts]


def _split_at(file: File, size: int, record_starts: Iterator[Position], shard_bytes: int) -> list[Shard]:
    starts = [Position()]
    for position in record_starts:
        if position.offset - starts[-1].offset >= shard_bytes:
            starts.append(position)
            if "://" in file.path and size - position.offset < 2 * shard_bytes:
                break
    ends = [*(start.offset for start in starts[1:]), None]
    return [
        Shard(file, max((end or size) - start.offset, 0), index, start, end)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]


def _date_orders(rows: Iterator[Row]) -> frozenset[bool]:
    """Reads on only if the first rows have dates such as 01/02/2024."""
    seen: set[frozenset[bool]] = set()
    with contextlib.suppress(Fault):
        for number, row in enumerate(rows):
            seen.update(orders_of(row))
            if number > _DATED_ROWS and not seen:
                break
    return EITHER_ORDER.intersection(*seen)


def _record_starts(content: Content, format: str, options: ReadOptions) -> Iterator[Position]:
    """Of all records but the first, so that no shard is empty."""
    records: Iterator[tuple[Position, object]] = iter(())
    if format == "json":
        layout = json_layout(content.head)
        pieces = cut_json(content, layout, Position())
        records = (piece for piece in pieces if layout != "array" or may_start_shard(piece[1]))
    elif header := find_header(content, format, options):
        records = csv_rows(content, header, header.body)
    try:
        next(records, None)
        yield from (position for position, _ in records)
    except Fault:
        return  # the last shard meets it again, and reports it


def _split_parquet(file: File, stream: IO[bytes], options: ReadOptions, shard_bytes: int) -> list[Shard]:
    from kgpipe.read.formats.parquet import ParquetTable

    shards: list[Shard] = []
    first = 0
    for rows, size in ParquetTable(stream, options).row_groups():
        count = min(max(-(-size // shard_bytes), 1), _MOST_SEQUENTIAL_SHARDS, rows)
        for start, end in pairwise(first + rows * part // max(count, 1) for part in range(count + 1)):
            shards.append(Shard(file, size // count, len(shards), Position(start), end))
        first += rows
    return shards or [Shard(file, 0)]
