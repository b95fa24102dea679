"""A worker's model: where it comes from, and whether a failure is the text's or the machine's."""

import dataclasses
import functools
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from kgpipe.errors import KgpipeError, MachineFailure
from kgpipe.extract.model.folder import CONFIG, SCHEMA, TOKENIZER, WEIGHTS, ModelInfo, read_model_info
from kgpipe.records import Extraction
from kgpipe.store.storage import is_uri, open_storage, read
from kgpipe.text.digests import digest

MODEL_FAILURE = "model_failure"
# In one call. A CPU reads texts one by one, so its calls only need to be short enough for steady progress.
BATCH_CHARACTERS = {"cpu": 16_000, "cuda": 800_000}

# PyTorch and ONNX Runtime raise these as plain runtime errors. A short text may pass where memory is tight.
_OF_THE_MACHINE = re.compile(r"cuda|cublas|cudnn|nccl|out of memory|allocat|bad_alloc", re.IGNORECASE)
_PROBE = "Ada Quill works for Acme in Oslo."

_fetching, _loading = threading.Lock(), threading.Lock()


class Model:
    def __init__(self, name: str, device: str, fingerprint: str | None = None, shared: bool = False) -> None:
        from kgpipe.extract.device import resolve_device
        from kgpipe.extract.extractor import Extractor, Predictor

        folder = local_model(name)
        if fingerprint is not None and (info := read_model_info(folder)).fingerprint != fingerprint:
            raise KgpipeError(f"The model {name} changed while the run was under way. Run it again.")
        # A runner keeps every core busy, so more threads would only contend.
        self._extractor: Extractor | Predictor = (
            Predictor.load(
                info, resolve_device(device), 1, share=functools.partial(_shared, info.fingerprint)
            )
            if shared
            else Extractor(folder, device, threads=1)
        )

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
            if isinstance(error, MemoryError | OSError | EOFError) or _OF_THE_MACHINE.search(str(error)):
                raise _machine_failure(error) from error
            return error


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


_last_model = functools.lru_cache(maxsize=1)(Model)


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
