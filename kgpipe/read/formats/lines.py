"""The lines of a file's content, each with its position."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from kgpipe.read import limits
from kgpipe.read.content import Content, Position


class Line(NamedTuple):
    position: Position
    data: bytes | None  # with its ending; None if it is over the limit


def read_lines(content: Content, start: Position) -> Iterator[Line]:
    """Ends with the content's fault, if any, in place of the line that the damage cut."""
    content.skip_to(start.offset)
    # Latin-1 maps bytes to characters one to one: it is here for the wrapper's handling of CR, LF and CRLF.
    stream = io.TextIOWrapper(io.BufferedReader(content), "latin-1", newline="")
    offset, number = start
    while line := stream.readline(limits.RECORD_BYTES + 1):
        size = len(line)
        if size > limits.RECORD_BYTES:
            while line and line[-1] not in "\r\n":
                line = stream.readline(limits.MIB)
                size += len(line)
            yield Line(Position(offset, number), None)
        elif content.fault and line[-1] not in "\r\n":
            break
        else:
            yield Line(Position(offset, number), line.encode("latin-1"))
        offset, number = offset + size, number + 1
    if content.fault:
        content.fault.line = number
        raise content.fault
