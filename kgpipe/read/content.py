"""A file's content as a stream: decompressed, without its byte order mark, and UTF-16 or -32 as UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

from kgpipe.read import limits
from kgpipe.read.faults import Fault, as_fault, too_large
from kgpipe.text.decoding import wide_encoding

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


class Content(io.RawIOBase):
    """Damage ends the stream and is left in `fault`, so that no buffer above it loses what was readable."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.fault: Fault | None = None
        magic = file.read(10)
        file.seek(0)
        self.compression = next((name for name, mark in _COMPRESSIONS.items() if re.match(mark, magic)), None)
        chunks = self._unpacked()
        head = _take(chunks, _HEAD)
        self.wide_encoding = wide_encoding(head)
        if self.wide_encoding:
            chunks = (
                text.encode()
                for text in codecs.iterdecode(chain([head], chunks), self.wide_encoding, "replace")
            )
            head = _take(chunks, _HEAD)
        self._mark = codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b""
        self.head = head[len(self._mark) :]
        self._chunks = chunks
        self._pending = memoryview(self.head)

    @property
    def is_plain(self) -> bool:
        """Whether the content is the file's own bytes, and so can be entered anywhere."""
        return not self.compression and not self.wide_encoding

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

    def readable(self) -> bool:
        return True

    def readinto(self, buffer) -> int:  # type: ignore[no-untyped-def]
        if not self._pending:
            self._pending = memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size

    def _unpacked(self) -> Iterator[bytes]:
        size = lines = 0
        try:
            for chunk in _decompress(self.file, self.compression):
                yield chunk
                if self.compression:
                    size += len(chunk)
                    lines += chunk.count(b"\n") or chunk.count(b"\r")
                    if size > limits.INFLATED_BYTES or lines > limits.INFLATED_LINES:
                        check_ratio(size, self.file.tell())
        except EOFError:
            self.fault = Fault(
                "truncated", f"the {self.compression} file is truncated; what came before the cut was read"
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


def _take(chunks: Iterator[bytes], size: int) -> bytes:
    taken = bytearray()
    while len(taken) < size and (chunk := next(chunks, b"")):
        taken += chunk
    return bytes(taken)


def _decompress(file: BinaryIO, compression: str | None) -> Iterator[bytes]:
    if compression is None:
        yield from iter(lambda: file.read(_CHUNK), b"")
    elif compression == "zstd":
        yield from _decompress_zstd(file)
    else:
        with {"gzip": gzip, "bzip2": bz2, "xz": lzma}[compression].open(file) as stream:
            # Unlike read, read1 hands over what it has before it meets the damage.
            yield from iter(lambda: stream.read1(_CHUNK), b"")


def _decompress_zstd(file: BinaryIO) -> Iterator[bytes]:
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
