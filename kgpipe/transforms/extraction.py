"""Runs the model through `RunInference`."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import apache_beam as beam

from kgpipe.errors import KgpipeError, MachineFailure
from kgpipe.records import Document, Extraction, Reject
from kgpipe.store.extractions import digest
from kgpipe.transforms.composite import Composite
from kgpipe.transforms.inference import ModelHandler, ModelMetadata, RunInference
from kgpipe.transforms.models import local_model

MODEL_FAILURE = "model_failure"

# A CPU reads documents one by one, so its batches only need to be short enough for steady progress.
BATCH_TOKENS = {"cpu": 4_000, "cuda": 200_000}
CHARACTERS_PER_TOKEN = 4
_BATCH_DOCUMENTS = 1_024
# PyTorch and ONNX Runtime raise these as plain runtime errors. A short text may pass where memory is tight.
_OF_THE_MACHINE = re.compile(r"cuda|cublas|cudnn|nccl|out of memory|allocat|bad_alloc", re.IGNORECASE)
_PROBE = "Ada Quill works for Acme in Oslo."


class Outcome(NamedTuple):
    key: Any
    extraction: Extraction | None
    failure: str | None
    characters: int
    seconds: float


class Model:
    """A loaded model. Worker processes may share it through a proxy, so all its work is one method."""

    def __init__(self, name: str, device: str, fingerprint_digest: str | None) -> None:
        from kgpipe.extract.extractor import Extractor

        # A runner keeps every core busy with bundles, so more threads would only contend.
        self._extractor = Extractor(local_model(name), device, threads=1)
        if fingerprint_digest not in (None, digest(self._extractor.info.fingerprint, 8)):
            raise KgpipeError(f"The model {name} changed while the run was under way. Run it again.")

    def extract(self, texts: Sequence[str]) -> list[Extraction | str]:
        """A text on which the model fails gives the reason, and costs the others nothing.

        It is to blame only if the model works on another text in between, and then fails on it again.
        """
        found = self._attempt(texts)
        if not isinstance(found, Exception):
            return list(found)
        if isinstance(probe := self._attempt([_PROBE]), Exception):
            raise _machine_failure(probe) from probe
        results = (self._attempt([text]) for text in texts)
        return [
            f"the model failed on this text: {_cause(r)}" if isinstance(r, Exception) else r[0]
            for r in results
        ]

    def _attempt(self, texts: Sequence[str]) -> list[Extraction] | Exception:
        try:
            return self._extractor.extract(texts)
        except KgpipeError:
            raise
        except Exception as error:
            if isinstance(error, MemoryError | OSError) or _OF_THE_MACHINE.search(str(error)):
                raise _machine_failure(error) from error
            return error


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _machine_failure(error: Exception) -> MachineFailure:
    return MachineFailure(
        f"The model cannot run on this machine ({_cause(error)}). The graph was left as it was; "
        "run again to resume."
    )


class ExtractionHandler(ModelHandler):
    """(key, text) in, `Outcome` out."""

    def __init__(self, model: str | None, device: str, shared: bool = False) -> None:
        super().__init__(
            min_batch_size=_BATCH_DOCUMENTS,
            max_batch_size=_BATCH_DOCUMENTS,
            max_batch_weight=BATCH_TOKENS.get(device, BATCH_TOKENS["cpu"]),
            element_size_fn=_estimated_tokens,
            large_model=shared,
        )
        self._model = model
        self._device = device
        self._fingerprint_digest: str | None = None

    def update_model_path(self, model_path: str | None = None) -> None:
        if model_path:
            self._fingerprint_digest, _, name = model_path.partition("-")
            self._model = unquote(name, errors="surrogateescape")

    def load_model(self) -> Model:
        assert self._model is not None
        return Model(self._model, self._device, self._fingerprint_digest)

    def run_inference(
        self, batch: Sequence[tuple[Any, str]], model: Model, inference_args: dict[str, Any] | None = None
    ) -> list[Outcome]:
        started = time.perf_counter()
        results = model.extract([text for _, text in batch])
        seconds = (time.perf_counter() - started) / len(batch)
        return [
            Outcome(key, None, result, len(text), seconds)
            if isinstance(result, str)
            else Outcome(key, result, None, len(text), seconds)
            for (key, text), result in zip(batch, results, strict=True)
        ]

    def get_num_bytes(self, batch: Sequence[tuple[Any, str]]) -> int:
        return sum(len(text) for _, text in batch)


def model_metadata(name: str, fingerprint: str) -> ModelMetadata:
    """Tells `ExtractionHandler` its model while the pipeline runs. Beam may use the id as a file's name."""
    return ModelMetadata(f"{digest(fingerprint, 8)}-{quote(name, safe='', errors='surrogateescape')}", "")


class ExtractDocuments(Composite):
    """Documents in; out come two collections: (Document, Extraction) pairs, and a Reject for each failure."""

    def __init__(self, model: str | os.PathLike[str] = "fast", device: str = "auto") -> None:
        super().__init__()
        self._handler = ExtractionHandler(os.fspath(model), device)

    def expand(self, documents: beam.PCollection) -> tuple[beam.PCollection, beam.PCollection]:
        outputs = (
            documents
            | beam.Map(_keyed_text)
            | RunInference(self._handler)
            | beam.FlatMap(_split_outcome).with_outputs("rejects", main="extracted")
        )
        return outputs.extracted, outputs.rejects


def _estimated_tokens(element: tuple[Any, str]) -> int:
    return len(element[1]) // CHARACTERS_PER_TOKEN + 1


def _keyed_text(document: Document) -> Any:
    return document, document.text


def _split_outcome(outcome: Any) -> Iterator[Any]:
    if outcome.extraction is None:
        yield beam.TaggedOutput("rejects", Reject(outcome.key.source, MODEL_FAILURE, outcome.failure))
    else:
        yield outcome.key, outcome.extraction
