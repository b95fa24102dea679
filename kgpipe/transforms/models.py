"""Model folders on an object store, which is how a user's own model reaches remote workers."""

import dataclasses
import functools
import shutil
import tempfile
import threading
from pathlib import Path

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.folder import CONFIG, SCHEMA, TOKENIZER, WEIGHTS, ModelInfo, read_model_info
from kgpipe.store.storage import is_uri, read
from kgpipe.transforms.files import open_storage

_fetching = threading.Lock()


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
