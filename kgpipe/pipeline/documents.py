"""Writes each part's documents and extractions, and reduces them to what later stages need: no whole text."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator

import apache_beam as beam
import pyarrow as pa

from kgpipe.facts.claims import Statement, find_statements, statements_table
from kgpipe.facts.mentions import mention_rows, mentions_table
from kgpipe.link.profiles.demonyms import separate_languages
from kgpipe.link.profiles.profile import Profile, profile_document
from kgpipe.pipeline.batches import of_batches
from kgpipe.pipeline.changes import KEPT_REJECTS, LAST_GOOD_KEPT
from kgpipe.pipeline.extracting import DOCUMENTS, EXTRACTIONS
from kgpipe.pipeline.headers import Header, stored_documents
from kgpipe.pipeline.steps import TALLY, Channels, Inbox, Receive, Stage, Task
from kgpipe.records import Document, Extraction, Reject
from kgpipe.store.extractions import STATE_SCHEMA, decode_extraction, record_hash, state_file
from kgpipe.store.ids import Names, names_of
from kgpipe.store.parquet import read_parquet
from kgpipe.store.tables import document_row, make_table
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
    for document, header in sorted(inbox[DOCUMENTS], key=lambda row: row[1].doc_id):
        encoded, failure = extractions[header.doc_id]
        if encoded is None:
            reject = Reject(header.source, MODEL_FAILURE, failure + LAST_GOOD_KEPT * bool(header.last_good))
            task.tally.add_reject(reject)
            task.send(KEPT_REJECTS, 0, reject)
            document, header, encoded = _after_failure(task, document, header)
        document = dataclasses.replace(document, doc_id=header.doc_id, source=header.source)
        doc_id, text, text_hash = header.doc_id, document.text, header.text_hash
        extraction = decode_extraction(encoded, text) if encoded else Extraction()
        extraction = separate_languages(text, extraction, run.schema)
        documents.append(document_row(document))
        state.append(header._replace(record_hash=record_hash(document) if encoded else "").state_row(encoded))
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


def _after_failure(task: Task, document: Document, header: Header) -> tuple[Document, Header, str | None]:
    """The last version that the model could read. Without one the text stays, to be tried again."""
    if (good := header.last_good) is None:
        return dataclasses.replace(document, flags=(*document.flags, MODEL_FAILURE)), header, None
    extractions = read_parquet(task.storage, state_file(good.holder), ["extraction"])["extraction"]
    return stored_documents(task, good.holder)[good.row], good, extractions[good.row].as_py()


def _write_rejects(task: Task, part: int, inbox: Inbox) -> None:
    if task.run.parts:
        rows = sorted(inbox[KEPT_REJECTS], key=dataclasses.astuple)
        task.write_table("rejects", part, make_table("rejects", map(dataclasses.asdict, rows)))
