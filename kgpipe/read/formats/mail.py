"""Mail: one message, or a mailbox of them."""

import email
import email.policy
import io
import re
from collections.abc import Iterator
from email.message import EmailMessage
from typing import NamedTuple

from kgpipe.read import limits
from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault, too_large
from kgpipe.read.formats.archives import Member
from kgpipe.read.formats.lines import read_lines
from kgpipe.read.formats.markup.blocks import join_blocks, prose_of
from kgpipe.read.formats.markup.html_tree import parse_html, visible
from kgpipe.read.records.documents import Prose
from kgpipe.text.decoding import decode

_SEPARATOR = re.compile(rb"From \S+ .*\d\d:\d\d.*\n")
_HEADERS = {"title": "Subject", "date": "Date", "author": "From", "from": "From", "to": "To", "cc": "Cc"}
_LONGEST_HEADER = 4000  # characters; the library's parser is quadratic in them
_POLICY = email.policy.default.clone(
    header_factory=lambda name, value: email.policy.default.header_factory(
        name, value[:_LONGEST_HEADER].strip()
    )
)


class Mail(NamedTuple):
    message_id: str
    prose: Prose
    attachments: list[Member]


def read_mail(data: bytes, encoding: str | None) -> Mail:
    message = email.message_from_bytes(data, policy=_POLICY)
    attachments: list[Member] = []
    text = _text(message, attachments, encoding)
    metadata = {name: str(message.get(header, "")) for name, header in _HEADERS.items()}
    return Mail(str(message.get("Message-ID", "")).strip("<> \t"), Prose(text, metadata), attachments)


def mailbox_messages(content: Content) -> Iterator[tuple[int, bytes | Fault]]:
    """Each with its first line's number. The library's own reader needs a file on a disk."""
    message, first, is_too_large = bytearray(), 1, False

    def finished() -> Iterator[tuple[int, bytes | Fault]]:
        if is_too_large:
            yield first, too_large("the message", limits.RECORD_BYTES)
        elif message.strip():
            yield first, bytes(message)

    for position, line in read_lines(content, Position()):
        if line and len(line) < 1000 and _SEPARATOR.match(line):
            yield from finished()
            message, first, is_too_large = bytearray(), position.line, False
        elif line is None or len(message) + len(line) > limits.RECORD_BYTES:
            is_too_large = True
        else:
            message += line[1:] if line.startswith(b">") and line.lstrip(b">").startswith(b"From ") else line
    yield from finished()


def _text(part: EmailMessage, attachments: list[Member], encoding: str | None) -> str:
    if part.is_multipart():
        inner = [_text(child, attachments, encoding) for child in part.get_payload()]  # type: ignore[arg-type]
        return (
            max(inner, key=len, default="")
            if part.get_content_subtype() == "alternative"
            else join_blocks(inner)
        )
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    if part.get_filename() or part.get_content_type() not in ("text/plain", "text/html"):
        name = re.split(r"[/\\]", part.get_filename(""))[-1] or f"part.{part.get_content_subtype()}"
        if name in (attachment.name for attachment in attachments[-100:]):
            name = f"{len(attachments) + 1}/{name}"
        attachments.append(Member(name, io.BytesIO(data)))
        return ""
    charset = part.get_content_charset("ascii")
    try:
        text = data.decode("cp1252" if charset == "iso-8859-1" else charset)  # as mail programs read it
    except (LookupError, ValueError):
        text = decode(data, encoding)
    if part.get_content_subtype() == "html":
        return prose_of(visible(parse_html(text)))
    return text.replace("\r\n", "\n").strip()
