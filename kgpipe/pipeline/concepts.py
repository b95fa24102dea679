"""Concept mode. It may be inherited, so its steps are always there; when it is off, no rows come."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kgpipe.link.concepts.stories import StoryDocument, story_number
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.writing import write_table
from kgpipe.store.tables import make_table

_PARTITIONS_A_FILE = 16  # concept links are far fewer than facts


class OnSubject(NamedTuple):
    subject: str
    document: StoryDocument


class InStory(NamedTuple):
    story: str
    document: StoryDocument


class LinkRow(NamedTuple):
    partition: int
    link: Any


def split_subject(_: Task, subject: str, rows: Iterable[OnSubject]) -> Iterator[InStory]:
    count = sum(1 for _ in rows)
    yield from (InStory(f"{story_number(row.document, count)} {subject}", row.document) for row in rows)


def find_concept_links(task: Task, _: str, rows: Iterable[InStory]) -> Iterator[LinkRow]:
    # SciPy and the lexicon would slow the start of every build, though most have no use for them.
    from kgpipe.link.concepts.links import link_story

    for link in link_story(row.document for row in rows):
        yield LinkRow(task.run.partition(min(link.subject_id, link.object_id)) // _PARTITIONS_A_FILE, link)


def write_concept_links(task: Task, partition: int, rows: Iterable[LinkRow]) -> None:
    best = {frozenset((link.subject_id, link.object_id)): link for link in sorted(row.link for row in rows)}
    links = sorted(best.values(), key=lambda link: (link.subject_id, link.object_id))
    write_table(
        task, "concept_links", partition, make_table("concept_links", (link._asdict() for link in links))
    )
