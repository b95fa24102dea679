"""A file's content as a stream: decompressed, without its byte order mark, and UTF-16 or -32 as UTF-8."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, NamedTuple

from kgpipe.read import limits
from kgpipe.read.faults import Fault, as_fault, too_large
from kgpipe.text.decoding import decode, detect_encoding, is_wide, legacy_encoding

_CHUNK = 1 << 16
_HEAD = 1 << 18
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}


class Position(NamedTuple):
    offset: int = 0  # in the content
    line: int = 1


class Inflation:
    """What one input file has unpacked to so far, with all the archives inside it."""

    def __init__(self, stored_size: int) -> None:
        self.stored_size = stored_size
        self._size = self._lines = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self._lines += _count_lines(chunk)
        self.check()

    def check(self) -> None:
        if self._size > limits.ARCHIVE_BYTES or self._lines > limits.INFLATED_LINES:
            check_ratio(self._size, self.stored_size)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes], first: bytes = b"") -> None:
        self._chunks, self._pending = chunks, memoryview(first)
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer) -> int:  # type: ignore[no-untyped-def]
        if not self._pending:
            self._pending = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        self.position += size
        return size


class Content(_Chunks):
    """Damage ends the stream and is left in `fault`, so that no buffer above it loses what was readable.

    A file inside another comes with the outer one's `inflation`, and need not be seekable.
    """

    def __init__(
        self, file: IO[bytes], encoding: str | None = None, inflation: Inflation | None = None
    ) -> None:
        self.file, self.inflation, self._encoding = file, inflation, encoding
        self.is_member = inflation is not None
        self.fault: Fault | None = None
        self.guessed_encoding: str | None = None
        magic = file.read(10)
        self.compression = next((name for name, mark in _COMPRESSIONS.items() if re.match(mark, magic)), None)
        chunks = self._unpacked(magic)
        head = _take(chunks, _HEAD)
        named = (
            encoding or "",
            detect_encoding(head[:4]),
            detect_encoding(head[:4096]),
        )  # a mark alone first
        self.wide_encoding = next(filter(is_wide, named), None)
        if self.wide_encoding:
            texts = codecs.iterdecode(chain([head], chunks), self.wide_encoding, "replace")
            chunks = (text.encode() for text in texts)
            head = _take(chunks, _HEAD)
        self._mark = codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b""
        self.head = head[len(self._mark) :]
        super().__init__(chunks, self.head)

    @property
    def is_plain(self) -> bool:
        """Whether the content is the bytes of a file of its own, and so can be entered anywhere."""
        return not (self.compression or self.wide_encoding or self.is_member)

    def decode(self, data: bytes, is_whole: bool = False) -> str:
        """One line or record is too little to tell an encoding by, so the file's head is added."""
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("utf-8")
        if not self._encoding:
            sample = data if is_whole else self.head.rpartition(b"\n")[0] + b"\n" + data
            self._encoding = self.guessed_encoding = legacy_encoding(sample)
        return decode(data, self._encoding)

    def seekable_file(self) -> IO[bytes]:
        if not self.is_plain:
            return io.BytesIO(self.read_whole(limits.BINARY_FILE_BYTES))
        self.file.seek(0)
        return self.file

    def skip_to(self, offset: int) -> None:
        """Only before the first read."""
        if self.is_plain and offset > len(self.head):
            self.file.seek(len(self._mark) + offset)
            self._pending = memoryview(b"")
            return
        while offset and (skipped := len(self.read(min(offset, _HEAD)))):
            offset -= skipped

    def read_up_to(self, size: int) -> bytes:
        """About `size` bytes, and fewer only at the end."""
        return _take(iter(lambda: self.read(min(size, _HEAD)), b""), size)

    def read_whole(self, limit: int) -> bytes:
        data = self.read_up_to(limit + 1)
        if len(data) > limit:
            raise too_large("the file's content", limit, "file_too_large")
        return data

    def _unpacked(self, magic: bytes) -> Iterator[bytes]:
        size = lines = 0
        stored = _Chunks(iter(lambda: self.file.read(_CHUNK), b""), magic)
        try:
            for chunk in _decompress(stored, self.compression):
                yield chunk
                if self.inflation:
                    self.inflation.add(chunk)
                elif self.compression:
                    size, lines = size + len(chunk), lines + _count_lines(chunk)
                    if size > limits.INFLATED_BYTES or lines > limits.INFLATED_LINES:
                        check_ratio(size, stored.position)
        except EOFError:
            self.fault = Fault(
                "truncated",
                f"the {self.compression or 'archived'} file is truncated; what came before the cut was read",
            )
        except Exception as error:
            self.fault = as_fault(error)


def check_ratio(size: int, stored_size: int) -> None:
    if size > limits.COMPRESSION_RATIO * stored_size:
        raise Fault(
            "file_too_large",
            f"it decompresses to over {limits.COMPRESSION_RATIO} times its size, which is the limit; "
            "if it is real data, store it uncompressed",
        )


def _count_lines(chunk: bytes) -> int:
    return chunk.count(b"\n") or chunk.count(b"\r")


def _take(chunks: Iterator[bytes], size: int) -> bytes:
    taken = bytearray()
    while len(taken) < size and (chunk := next(chunks, b"")):
        taken += chunk
    return bytes(taken)


def _decompress(file: io.RawIOBase, compression: str | None) -> Iterator[bytes]:
    if compression is None:
        yield from iter(lambda: file.read(_CHUNK), b"")
    elif compression == "zstd":
        yield from _decompress_zstd(file)
    else:
        with {"gzip": gzip, "bzip2": bz2, "xz": lzma}[compression].open(io.BufferedReader(file)) as stream:
            # Unlike read, read1 hands over what it has before it meets the damage.
            yield from iter(lambda: stream.read1(_CHUNK), b"")


def _decompress_zstd(file: io.RawIOBase) -> Iterator[bytes]:
    """Frame by frame, because the library's stream reader takes a cut for the end."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)  # as `zstd --long=31` writes
    frame = None
    for block in iter(lambda: file.read(_CHUNK), b""):
        # A frame's output cannot be bounded, but its input can: 1 KiB gives 32 MiB at most.
        for start in range(0, len(block), 1024):
            data = block[start : start + 1024]
            while data:
                frame = frame or decompressor.decompressobj()
                if chunk := frame.decompress(data):
                    yield chunk
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError
