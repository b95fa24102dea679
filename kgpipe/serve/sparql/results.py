"""A query's results as a table for people, or in the W3C's CSV and JSON result formats."""

import csv
import json
import re
import unicodedata
from collections.abc import Mapping
from itertools import chain, islice
from typing import Any, BinaryIO, TextIO, cast

import pyoxigraph as ox

from kgpipe.facts.literals import STRING
from kgpipe.serve.exports.spreadsheet import as_text, write_rows
from kgpipe.serve.sparql.store import Solutions, Term
from kgpipe.store.rdf.vocabulary import compact_iri
from kgpipe.text.printing import printable

# Column widths come from these, so that a huge result streams.
_ROWS_MEASURED = 1000
_WIDEST_COLUMN = 60
_VALUE = re.compile(r"-?[\d.]+(?:[eE]-?\d+)?|\d{4}-[\d:.TZ+-]+|true|false")


def write_table(result: Solutions | bool, prefixes: Mapping[str, str], out: TextIO) -> int:
    """Returns the number of rows."""
    if isinstance(result, bool):
        print(str(result).lower(), file=out)
        return 1
    rows = ([printable(_short(term, prefixes)) for term in row] for row in result.rows)
    first = list(islice(rows, _ROWS_MEASURED))
    widths = [
        min(_WIDEST_COLUMN, max(map(_width, cells))) for cells in zip(result.variables, *first, strict=True)
    ]
    count = -2
    for row in chain([result.variables, ["-" * width for width in widths]], first, rows):
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(cells).rstrip(), file=out)
        count += 1
    return count


def write_csv(result: Solutions | bool, out: TextIO) -> None:
    """Values are exact, unless they go straight to a terminal."""
    writer = csv.writer(out)
    if isinstance(result, bool):
        writer.writerow([str(result).lower()])
        return
    shown = printable if out.isatty() else str
    writer.writerow(result.variables)
    writer.writerows([shown(_text(term)) for term in row] for row in result.rows)


def write_spreadsheet(result: Solutions | bool, out: BinaryIO) -> None:
    if isinstance(result, bool):
        write_rows([str(result).lower()], [], out)
    else:
        write_rows(result.variables, (list(map(_cell, row)) for row in result.rows), out)


def write_turtle(result: Solutions, prefixes: Mapping[str, str], out: TextIO) -> None:
    """Exact, unless it goes straight to a terminal."""
    triples = (ox.Triple(*cast(Any, row)) for row in result.rows)
    if out.isatty():
        text = ox.serialize(triples, format=ox.RdfFormat.TURTLE, prefixes=dict(prefixes)) or b""
        out.writelines(f"{printable(line.expandtabs(4))}\n" for line in text.decode().split("\n"))
    else:
        ox.serialize(triples, out.buffer, ox.RdfFormat.TURTLE, prefixes=dict(prefixes))


def write_json(result: Solutions | bool, out: TextIO) -> None:
    if isinstance(result, bool):
        print(json.dumps({"head": {}, "boolean": result}), file=out)
        return
    out.write(f'{{"head": {json.dumps({"vars": result.variables})}, "results": {{"bindings": [')
    for number, row in enumerate(result.rows):
        binding = {
            name: _json(term) for name, term in zip(result.variables, row, strict=True) if term is not None
        }
        out.write(("," if number else "") + "\n" + json.dumps(binding))
    out.write("\n]}}\n")


def _text(term: Term | None) -> str:
    if term is None:
        return ""
    return term.value if isinstance(term, ox.NamedNode | ox.Literal) else str(term)


def _cell(term: Term | None) -> str:
    """Only a well-formed number, date or truth value is left for the spreadsheet to read as one."""
    is_typed = isinstance(term, ox.Literal) and not term.language and term.datatype.value != STRING
    return _text(term) if is_typed and _VALUE.fullmatch(_text(term)) else as_text(_text(term))


def _short(term: Term | None, prefixes: Mapping[str, str]) -> str:
    if not isinstance(term, ox.NamedNode):
        return _text(term)
    return compact_iri(term.value, prefixes) or str(term)


def _json(term: Term) -> dict[str, Any]:
    if isinstance(term, ox.Triple):
        parts = {"subject": term.subject, "predicate": term.predicate, "object": term.object}
        return {"type": "triple", "value": {name: _json(part) for name, part in parts.items()}}
    if not isinstance(term, ox.Literal):
        return {"type": "uri" if isinstance(term, ox.NamedNode) else "bnode", "value": term.value}
    literal = {"type": "literal", "value": term.value}
    if term.language:
        return literal | {"xml:lang": term.language}
    return literal if term.datatype.value == STRING else literal | {"datatype": term.datatype.value}


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )
