"""Reads relations files and the bundled sets, and reports all their mistakes together."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kgpipe.errors import KgpipeError
from kgpipe.extract.described.checks import check_references, name_key, parse_table
from kgpipe.extract.described.definition import Definition
from kgpipe.schema import Schema
from kgpipe.text.decoding import decode_file
from kgpipe.text.printing import counted, printable

SETS = {path.stem: path for path in sorted((Path(__file__).parent / "sets").glob("*.toml"))}


class Source(NamedTuple):
    name: str  # a bundled set's, a file's full path, or a URI
    tables: dict[str, Any]  # by the relation's name
    fault: str = ""  # why there are none


Named = str | os.PathLike[str] | Sequence[str | os.PathLike[str] | Source]


def _read_bytes(path: str) -> bytes:
    return Path(path).read_bytes()


def source_name(given: str) -> str:
    """A name that is no file is a bundled set, even beside a folder of that name."""
    path = os.path.expanduser(given.removeprefix("file://"))
    if os.path.exists(path) and not os.path.isdir(path):
        return os.path.abspath(path)
    return given.lower() if given.lower() in SETS else given


def read_sources(given: Named, read_bytes: Callable[[str], bytes] = _read_bytes) -> list[Source]:
    """Those that were read before, as on another machine, stay as they are."""
    return [
        each if isinstance(each, Source) else read_source(source_name(os.fspath(each)), read_bytes)
        for each in ([given] if isinstance(given, str | os.PathLike) else given)
    ]


def read_source(name: str, read_bytes: Callable[[str], bytes] = _read_bytes) -> Source:
    try:
        text = decode_file(SETS[name].read_bytes() if name in SETS else read_bytes(name), "it")
        text = re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")  # as pasted from a web page
        tables = json.loads(json.dumps(tomllib.loads(text), default=str))  # a manifest can hold no date
    except (FileNotFoundError, IsADirectoryError):
        return Source(name, {}, f"this is neither a file nor a bundled set ({', '.join(SETS)})")
    except OSError as error:
        return Source(name, {}, f"it cannot be read: {error.strerror or error}")
    except KgpipeError:
        return Source(name, {}, "it is not text. Save it as TOML, in UTF-8")
    except tomllib.TOMLDecodeError as error:
        remedy = '. Write straight quotes ("), not curly ones' * ("“" in text)
        return Source(name, {}, f"it is not TOML: {error}{remedy}")
    return Source(name, tables, "" if tables else "it defines no relation")


def read_definitions(sources: Iterable[Source], schema: Schema | None) -> dict[str, Definition]:
    """By name, in order. A file's relation takes the place of a bundled one of its name.

    Without the model's `schema`, its types and relations go unchecked.
    """
    problems = []
    found: dict[str, tuple[str, str, Definition]] = {}  # by the name's key: the name, and its source
    for source in sorted(sources, key=lambda source: source.name in SETS):
        problems += [f"{source.name}: {source.fault}"] * bool(source.fault)
        for name, table in source.tables.items():
            other_name, other_source, other = found.get(name_key(name), ("", "", None))
            if other and source.name in SETS:
                continue
            definition, faults = parse_table(name, table, schema)
            if other and (other_name, other) != (name, definition):
                faults.append(f"the name clashes with [{other_name}] in {other_source}. Rename one of them")
            problems += (f"{source.name} [{name}]: {fault}" for fault in faults)
            found.setdefault(name_key(name), (name, source.name, definition))
    definitions = {name: definition for name, _, definition in sorted(found.values(), key=lambda row: row[0])}
    if schema:
        known = {*definitions, *schema.relations}
        for name, where, definition in found.values():
            problems += (f"{where} [{name}]: {fault}" for fault in check_references(definition, known))
    if problems:
        heading = f"The relations have {counted(len(problems), 'mistake')} (see docs/relations.md):"
        raise KgpipeError("\n".join([heading, *(f"  {printable(problem)}" for problem in problems)]))
    return definitions
