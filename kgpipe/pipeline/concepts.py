"""Finds and writes concept links."""

from typing import Any

import apache_beam as beam

from kgpipe.pipeline.linking import schema_of
from kgpipe.pipeline.steps import TALLY, Channels, Stage, Step, Task
from kgpipe.store.tables import make_table
from kgpipe.transforms.concepts import LinkConcepts

# Concept links are far fewer than facts.
_PARTS_A_FILE = 16


class WriteConceptLinks(Stage):
    """Always in the graph, since concept mode may be inherited. When it is off, nothing comes in."""

    def expand(self, mentions: beam.PCollection) -> Channels:
        written = (
            mentions
            | LinkConcepts(beam.pvalue.AsSingleton(self._run | beam.Map(schema_of)))
            | beam.Map(_by_file, beam.pvalue.AsSingleton(self._run))
            | beam.GroupByKey()
            | Step(_write_links, self._run, stage="write")
        )
        return {TALLY: written[TALLY]}


def _by_file(link: Any, run: Any) -> tuple[int, Any]:
    return run.part(link["subject_id"]) // _PARTS_A_FILE, link


def _write_links(task: Task, group: Any) -> None:
    part, links = group
    rows = sorted(links, key=lambda link: (link["subject_id"], link["object_id"]))
    task.write_table("concept_links", part, make_table("concept_links", rows))
