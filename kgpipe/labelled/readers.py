"""Reads a file of labelled documents, and detects its format from its contents."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.labelled.docred import parse_docred
from kgpipe.labelled.document import LabelledDocument
from kgpipe.labelled.offsets import parse_offsets
from kgpipe.labelled.pubtator import PASSAGE, parse_pubtator, split_pubtator

_SHOWN_PROBLEMS = 10

Entry = tuple[str, Callable[[], LabelledDocument]]  # a document's place, and how to parse it
RecordParser = Callable[[dict[str, Any], str], Any]


def parse_record(record: dict[str, Any], doc_id: str) -> LabelledDocument:
    return (parse_docred if "sents" in record or "vertexSet" in record else parse_offsets)(record, doc_id)


def read_labelled(path: Path, parser: RecordParser = parse_record) -> list[Any]:
    """All bad labels of the file are reported together, each with its document and cause.

    The documents are `LabelledDocument`s, unless `parser` makes something else of a JSON record.
    """
    documents, problems = [], []
    for place, parse in _entries(_read_text(path), path, parser):
        try:
            documents.append(parse())
        except KeyError as error:
            problems.append(f"{place}: the field {error} is missing")
        except (AttributeError, TypeError) as error:
            problems.append(f"{place}: a field has the wrong type ({error})")
        except ValueError as error:
            problems.append(f"{place}: {error}")
    if problems:
        more = [f"and {len(problems) - _SHOWN_PROBLEMS} more"] if len(problems) > _SHOWN_PROBLEMS else []
        raise KgpipeError("\n  ".join([f"{path} has bad labels:", *problems[:_SHOWN_PROBLEMS], *more]))
    if not documents:
        raise KgpipeError(f"{path} holds no documents.")
    return documents


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise KgpipeError(f"{path} is not in UTF-8 or UTF-16 ({error}). Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise KgpipeError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _entries(text: str, path: Path, parser: RecordParser) -> Iterator[Entry]:
    lines = re.split(r"\r\n|[\r\n]", text)
    first = next(filter(str.strip, lines), "{").strip()
    if first[0] not in "[{":
        if not PASSAGE.fullmatch(first):
            raise KgpipeError(f"{path} is not DocRED JSON, JSON Lines or PubTator: it starts {first!r:.40}.")
        for doc_id, block in split_pubtator(lines):
            yield f"document {doc_id}", partial(parse_pubtator, block, doc_id)
        return
    try:
        whole = json.loads(text)
    except ValueError as error:
        if first[0] == "[":
            raise KgpipeError(f"{path} is not valid JSON: {error}.") from error
        for number, line in enumerate(lines, start=1):
            if line.strip():
                yield _line_entry(line, number, parser)
    else:
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], start=1):
            yield _record_entry(record, number, "record", parser)


def _line_entry(line: str, number: int, parser: RecordParser) -> Entry:
    try:
        return _record_entry(json.loads(line), number, "line", parser)
    except json.JSONDecodeError as error:
        return f"line {number}", partial(_refuse, f"not JSON ({error.msg} at column {error.colno})")


def _record_entry(record: Any, number: int, unit: str, parser: RecordParser) -> Entry:
    if not isinstance(record, dict):
        return f"{unit} {number}", partial(_refuse, "not a JSON object")
    doc_id = str(record.get("id", record.get("title", number)))
    return f"{unit} {number}, document {doc_id!r}", partial(parser, record, doc_id)


def _refuse(cause: str) -> LabelledDocument:
    raise ValueError(cause)
