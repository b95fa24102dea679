"""Records and whole files as documents, with their ids."""

import datetime
import json
import math
import re
from dataclasses import dataclass, field, replace
from typing import Any

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.dates import iso_date
from kgpipe.read.records.fields import Fields, Record, choose_fields
from kgpipe.read.records.ids import plain_id, text_id
from kgpipe.read.records.language import is_other_language
from kgpipe.records import Document
from kgpipe.text.decoding import decode, escape_surrogates, replace_surrogates


@dataclass(frozen=True, slots=True)
class Prose:
    """What a file of one document holds."""

    text: str
    metadata: Record = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    fault: Fault | None = None  # a part of the file was lost


def file_document(prose: Prose, source: str, options: ReadOptions) -> Document:
    record = {**prose.metadata, "text": prose.text, "id": source}
    fields = choose_fields(tuple(record), ReadOptions("text", "id", options.carry_fields))
    flags = (*prose.flags, "incomplete") if prose.fault else prose.flags
    return _document(source, source, _text(prose.text, "text"), record, fields, flags, options)


def record_document(
    record: Record, source: str, options: ReadOptions, fields: Fields, day_first: bool | None
) -> Document:
    text = _text(record.get(fields.text), fields.text)
    given_id = as_string(record.get(fields.id)).strip() if fields.id is not None else ""
    doc_id = escape_surrogates(plain_id(given_id)) or text_id(text)
    if "<" in text or "&" in text:
        from kgpipe.read.formats.markup.html_tree import without_markup

        text = without_markup(text)  # the id stays that of the text as it was given
    document = _document(doc_id, source, text, record, fields, (), options, day_first)
    return document if given_id else replace(document, has_hashed_id=True)


def _document(
    doc_id: str,
    source: str,
    text: str,
    record: Record,
    fields: Fields,
    flags: tuple[str, ...],
    options: ReadOptions,
    day_first: bool | None = None,
) -> Document:
    def value(name: str | None) -> str:
        return "" if name is None else replace_surrogates(as_string(record.get(name)))

    carried = {escape_surrogates(asked): value(name) for asked, name in fields.carried}
    given_date = value(fields.date).strip()
    date = iso_date(given_date, day_first)
    if given_date and not date:
        carried.setdefault("date", given_date)  # such as 01/02/2024, which we neither guess nor drop
        flags = (*flags, "ambiguous_date") if re.search(r"\d[-/.]\w+[-/.]\d", given_date) else flags
    if options.language and is_other_language(text, options.language):
        flags = (*flags, "other_language")
    return Document(
        doc_id=doc_id,
        source=source,
        text=text,
        title=value(fields.title).strip() or None,
        url=value(fields.url).strip() or None,
        date=date,
        fields=tuple((name, given) for name, given in carried.items() if given),
        flags=flags,
        version=value(fields.version).strip() or None,
        updated=iso_date(value(fields.updated).strip(), day_first),
    )


def _text(value: Any, name: str) -> str:
    if isinstance(value, bytes):
        value = decode(value)
    elif isinstance(value, list) and all(isinstance(paragraph, str) for paragraph in value):
        value = "\n\n".join(value)
    if not isinstance(value, str):
        kind = "null" if value is None else f"a value of type {type(value).__name__}"
        raise Fault("no_text", f"the field {name!r} holds {kind}, not text")
    if len(value) > limits.TEXT_CHARACTERS:
        raise Fault(
            "too_large",
            f"the text has {len(value):,} characters, and the limit is {limits.TEXT_CHARACTERS:,}; split it",
        )
    return replace_surrogates(value)


def as_string(value: Any) -> str:
    """The same string for a value in any format: 7, 7.0 and "7" are one id."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, dict) and len(value) == 1 and next(iter(value)) in ("$oid", "$date"):
        return as_string(*value.values())  # as MongoDB exports them
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=as_string)
    return str(value)
