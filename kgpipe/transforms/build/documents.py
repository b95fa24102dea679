"""Writes each part's documents and extractions, and reduces them to what later stages need: no whole text."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator

import apache_beam as beam
import pyarrow as pa

from kgpipe.graph.mentions import mention_rows, mentions_table
from kgpipe.graph.statements import Statement, find_statements, statements_table
from kgpipe.graph.store.extractions import STATE_SCHEMA, decode_extraction, record_hash
from kgpipe.graph.store.ids import Names, names_of
from kgpipe.graph.tables import document_row, make_table
from kgpipe.linking.demonyms import separate_languages
from kgpipe.linking.profiles import Profile, profile_document
from kgpipe.records import Extraction, Reject
from kgpipe.transforms.build.batches import of_batches
from kgpipe.transforms.build.changes import KEPT_REJECTS
from kgpipe.transforms.build.extracting import DOCUMENTS, EXTRACTIONS
from kgpipe.transforms.build.steps import TALLY, Channels, Inbox, Receive, Stage, Task
from kgpipe.transforms.extraction import MODEL_FAILURE

PROFILES, CLUSTERS, FINDINGS = "profiles", "clusters", "findings"


class WriteDocuments(Stage):
    def expand(self, channels: Channels) -> Channels:
        rejects = channels["rejects"]
        written = (channels["documents"], channels["reused"], channels["extracted"]) | Receive(
            _write_documents, self._run, sends=[CLUSTERS, FINDINGS, KEPT_REJECTS], stage="store"
        )
        listed = (rejects, written[KEPT_REJECTS]) | Receive(_write_rejects, self._run)
        return {
            PROFILES: of_batches(written["main"]),
            CLUSTERS: written[CLUSTERS],
            FINDINGS: written[FINDINGS],
            TALLY: (written[TALLY], listed[TALLY]) | beam.Flatten(),
        }


def cluster_names(mentions: Iterable[tuple[int, str]]) -> dict[int, Names]:
    texts = defaultdict(list)
    for cluster, text in mentions:
        texts[cluster].append(text)
    return {cluster: names_of(found) for cluster, found in texts.items()}


def _write_documents(task: Task, part: int, inbox: Inbox) -> Iterator[list[Profile]]:
    run = task.run
    extractions = {doc_id: (encoded, failure) for doc_id, encoded, failure in inbox[EXTRACTIONS]}
    documents, state = [], []
    mentions = []
    statements: list[Statement] = []
    profiles: list[Profile] = []
    for document, text_hash in sorted(inbox[DOCUMENTS], key=lambda row: row[0].doc_id):
        doc_id, text = document.doc_id, document.text
        encoded, failure = extractions[doc_id]
        if encoded is None:
            # The text stays, since the graph may hold the only copy, and the next run tries it again.
            document = dataclasses.replace(document, flags=(*document.flags, MODEL_FAILURE))
            reject = Reject(document.source, MODEL_FAILURE, failure)
            task.tally.add_reject(reject)
            task.send(KEPT_REJECTS, 0, reject)
        extraction = decode_extraction(encoded, text) if encoded else Extraction()
        extraction = separate_languages(text, extraction, run.schema)
        documents.append(document_row(document))
        row = (
            doc_id,
            document.source,
            len(text),
            record_hash(document) if encoded else "",
            text_hash,
            encoded,
        )
        state.append(dict(zip(STATE_SCHEMA.names, row, strict=True)))
        mentions += mention_rows(document, extraction, run.options["min_confidence"])
        statements += find_statements(document, extraction, run.schema, run.options["min_confidence"])
        profiles += profile_document(doc_id, text, extraction, run.schema)
        names = cluster_names(
            (m.cluster, m.text) for m in extraction.mentions if not run.schema.types[m.type].is_literal
        )
        task.send(CLUSTERS, part, (doc_id, text_hash, names))

    for mark in {mark for profile in profiles for mark in run.linking.link_rules.sides_naming(profile)}:
        task.tally.add_match(*mark)
    task.write_table("documents", part, make_table("documents", documents))
    task.write_part("extractions", part, pa.Table.from_pylist(state, STATE_SCHEMA))
    task.send(FINDINGS, part, (mentions_table(mentions), statements_table(statements)))
    yield profiles


def _write_rejects(task: Task, part: int, inbox: Inbox) -> None:
    if task.run.parts:
        rows = sorted(inbox[KEPT_REJECTS], key=dataclasses.astuple)
        task.write_table("rejects", part, make_table("rejects", map(dataclasses.asdict, rows)))
