"""Raw text in, a knowledge graph out: `python -m pipelines.build_kg --input PATH --output DIR`.

The Beam graph is the same for every corpus and every run. All that differs, from the options that a run
inherits to the number of files it writes, is found while it runs, and reaches steps as the side input `run`.
"""

import sys

import kgpipe.transforms  # noqa: F401  (it must come before Beam, to hush a warning of Beam's)

# isort: split
import apache_beam as beam

from kgpipe.pipeline.changes import KEPT_REJECTS, CompareWithGraph
from kgpipe.pipeline.commit import Commit
from kgpipe.pipeline.concepts import WriteConceptLinks
from kgpipe.pipeline.decision import SizeSnapshot
from kgpipe.pipeline.documents import PROFILES, WriteDocuments
from kgpipe.pipeline.entities import WriteEntities
from kgpipe.pipeline.extracting import DOCUMENTS, EXTRACTIONS, TEXTS, Extract, GatherStored
from kgpipe.pipeline.facts import NAMED_MENTIONS, WriteFacts
from kgpipe.pipeline.inputs import ReadInput
from kgpipe.pipeline.linking import Link
from kgpipe.pipeline.plan import Plan
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.steps import TALLY


def compose(pipeline: beam.Pipeline, request: Request) -> None:
    planned = pipeline | Plan(request)
    run = planned["main"]
    changes = planned | ReadInput(run) | CompareWithGraph(run)
    # From here on the run knows its size. If nothing has changed, no rows flow until the commit.
    run = changes[TALLY] | SizeSnapshot(run)

    stored = changes | GatherStored(run)
    extracted = stored[TEXTS] | Extract(run, request)
    documents = {
        "documents": stored[DOCUMENTS],
        "reused": stored[EXTRACTIONS],
        "extracted": extracted[EXTRACTIONS],
        "rejects": changes[KEPT_REJECTS],
    } | WriteDocuments(run)

    linked = documents[PROFILES] | Link(run, request)
    entities = {**documents, **linked} | WriteEntities(run)
    facts = {**documents, **linked, **entities} | WriteFacts(run)
    concepts = facts[NAMED_MENTIONS] | WriteConceptLinks(run)

    stages = (changes, extracted, documents, linked, entities, facts, concepts)
    tuple(stage[TALLY] for stage in stages) | Commit(run)


if __name__ == "__main__":
    from kgpipe.cli.main import main

    sys.exit(main(["build", *sys.argv[1:]]))
