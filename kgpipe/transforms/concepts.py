"""Concept mode as a Beam transform."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from kgpipe.link.concepts.stories import StoryDocument, file_document, story_number
from kgpipe.schema import Schema


class LinkConcepts(beam.PTransform):
    """From `(doc_id, [(entity_id, name, type), ...])`, one for each document, to rows of `concept_links`.

    The list has a tuple for each mention. `schema` is a Schema, or a singleton side input that holds one.
    """

    def __init__(self, schema: "Schema | beam.pvalue.AsSingleton") -> None:
        super().__init__()
        self._schema = schema

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        return (
            documents
            | "FileBySubject" >> beam.FlatMap(_file_document, self._schema)
            | "GroupBySubject" >> beam.GroupByKey()
            | "SplitSubjects" >> beam.FlatMapTuple(_split_subject)
            | "GroupByStory" >> beam.GroupByKey()
            | "LinkStories" >> beam.FlatMapTuple(_link_story)
            | "KeepBestLink" >> beam.CombinePerKey(max)
            | "ToRows" >> beam.MapTuple(_row)
        )


def _file_document(document: tuple[str, Any], schema: Schema) -> list[tuple[str, StoryDocument]]:
    return file_document(*document, schema)


def _split_subject(
    subject: str, documents: Iterable[StoryDocument]
) -> Iterator[tuple[tuple[str, int], StoryDocument]]:
    # Two passes over the runner's iterable, so that a subject of every document is never held in memory.
    count = sum(1 for _ in documents)
    for document in documents:
        yield (subject, story_number(document, count)), document


def _link_story(
    _: tuple[str, int], documents: Iterable[StoryDocument]
) -> Iterator[tuple[tuple[str, str], Any]]:
    # SciPy and the lexicon would slow the start of every build, though most have no use for them.
    from kgpipe.link.concepts.links import link_story

    for link in link_story(documents):
        yield (min(link.subject_id, link.object_id), max(link.subject_id, link.object_id)), link


def _row(_: tuple[str, str], link: Any) -> dict[str, Any]:
    return link._asdict()
