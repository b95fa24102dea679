"""Mail: one message, or a mailbox of them."""

import base64
import email
import email.policy
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from itertools import pairwise
from typing import NamedTuple

from kgpipe.read import limits
from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault, too_large
from kgpipe.read.formats.archives import Member
from kgpipe.read.formats.lines import Line, read_lines
from kgpipe.read.formats.markup.blocks import join_blocks, prose_of
from kgpipe.read.formats.markup.html_tree import parse_html, visible
from kgpipe.read.records.documents import Prose
from kgpipe.text.decoding import decode

_SEPARATOR = re.compile(rb"From (?:\S+ .*\d\d:\d\d.*|\r?)\n")  # Thunderbird may leave it bare
_HEADER = re.compile(rb"[!-9;-~]+:|>From ")
_HEADERS = {"title": "Subject", "date": "Date", "author": "From", "from": "From", "to": "To", "cc": "Cc"}
_LONGEST_HEADER = 4000  # characters; the library's parser is quadratic in them
# The library's parsers of addresses and ids fail on malformed ones, and we need only their text.
_AS_TEXT = HeaderRegistry(use_default_map=False)


def _parse_header(name: str, value: str) -> str:
    is_text = name.lower() in ("from", "to", "cc", "message-id")
    parse = _AS_TEXT if is_text else email.policy.default.header_factory
    return parse(name, value[:_LONGEST_HEADER].strip())


_POLICY = email.policy.default.clone(header_factory=_parse_header)
# Mail programs write the wider code page under the narrower one's name.
_CODECS = {
    label: codec
    for codec, labels in {
        "utf-8-sig": "utf-8",
        "cp1252": "iso-8859-1 iso8859-1 latin1",
        "cp1254": "iso-8859-9",
        "cp874": "iso-8859-11 tis-620 windows-874",
        "cp932": "shift_jis",
        "cp949": "euc-kr ks_c_5601-1987",
        "gb18030": "gb2312 gbk",
    }.items()
    for label in labels.split()
}
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class Mail(NamedTuple):
    message_id: str
    prose: Prose
    attachments: list[Member]


def read_mail(data: bytes, encoding: str | None) -> Mail:
    message = email.message_from_bytes(data.lstrip(b"\r\n"), policy=_POLICY)
    if message.get_content_type() in _SEALED:
        raise Fault("encrypted", "the message is sealed with S/MIME or PGP; save a decrypted copy")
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

    def lines() -> Iterator[Line]:
        with suppress(Fault):  # raised below, once the last whole line has had its turn
            yield from read_lines(content, Position())
        yield Line(Position(), b"")

    for (position, line), (_, following) in pairwise(lines()):
        # Not every program escapes a sentence that starts with "From", but no header follows that.
        may_start = _HEADER.match(following) if following else content.fault
        if line and len(line) < 1000 and _SEPARATOR.match(line) and may_start:
            yield from finished()
            message, first, is_too_large = bytearray(), position.line, False
        elif line is None or len(message) + len(line) > limits.RECORD_BYTES:
            is_too_large = True
        else:
            message += line[1:] if line.startswith(b">") and line.lstrip(b">").startswith(b"From ") else line
    if content.fault:
        raise content.fault
    yield from finished()


def _text(part: EmailMessage, attachments: list[Member], encoding: str | None) -> str:
    if (
        part.get_content_type() == "message/rfc822"
        and part.get("Content-Transfer-Encoding", "").lower() == "base64"
    ):
        # The library takes the encoded lines for the attached message's body.
        attached = base64.b64decode(str(next(part.iter_parts()).get_payload()))
        return _text(email.message_from_bytes(attached, policy=_POLICY), attachments, encoding)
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
        text = data.decode(_CODECS.get(charset, charset))
    except (LookupError, ValueError):
        text = decode(data, encoding)
    if part.get_content_subtype() == "html":
        return prose_of(visible(parse_html(text)))
    return re.sub("\r\n?", "\n", text).strip()
