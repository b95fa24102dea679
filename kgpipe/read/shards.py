"""Splits a file into parts that workers read independently."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import BinaryIO

from kgpipe.errors import MachineFailure
from kgpipe.read import limits
from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault
from kgpipe.read.finding.files import File, FileSystem
from kgpipe.read.formats.csv_header import find_header
from kgpipe.read.formats.csv_rows import csv_rows
from kgpipe.read.formats.detection import detect_format, format_by_name, has_compressed_name
from kgpipe.read.formats.json_values import cut_json, json_layout, may_start_shard
from kgpipe.read.opening import open_input
from kgpipe.read.options import ReadOptions

# Where a shard must decompress all that precedes it, their number bounds the wasted work.
_MOST_SEQUENTIAL_SHARDS = 256
# A file in a bucket is downloaded to be split, and again to be read, so it gets few and large shards.
_REMOTE_SHARD_BYTES, _MOST_REMOTE_SHARDS = 64 << 20, 8


@dataclass(frozen=True, slots=True)
class Shard:
    """The records that start in `start.offset` to `end`: bytes of the content, or rows of Parquet."""

    file: File
    size: int  # about how many bytes it holds, decompressed
    index: int = 0
    start: Position = Position()
    end: int | None = None
    refusal: tuple[str, str] | None = None  # the code and reason, if the file is not to be read at all


def split_file(file: File, fs: FileSystem, options: ReadOptions, shard_bytes: int = 1 << 20) -> list[Shard]:
    """At least one shard. Whatever is wrong with the file is reported when its shards are read."""
    whole = [Shard(file, file.size)]
    if is_remote := "://" in file.path:
        shard_bytes = max(_REMOTE_SHARD_BYTES, file.size // _MOST_REMOTE_SHARDS)
    may_be_larger = not is_remote and (
        has_compressed_name(file.path) or format_by_name(file.path) == "parquet"
    )
    if file.size <= shard_bytes and not may_be_larger:
        return whole
    try:
        with open_input(file.path, fs) as stream:
            content = Content(stream)
            format = detect_format(file.path, content.head)
            if is_remote and not content.is_plain:
                return whole
            if format == "parquet":
                return _split_parquet(file, seekable(content), options, 1 << 62 if is_remote else shard_bytes)
            if format not in ("json", "csv", "tsv"):
                return whole
            size = file.size
            if not content.is_plain:
                size = sum(map(len, iter(lambda: content.read(limits.MIB), b"")))
                if content.fault and content.fault.code == "file_too_large":
                    return [Shard(file, 0, refusal=(content.fault.code, content.fault.reason))]
                shard_bytes = max(shard_bytes, -(-size // _MOST_SEQUENTIAL_SHARDS))
            if size <= shard_bytes:
                return [Shard(file, size)]
            stream.seek(0)
            starts = [Position()]
            for position in _record_starts(Content(stream), format, options):
                if position.offset - starts[-1].offset >= shard_bytes:
                    starts.append(position)
                    if is_remote and size - position.offset < 2 * shard_bytes:
                        break
    except MachineFailure:
        raise
    except Exception:
        return whole
    ends = [*(start.offset for start in starts[1:]), None]
    return [
        Shard(file, max((end or size) - start.offset, 0), index, start, end)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]


def seekable(content: Content) -> BinaryIO:
    if content.compression:
        return io.BytesIO(content.read_whole(limits.BINARY_FILE_BYTES))
    content.file.seek(0)
    return content.file


def _record_starts(content: Content, format: str, options: ReadOptions) -> Iterator[Position]:
    """Of all records but the first, so that no shard is empty."""
    records: Iterator[tuple[Position, object]] = iter(())
    if format == "json":
        layout = json_layout(content.head)
        pieces = cut_json(content, layout, Position())
        records = (piece for piece in pieces if layout != "array" or may_start_shard(piece[1]))
    elif header := find_header(content.head, format, options):
        records = csv_rows(content, header, header.body)
    try:
        next(records, None)
        yield from (position for position, _ in records)
    except Fault:
        return  # the last shard meets it again, and reports it


def _split_parquet(file: File, stream: BinaryIO, options: ReadOptions, shard_bytes: int) -> list[Shard]:
    from kgpipe.read.formats.parquet import ParquetTable

    shards: list[Shard] = []
    first = 0
    for rows, size in ParquetTable(stream, options).row_groups():
        count = min(max(-(-size // shard_bytes), 1), _MOST_SEQUENTIAL_SHARDS, rows)
        for start, end in pairwise(first + rows * part // max(count, 1) for part in range(count + 1)):
            shards.append(Shard(file, size // count, len(shards), Position(start), end))
        first += rows
    return shards or [Shard(file, 0)]
