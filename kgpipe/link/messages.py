"""What the steps of linking send each other. Values are marshalled, which is several times cheaper than
Beam's coding of nested tuples, and compact while they wait."""

import marshal
from collections.abc import Iterable, Iterator
from typing import Any

Message = tuple[str, str, bytes]  # the step that it is for, the key that groups it there, and its value

# A first byte tells the values of one step apart, so that each pass decodes only what it needs.
SENSE, ROWS, EDGE, LABEL = b"s", b"r", b"e", b"l"


def tagged(tag: bytes, content: Any) -> bytes:
    return tag + marshal.dumps(content)


def untag(value: bytes) -> Any:
    return marshal.loads(value[1:])


def contents(values: Iterable[bytes], tag: bytes) -> Iterator[Any]:
    return (untag(value) for value in values if value.startswith(tag))
