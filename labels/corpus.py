"""Reads the passages of `written/` and `real/`, and reports all their mistakes together."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from kgpipe.errors import KgpipeError
from labels.notation import Mark, Passage, parse_facts, parse_written, split_written

FOLDER = Path(__file__).parent
_HELD_OUT = 14  # one real document in this many


class Entry(NamedTuple):
    name: str
    passage: Passage
    held_out: bool


def read_passages(paths: Iterable[Path], data: Path | None) -> list[Entry]:
    """Without `data`, real passages get a text of placeholders, which is enough to check their form."""
    entries, problems = [], []
    for path in paths:
        try:
            for name, parse, held_out in _written(path) if path.suffix == ".txt" else _real(path, data):
                try:
                    entries.append(Entry(name, parse(), held_out))
                except ValueError as error:
                    problems.append(f"{path}, {name}: {error}")
        except (OSError, ValueError) as error:
            problems.append(f"{path}: {error}")
    if problems:
        raise KgpipeError("\n".join(problems))
    return entries


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def _written(path: Path) -> Iterator[tuple[str, Callable[[], Passage], bool]]:
    for line, marked, facts in split_written(path.read_text("utf-8")):
        yield f"{path.stem}:{line}", partial(parse_written, marked, facts), path.stem.startswith("validation")


def _real(path: Path, data: Path | None) -> Iterator[tuple[str, Callable[[], Passage], bool]]:
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        name = f"{record['corpus']}:{record['doc']}:{record['start']}"
        yield name, partial(_parse_real, record, data), zlib.crc32(record["doc"].encode()) % _HELD_OUT == 0


def _parse_real(record: dict[str, Any], data: Path | None) -> Passage:
    text = "x" * (record["end"] - record["start"])
    if data:
        text = _texts(record["corpus"], data).get(record["doc"], "")[record["start"] : record["end"]]
        if checksum(text) != record["crc32"]:
            raise ValueError(f"the text in {data} is not the one that was labelled")
    return parse_facts(text, map(Mark._make, record["marks"]), record["facts"])


@cache
def _texts(corpus: str, data: Path) -> dict[str, str]:
    from labels.sources import read_source

    return read_source(corpus, data)
