"""Runs the model on batches of documents."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.utils.shared import Shared

from kgpipe.extract.described.files import Named, Source, read_sources
from kgpipe.pipeline.files import read_named_file
from kgpipe.pipeline.models import BATCH_CHARACTERS, MODEL_FAILURE, Model
from kgpipe.pipeline.relations import check_sources
from kgpipe.pipeline.runners.options import storage_options
from kgpipe.records import Reject
from kgpipe.store import buckets


class ExtractDocuments(beam.PTransform):
    """Documents in; out come two collections: (Document, Extraction) pairs, and a Reject for each failure."""

    def __init__(
        self, model: str | os.PathLike[str] = "fast", device: str = "auto", relations: Named = ()
    ) -> None:
        super().__init__()
        self._model, self._device = os.fspath(model), device
        self._relations = relations

    def expand(self, documents: Any) -> Any:
        size = BATCH_CHARACTERS.get(self._device, BATCH_CHARACTERS["cpu"])
        of_storage = storage_options(documents.pipeline.options.get_all_options(drop_default=True))
        buckets.add_options(of_storage)
        # Read here, since workers need nothing from this disk.
        sources = read_sources(self._relations, partial(read_named_file, local_files={}))
        check_sources(sources, self._model)
        outputs = (
            documents
            | beam.BatchElements(size, size, element_size_fn=_characters)
            | beam.ParDo(_Extract(self._model, self._device, sources, of_storage)).with_outputs(
                "rejects", main="extracted"
            )
        )
        return outputs.extracted, outputs.rejects


def _characters(document: Any) -> int:
    return len(document.text) + 1


class _Extract(beam.DoFn):
    def __init__(self, model: str, device: str, sources: list[Source], of_storage: dict[str, Any]) -> None:
        self._name, self._device, self._of_storage = model, device, of_storage
        self._sources = sources
        self._shared = Shared()  # by the threads of a process

    def setup(self) -> None:
        buckets.add_options(self._of_storage)
        self._model = self._shared.acquire(lambda: Model(self._name, self._device, relations=self._sources))

    def process(self, documents: Any) -> Iterator[Any]:
        results = self._model.extract([document.text for document in documents])
        for document, result in zip(documents, results, strict=True):
            if isinstance(result, str):
                yield beam.TaggedOutput("rejects", Reject(document.source, MODEL_FAILURE, result))
            else:
                yield document, result
