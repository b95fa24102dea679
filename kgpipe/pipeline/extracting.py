"""Brings each document and its extraction to their part, running the model on texts that have none."""

import time
import uuid
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows

from kgpipe.pipeline.batches import of_batches
from kgpipe.pipeline.changes import TAKE_DOCUMENTS, TAKE_EXTRACTIONS
from kgpipe.pipeline.headers import stored_documents
from kgpipe.pipeline.monitor import monitor_of
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.steps import TALLY, Channels, Inbox, Receive, Stage, Step, Task
from kgpipe.store.extractions import CHECKPOINT_SCHEMA, encode_extraction
from kgpipe.store.parquet import read_parquet, write_parquet
from kgpipe.transforms.extraction import (
    BATCH_TOKENS,
    CHARACTERS_PER_TOKEN,
    ExtractionHandler,
    Model,
    Outcome,
    model_metadata,
)
from kgpipe.transforms.inference import RunInference

DOCUMENTS, EXTRACTIONS, TEXTS = "documents", "extractions", "texts"

_CHECKPOINT_SECONDS = 5


class GatherStored(Stage):
    """Copies documents and known extractions out of their holders, and deals out the texts that are left."""

    def expand(self, changes: Channels) -> Channels:
        gathered = (changes[TAKE_DOCUMENTS], changes[TAKE_EXTRACTIONS]) | Receive(
            _take_rows, self._run, sends=[DOCUMENTS, EXTRACTIONS, TEXTS]
        )
        return {channel: gathered[channel] for channel in (DOCUMENTS, EXTRACTIONS, TEXTS)}


class Extract(Stage):
    """The one step that wants a GPU. It lies between two shuffles, and loads no model until a text comes."""

    def __init__(self, run: beam.PCollection, request: Request) -> None:
        super().__init__(run)
        self._request = request

    def expand(self, texts: beam.PCollection) -> Channels:
        request = self._request
        model = self._run | "NameModel" >> beam.Map(_model_of)
        inference = RunInference(_WatchedHandler(request), model_metadata_pcoll=model)
        if request.accelerator:
            # Not on this whole stage: NameModel would draw the steps that it fuses with onto a GPU.
            inference = inference.with_resource_hints(accelerator=request.accelerator)
        outcomes = (
            ((texts,) | Receive(_load_texts, self._run, stage="extract"))["main"]
            | inference
            | "Accumulate" >> beam.ParDo(_Accumulate(request.launch_id))
        )
        saved = of_batches(outcomes) | Step(
            _save_extractions, self._run, sends=[EXTRACTIONS], stage="extract"
        )
        return {channel: saved[channel] for channel in (EXTRACTIONS, TALLY)}


class _WatchedHandler(ExtractionHandler):
    """Lets a launcher that is stopping wait for the model: a process that exits inside it aborts."""

    def __init__(self, request: Request) -> None:
        super().__init__(None, request.device, shared=request.distributed and request.device == "cuda")
        self._launch_id = request.launch_id

    def load_model(self) -> Model:
        with monitor_of(self._launch_id).step("extract"):
            return super().load_model()

    def run_inference(self, *arguments: Any, **keywords: Any) -> list[Outcome]:
        with monitor_of(self._launch_id).step("extract"):
            return super().run_inference(*arguments, **keywords)


def _take_rows(task: Task, holder: str, inbox: Inbox) -> None:
    run = task.run
    if not run.parts:
        return
    if wanted := list(inbox[TAKE_EXTRACTIONS]):
        extractions = read_parquet(task.storage, holder, ["extraction"])["extraction"].to_pylist()
        for row, doc_ids in wanted:
            for doc_id in doc_ids:
                task.send(EXTRACTIONS, run.part(doc_id), (doc_id, extractions[row], None))
        return

    documents = stored_documents(task, holder) if holder.endswith(".parquet") else task.read_spill(holder)
    batch_characters = BATCH_TOKENS[run.request.device] * CHARACTERS_PER_TOKEN
    characters = 0
    for header, waiting in sorted(inbox[TAKE_DOCUMENTS], key=lambda row: row[0].row):
        document, text_hash = documents[header.row], header.text_hash
        task.send(DOCUMENTS, run.part(header.doc_id), (document, header))
        if waiting:
            task.send(
                TEXTS, f"{holder}#{characters // batch_characters}", ((text_hash, waiting), document.text)
            )
            characters += len(document.text) + 1


def _model_of(run: Any) -> Any:
    return model_metadata(run.options["model"], run.model["fingerprint"])


def _load_texts(task: Task, _: str, inbox: Inbox) -> Iterator[Any]:
    return inbox[TEXTS]


class _Accumulate(beam.DoFn):
    """Passes outcomes on every few seconds: often enough that a kill loses little, and not a file each."""

    def __init__(self, launch_id: str) -> None:
        self._launch_id = launch_id

    def start_bundle(self) -> None:
        self._outcomes: list[Outcome] = []
        self._due = time.monotonic() + _CHECKPOINT_SECONDS

    def process(self, outcome: Any) -> Iterator[Any]:
        monitor = monitor_of(self._launch_id)
        monitor.advance("texts_done", 1)
        monitor.advance("characters_done", outcome.characters)
        self._outcomes.append(outcome)
        if time.monotonic() > self._due:
            outcomes = self._outcomes
            self.start_bundle()
            yield outcomes

    def finish_bundle(self) -> Iterator[Any]:
        if self._outcomes:
            yield GlobalWindows.windowed_value(self._outcomes)


def _save_extractions(task: Task, outcomes: list[Outcome]) -> None:
    rows = []
    for (text_hash, doc_ids), extraction, failure, _, seconds in outcomes:
        task.count("texts_extracted")
        task.count("model", round(seconds * 1e6), "microseconds")
        encoded = None
        if extraction is not None:
            encoded = encode_extraction(extraction)
            task.count("tokens", extraction.tokens)
            rows.append({"text_hash": text_hash, "extraction": encoded})
        for doc_id in doc_ids:
            task.send(EXTRACTIONS, task.run.part(doc_id), (doc_id, encoded, failure))
    path = f"work/{task.run.name}/{task.run.checkpoint_folder}/{uuid.uuid4().hex}.parquet"
    write_parquet(task.storage, path, pa.Table.from_pylist(rows, CHECKPOINT_SCHEMA))
