"""The notation of GUIDE.md: marked names, and lines of facts. A ValueError says what is wrong."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from labels.vocabulary import MEANINGS

_MARK = re.compile(r"\[([^\[\]|]+)\|([POLMDN]\d+)\]")
_FACT = re.compile(r'([A-Z]\d+) (\w+) (?:([A-Z]\d+)|"([^"]+)")(?: (ended|denied|uncertain))?(?: @(\d+))?')


class Mark(NamedTuple):
    start: int
    end: int
    entity: str  # a type letter and a number


class Fact(NamedTuple):
    subject: str
    relation: str
    object: str
    status: str = "stated"
    sentence: int | None = None  # from 1

    def __str__(self) -> str:
        status = "" if self.status == "stated" else f" {self.status}"
        sentence = f" @{self.sentence}" if self.sentence else ""
        return f"{self.subject} {self.relation} {self.object}{status}{sentence}"


@dataclass(frozen=True)
class Passage:
    text: str
    marks: tuple[Mark, ...]
    facts: tuple[Fact, ...]


def split_written(content: str) -> Iterator[tuple[int, str, str]]:
    """Each passage's last line number, marked text and facts."""
    lines: list[str] = []
    for number, line in enumerate(content.splitlines(), start=1):
        if line.startswith(">"):
            yield number, "\n".join(lines).strip(), line[1:]
            lines = []
        else:
            lines.append(line)
    if "".join(lines).strip():
        raise ValueError("the last passage has no line of facts")


def parse_written(marked: str, facts: str) -> Passage:
    text, marks, done = "", [], 0
    for match in _MARK.finditer(marked):
        text += marked[done : match.start()]
        marks.append(Mark(len(text), len(text) + len(match[1]), match[2]))
        text, done = text + match[1], match.end()
    text += marked[done:]
    if stray := re.search(r".{0,20}[\[\]].{0,20}", text):
        raise ValueError(f"a mark is malformed near {stray[0]!r}")
    return parse_facts(text, marks, facts)


def parse_facts(text: str, given: Iterable[Mark], line: str) -> Passage:
    """A title in quotes becomes a mark of its own, at the place nearest to its bearer."""
    marks, facts, problems = sorted(given), [], []
    if not text:
        raise ValueError("the text is empty")
    for before, mark in zip([Mark(0, 0, ""), *marks], marks, strict=False):
        name = text[mark.start : mark.end]
        if mark.start < before.end or mark.end > len(text) or not name or name != name.strip():
            problems.append(f"the mark of {mark.entity} at {mark.start} is empty, padded or overlaps another")
    for written in filter(None, (" ".join(part.split()) for part in line.split(";"))):
        try:
            facts.append(_parse_fact(written, text, marks))
        except ValueError as error:
            problems.append(f"`{written}`: {error}")
    if problems:
        raise ValueError("; ".join(problems))
    return Passage(text, tuple(sorted(marks)), tuple(dict.fromkeys(facts)))


def _parse_fact(written: str, text: str, marks: list[Mark]) -> Fact:
    if not (match := _FACT.fullmatch(written)):
        raise ValueError("it is not SUBJECT relation OBJECT, with perhaps a status and then @N")
    subject, relation, target, title, status, sentence = match.groups()
    if relation not in MEANINGS:
        raise ValueError("the guide has no such relation")
    for entity in filter(None, (subject, target)):
        if all(mark.entity != entity for mark in marks):
            raise ValueError(f"{entity} is not marked")
    meaning = MEANINGS[relation]
    if subject[0] not in meaning.subjects or (target or "T")[0] not in meaning.objects:
        raise ValueError(f"{relation} goes from {'/'.join(meaning.subjects)} to {'/'.join(meaning.objects)}")
    if subject == target:
        raise ValueError("both ends are the same")
    target = target or _mark_title(title, subject, text, marks)
    return Fact(subject, relation, target, status or "stated", int(sentence) if sentence else None)


def _mark_title(title: str, bearer: str, text: str, marks: list[Mark]) -> str:
    names = [mark for mark in marks if mark.entity == bearer]
    titles = {(mark.start, mark.end): mark.entity for mark in marks if mark.entity[0] == "T"}
    places = [
        match.span()
        for match in re.finditer(rf"(?<!\w){re.escape(title)}(?!\w)", text)
        if match.span() in titles or not any(m.start < match.end() and match.start() < m.end for m in marks)
    ]
    if not places:
        raise ValueError("the title is not in the text, in that spelling and outside all marks")
    place = min(places, key=lambda at: min(max(at[0] - name.end, name.start - at[1]) for name in names))
    if place not in titles:
        titles[place] = f"T{len(titles) + 1}"
        marks.append(Mark(*place, titles[place]))
    return titles[place]
