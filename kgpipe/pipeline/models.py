"""A worker's models: where they come from, and whether a failure is the text's or the machine's."""

import dataclasses
import functools
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from kgpipe.errors import KgpipeError, MachineFailure
from kgpipe.extract.claims.wording import Wording
from kgpipe.extract.described.files import Source
from kgpipe.extract.model.folder import CONFIG, SCHEMA, TOKENIZER, WEIGHTS, ModelInfo, read_model_info
from kgpipe.records import Extraction, Mention, Relation
from kgpipe.store.storage import is_uri, open_storage, read
from kgpipe.text.digests import digest

MODEL_FAILURE = "model_failure"
# In one call. A CPU reads texts one by one, so its calls only need to be short enough for steady progress.
BATCH_CHARACTERS = {"cpu": 16_000, "cuda": 800_000}

# PyTorch and ONNX Runtime raise these as plain runtime errors. A short text may pass where memory is tight.
_OF_THE_MACHINE = re.compile(r"cuda|cublas|cudnn|nccl|out of memory|allocat|bad_alloc", re.IGNORECASE)
_PROBE = "Ada Quill works for Acme in Oslo."
_Question = tuple[str, Sequence[Mention], Sequence[Wording]]
_PROBE_QUESTION: _Question = (
    _PROBE,
    [Mention(0, 9, "Ada Quill", "PER", 0), Mention(20, 24, "Acme", "ORG", 1)],
    [Wording("probe", ("{subject} works for {object}",), frozenset({"PER"}), frozenset({"ORG"}))],
)

Given = TypeVar("Given")
Found = TypeVar("Found")

_fetching, _loading = threading.Lock(), threading.Lock()


class Model:
    def __init__(
        self,
        name: str,
        device: str,
        fingerprint: str | None = None,
        shared: bool = False,
        relations: Sequence[Source] = (),
    ) -> None:
        from kgpipe.extract.device import resolve_device
        from kgpipe.extract.extractor import Extractor, Predictor

        folder = local_model(name)
        if fingerprint is not None and (info := read_model_info(folder)).fingerprint != fingerprint:
            raise KgpipeError(f"The model {name} changed while the run was under way. Run it again.")
        # A runner keeps every core busy, so more threads would only contend.
        self.extractor: Extractor | Predictor = (
            Predictor.load(
                info, resolve_device(device), 1, share=functools.partial(_shared, info.fingerprint)
            )
            if shared
            else Extractor(folder, device, threads=1, relations=relations)
        )

    def extract(self, texts: Sequence[str]) -> list[Extraction | str]:
        """A text on which the model fails gives the reason, and costs the others nothing."""
        return _each_or_reason(self.extractor.extract, texts, _PROBE, "the model")


class Checker:
    def __init__(self, device: str, fingerprint: str) -> None:
        from kgpipe.extract.claims.folder import read_checker_info
        from kgpipe.extract.claims.reader import ClaimReader

        if read_checker_info().fingerprint != fingerprint:
            raise KgpipeError("The claim checker changed while the run was under way. Run it again.")
        self.reader = ClaimReader(device, threads=1)

    def read(
        self, text: str, mentions: Sequence[Mention], wordings: Sequence[Wording]
    ) -> list[Relation] | str:
        """What it finds, or the reason why it fails on this text."""

        def read_all(questions: Sequence[_Question]) -> list[list[Relation]]:
            return [self.reader.read(*question) for question in questions]

        question: _Question = text, mentions, wordings
        return _each_or_reason(read_all, [question], _PROBE_QUESTION, "the claim checker")[0]


def _each_or_reason(
    run: Callable[[Sequence[Given]], Sequence[Found]], items: Sequence[Given], probe: Given, who: str
) -> list[Found | str]:
    """An item is to blame only if `run` works on the probe in between, and then fails on it again."""

    def attempt(given: Sequence[Given]) -> Sequence[Found] | Exception:
        try:
            return run(given)
        except KgpipeError:
            raise
        except Exception as error:
            if isinstance(error, MemoryError | OSError | EOFError) or _OF_THE_MACHINE.search(str(error)):
                raise _machine_failure(error) from error
            return error

    if not isinstance(found := attempt(items), Exception):
        return list(found)
    if isinstance(probed := attempt([probe]), Exception):
        raise _machine_failure(probed) from probed
    results = (attempt([item]) for item in items)
    return [f"{who} failed on this text: {_cause(r)}" if isinstance(r, Exception) else r[0] for r in results]


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _machine_failure(error: Exception) -> MachineFailure:
    return MachineFailure(
        f"The model cannot run on this machine ({_cause(error)}). The graph was left as it was; "
        "run again to resume."
    )


def _shared(fingerprint: str, make: Callable[[], Any]) -> Any:
    from apache_beam.utils.multi_process_shared import MultiProcessShared

    return MultiProcessShared(make, tag=f"kgpipe-{digest(fingerprint, 8)}", always_proxy=True).acquire()


def load_model(name: str, device: str, fingerprint: str, shared: bool) -> Model:
    """Once for all the threads of a process."""
    with _loading:
        return _last_model(name, device, fingerprint, shared)


def load_checker(device: str, fingerprint: str) -> Checker:
    with _loading:
        return _last_checker(device, fingerprint)


_last_model = functools.lru_cache(maxsize=1)(Model)
_last_checker = functools.lru_cache(maxsize=1)(Checker)


def open_model(name: str) -> ModelInfo:
    return dataclasses.replace(read_model_info(local_model(name)), name=name)


def local_model(name: str) -> str:
    """A name that `Extractor` takes: for a URI, a copy that lasts as long as this process."""
    if not is_uri(name):
        return name
    uri = name.rstrip("/")
    storage = open_storage(uri)
    try:
        with _fetching:
            return _copy(uri, read(storage, CONFIG), read(storage, SCHEMA)).name
    except OSError as error:
        raise KgpipeError(
            f"The model {name} cannot be read: {error}. Copy a whole model folder there."
        ) from error


@functools.cache
def _copy(uri: str, config: bytes, schema: bytes) -> tempfile.TemporaryDirectory[str]:
    """The config holds the checksums of the other files, so a model that has changed is copied anew."""
    folder = tempfile.TemporaryDirectory(prefix="kgpipe-model-")
    Path(folder.name, CONFIG).write_bytes(config)
    Path(folder.name, SCHEMA).write_bytes(schema)
    for name in (TOKENIZER, WEIGHTS):
        with open_storage(uri).open(name) as source, Path(folder.name, name).open("wb") as target:
            shutil.copyfileobj(source, target)
    return folder
