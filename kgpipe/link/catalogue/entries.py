"""Reads a catalogue of known entities, a row at a time."""

import gzip
import json
import math
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.sheets import Row, column_name, refuse, sheet_rows
from kgpipe.link.names.folding import tidy
from kgpipe.schema import Schema
from kgpipe.text.decoding import decode_lines

_SYNONYMS = {"iri": "id", "uri": "id", "label": "name", "alias": "aliases"}
_KINDS = ("person", "organization", "place", "other")
_MOST_PROBLEMS = 1000
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+")
_HEAD_LINES = 100

ENTRY_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("name", pa.string()),
        ("aliases", pa.list_(pa.string())),
        ("type", pa.string()),
        ("description", pa.string()),
        ("popularity", pa.float64()),
    ]
)


class CatalogueEntry(NamedTuple):
    id: str
    name: str
    aliases: tuple[str, ...] = ()
    type: str = ""  # one of the schema's, or a kind
    description: str = ""
    popularity: float | None = None  # page views a month


def read_catalogue(file: BinaryIO, source: str, schema: Schema) -> Iterator[CatalogueEntry]:
    """Mistakes are raised together, after the last row."""
    types = {name: name for name in ("", *_KINDS)} | {
        column_name(spelling): name
        for name, described in schema.types.items()
        for spelling in (described.label, described.iri, name)
        if not described.is_literal
    }
    seen = array("q")  # for each entry: a hash of its id, a hash of it all, and its line
    problems: list[str] = []
    for line, row in _rows(file, source):
        aliases, popularity = row.get("aliases", ""), row.get("popularity", "")
        entry = CatalogueEntry(
            row.get("id", ""),
            tidy(row.get("name", "")),
            tuple(filter(None, map(str.strip, aliases.split("|" if "|" in aliases else ";")))),
            types.get(column_name(row.get("type", "")).replace("organisation", "organization"), "?"),
            row.get("description", ""),
            _number(popularity),
        )
        if not entry.id or not entry.name:
            problems.append(f"line {line} needs both id and name")
        elif entry.type == "?":
            known = ", ".join(sorted(set(types.values()) - {""}))
            problems.append(f"line {line} has the type {row['type']!r}, not one of {known}")
        elif popularity and entry.popularity is None:
            problems.append(f"line {line} has the popularity {popularity!r}, not a number such as 12000")
        else:
            seen.extend((hash(entry.id), hash(entry), line))
            yield entry
        if len(problems) == _MOST_PROBLEMS:
            break
    refuse(source, problems + _repeated_ids(seen))


def _number(text: str) -> float | None:
    if _THOUSANDS.fullmatch(text):  # a count has no three decimals
        return float(re.sub(r"\D", "", text))
    try:
        return value if 0 <= (value := float(text)) < math.inf else None
    except ValueError:
        return None


def _repeated_ids(seen: "array[int]") -> list[str]:
    rows = np.frombuffer(seen, np.int64).reshape(-1, 3)
    ids, entries, lines = rows[np.argsort(rows[:, 0], kind="stable")].T
    clashes = np.flatnonzero((ids[1:] == ids[:-1]) & (entries[1:] != entries[:-1]))[:_MOST_PROBLEMS]
    return [
        f"line {again} uses the id of line {first} again (put further names under aliases)"
        for again, first in sorted(zip(lines[clashes + 1], lines[clashes], strict=True))
    ]


def _rows(file: BinaryIO, source: str) -> Iterator[Row]:
    signature = file.read(4)
    file.seek(0)
    try:
        if signature == b"PAR1":
            batches = pq.ParquetFile(file).iter_batches(use_threads=False)
            yield from _of_records(enumerate((row for b in batches for row in b.to_pylist()), 1), source)
            return
        is_packed = signature.startswith(b"\x1f\x8b")
        lines = decode_lines(cast(BinaryIO, gzip.open(file)) if is_packed else file, source)  # noqa: SIM115
        head = list(islice(lines, _HEAD_LINES))
        lines, opening = chain(head, lines), "".join(head).lstrip()[:1]
        if opening == "[":  # its items count as lines
            yield from _of_records(enumerate(_parse_json("".join(lines), source, 1), 1), source)
        elif opening == "{":
            numbered = ((line, text) for line, text in enumerate(lines, 1) if text.strip())
            yield from _of_records(
                ((n, _parse_json(text.strip(), source, n)) for n, text in numbered), source
            )
        else:
            yield from sheet_rows(lines, source, ("id", "name"), _SYNONYMS)
    except (pa.ArrowInvalid, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KgpipeError(f"{source} is damaged: {error}. Write it again.") from error


def _of_records(records: Iterable[tuple[int, Any]], source: str) -> Iterator[Row]:
    columns: dict[str, str] = {}
    for line, record in records:
        if not isinstance(record, dict):
            refuse(source, [f"line {line} is not an object"])
        for key in record.keys() - columns.keys():
            columns[key] = _SYNONYMS.get(column_name(key), column_name(key))
        yield line, {columns[key]: _cell(value) for key, value in record.items()}


def _parse_json(text: str, source: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise KgpipeError(
            f"{source} is not valid JSON on line {line}: {getattr(error, 'msg', error)}."
        ) from error


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "".join(_cell(item) + "|" for item in value)
    return "" if value is None else str(value).encode(errors="replace").decode().strip()
