"""Cuts JSON Lines, arrays and runs of indented objects into values, without holding the file in memory."""

import re
from collections.abc import Iterator

from kgpipe.read import limits
from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault, too_large
from kgpipe.read.formats.detection import binary_fault
from kgpipe.read.formats.lines import read_lines
from kgpipe.text.decoding import looks_binary

Piece = tuple[Position, bytes | Fault]

# A string ends with its line at the latest, so that a lost quote spoils one record only.
_STRING = rb'"(?:[^"\\\n]++|\\.?)*+"?'
_TOKEN = re.compile(_STRING + rb"|:\s*+\{|(?:\[\s*+\][\s,]*+){2,}+|[\[\]{}]")
_SCALAR = re.compile(_STRING + rb'|.[^\[\]{"\n]*+', re.DOTALL)
_GAP = re.compile(rb"(?:[\s,\x1a]++|\xef\xbb\xbf|\[\s*+\])*+")  # an empty list holds no records
_HOPELESS_NESTING = 200_000  # up to here, the end of a value that is too deep is still sought


def json_layout(head: bytes) -> str:
    """One of lines, array and objects, by the content alone: .json and .jsonl are used for all three."""
    lines = [line for line in map(bytes.rstrip, head.splitlines()) if line]
    if not lines:
        return "lines"
    first = lines[0].lstrip()
    is_array_a_line = first.endswith(b"]") and any(line.endswith((b"]", b"}")) for line in lines[1:])
    if re.match(rb'\s*\[(?:\s*[{"\]]|\s*\n)', head) and not is_array_a_line:
        return "array"
    if first.endswith(b"[") and any(line.endswith(b",") or line.startswith(b"]") for line in lines[1:3]):
        return "objects"  # {"documents": [ with a record on each line below
    if any(line.startswith(b'{"') and line.endswith(b"}") for line in lines):
        return "lines"
    if first.startswith(b"{") and len(lines) > 1 and not first.endswith((b"}", b"},")):
        return "objects"
    if not first.startswith(b"{") and looks_binary(head):
        raise binary_fault()
    return "lines"


def cut_json(content: Content, layout: str, start: Position) -> Iterator[Piece]:
    if layout != "lines":
        yield from _cut_values(content, start, layout == "array")
        return
    for position, data in read_lines(content, start):
        if data is None:
            yield position, too_large("the line", limits.RECORD_BYTES)
        elif not _GAP.fullmatch(data):
            yield position, data


def may_start_shard(piece: bytes | Fault) -> bool:
    """A shard of an array starts inside it, and what is not a record may lie after its end."""
    return isinstance(piece, bytes) and piece.startswith((b"{", b'"'))


def _cut_values(content: Content, start: Position, is_array: bool) -> Iterator[Piece]:
    content.skip_to(start.offset)
    base, line = start
    in_array = is_array and base > 0
    buffer, at, more = b"", 0, True
    while True:
        gap = _GAP.match(buffer, at)
        begin = gap.end() if gap else at
        line += buffer.count(b"\n", at, begin)
        at = begin
        if is_array and buffer[at : at + 1] == (b"]" if in_array else b"["):
            in_array, at = not in_array, at + 1
            continue
        end = _value_end(buffer, at, line)
        if (end or len(buffer)) - at > limits.RECORD_BYTES:
            fault = too_large("a JSON value", limits.RECORD_BYTES, "file_too_large")
            raise Fault(fault.code, f"{fault.reason}, or use JSON Lines. Reading stopped here", line)
        if end is not None and (end < len(buffer) or not more):
            yield Position(base + at, line), buffer[at:end]
            in_array = in_array or (is_array and may_start_shard(buffer[at : at + 1]))
            line += buffer.count(b"\n", at, end)
            at = end
        elif more:
            # Doubling keeps the rescans of a long value linear in all.
            added = content.read_up_to(max(1 << 16, len(buffer) - at))
            base, buffer, at, more = base + at, buffer[at:] + added, 0, bool(added)
        else:
            break
    if content.fault:
        raise Fault(content.fault.code, content.fault.reason, line)
    if in_array or at < len(buffer):
        raise Fault("truncated", "the JSON ends before its brackets close; what came before was read", line)


def _value_end(buffer: bytes, start: int, line: int) -> int | None:
    if buffer[start : start + 1] not in (b"{", b"["):
        scalar = _SCALAR.match(buffer, start)
        return scalar.end() if scalar else None
    open_brackets = bytearray()
    for token in _TOKEN.finditer(buffer, start):
        first = buffer[token.start()]
        if first in b"]}":
            open_brackets.pop()
            if not open_brackets:
                return token.end()
        elif first == ord("{") and open_brackets[-1:] == b"{":
            return token.start()  # an object with no key: this record lost its end, and the next one starts
        elif first != ord('"') and buffer[token.end() - 1] in b"[{":
            open_brackets.append(buffer[token.end() - 1])
            if len(open_brackets) > _HOPELESS_NESTING:
                reason = f"nesting is far past the limit of {limits.NESTING} levels; reading stopped here"
                raise Fault("file_too_deep", reason, line)
    return None
