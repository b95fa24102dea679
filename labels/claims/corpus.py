"""Reads the passages that are labelled with claims, and reports all their mistakes together."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kgpipe.errors import KgpipeError
from labels import corpus
from labels.claims.notation import Claim, parse_claims
from labels.notation import Passage, parse_written, split_written

FOLDER = Path(__file__).parent


class Entry(NamedTuple):
    name: str
    passage: Passage
    held_out: bool
    claims: list[Claim]


def read_claims(paths: Iterable[Path], data: Path | None) -> list[Entry]:
    """A line of `real/` is the name of a passage of the main corpus, then `>` and its claims."""
    entries = []
    problems: list[str] = []
    for path in paths:
        for name, marked, line in _lines(path, problems):
            try:
                if path.parent.name != "real":
                    entry = corpus.Entry(name, parse_written(marked, ""), path.stem.startswith("validation"))
                elif marked in _real_passages(data):
                    entry = _real_passages(data)[marked]
                else:
                    raise ValueError("the main corpus has no such passage")
                entries.append(Entry(*entry, parse_claims(line, {m.entity for m in entry.passage.marks})))
            except ValueError as error:
                problems.append(f"{path}, {name}: {error}")
    if problems:
        raise KgpipeError("\n".join(problems))
    return entries


def _lines(path: Path, problems: list[str]) -> Iterator[tuple[str, str, str]]:
    try:
        content = path.read_text("utf-8")
        if path.parent.name == "real":
            content = content.replace(" >", "\n>")
        for number, marked, line in split_written(content):
            yield marked if path.parent.name == "real" else f"{path.stem}:{number}", marked, line
    except (OSError, ValueError) as error:
        problems.append(f"{path}: {error}")


@cache
def _real_passages(data: Path | None) -> dict[str, corpus.Entry]:
    entries = corpus.read_passages(sorted(corpus.FOLDER.glob("real/*.jsonl")), data)
    return {entry.name: entry for entry in entries}
