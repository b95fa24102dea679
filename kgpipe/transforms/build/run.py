"""A run's plan: the request, completed from the graph that it updates. Every step gets it as a side input."""

import argparse
import logging
import time
import uuid
import zlib
from dataclasses import dataclass
from typing import Any

from kgpipe import __version__
from kgpipe.corpus import ReadOptions
from kgpipe.errors import KgpipeError
from kgpipe.graph.rdf import DEFAULT_BASE_IRI
from kgpipe.graph.store import folder
from kgpipe.graph.store.extractions import digest
from kgpipe.graph.store.manifest import Manifest, parse_whole_manifest, snapshot_name
from kgpipe.graph.words import counted
from kgpipe.linking.options import LinkingOptions, linking_options_from
from kgpipe.schema import Schema
from kgpipe.tag.folder import BUNDLED_MODELS, ModelInfo
from kgpipe.transforms.build.request import Request
from kgpipe.transforms.files import InputFiles, open_storage
from kgpipe.transforms.models import open_model

_log = logging.getLogger("kgpipe")

DEFAULTS: dict[str, Any] = {
    "model": "fast",
    "base_iri": DEFAULT_BASE_IRI,
    "concepts": False,
    "text_field": None,
    "id_field": None,
    "carry_fields": [],
    "max_reject_rate": 0.1,
    "keep_snapshots": 2,
}
# A change to one of these changes the graph, even if no document does.
_SHAPING = ("base_iri", "min_confidence", "concepts", "linking")


@dataclass(frozen=True, eq=False)
class Run:
    request: Request
    number: int  # of the snapshot that it may write
    name: str
    started: float
    previous: Manifest | None
    previous_bytes: bytes | None
    model: dict[str, Any]
    schema: Schema
    options: dict[str, Any]
    linking: LinkingOptions
    deleted: frozenset[str]
    parts: int = 0  # of the new snapshot: known once the input is compared, and 0 if nothing changed

    @property
    def read_options(self) -> ReadOptions:
        text_field, id_field = self.options["text_field"], self.options["id_field"]
        return ReadOptions(text_field, id_field, tuple(self.options["carry_fields"]), self.model["language"])

    @property
    def same_model(self) -> bool:
        return (
            self.previous is not None and self.previous["model"]["fingerprint"] == self.model["fingerprint"]
        )

    @property
    def reshapes(self) -> bool:
        return (
            self.previous is None
            or not self.same_model
            or self.previous["kgpipe_version"] != __version__
            or Schema.from_manifest(self.previous) != self.schema
            or any(self.previous["options"].get(name) != self.options[name] for name in _SHAPING)
        )

    @property
    def checkpoint_folder(self) -> str:
        """Inside a run's work folder. It is named for the model, so that two are never mixed."""
        return f"extractions-{digest(self.model['fingerprint'], 8)}"

    def previous_files(self, table: str) -> list[str]:
        return self.previous["tables"].get(table, []) if self.previous else []

    def bucket(self, key: str) -> int:
        """Spreads compact rows, before the corpus's size is known."""
        return _hash(key) % (1_024 if self.request.distributed else 16)

    def part(self, key: str) -> int:
        return _hash(key) % self.parts


def plan_run(request: Request) -> Run:
    started = time.time()
    storage = open_storage(request.output)
    previous_bytes = folder.read_manifest(storage)
    previous = parse_whole_manifest(previous_bytes, storage.root) if previous_bytes else None
    if previous is None and not request.inputs:
        raise KgpipeError(f"There is no graph in {storage.root} yet. Name the documents with --input.")

    inherited = previous["options"] if previous else {}
    options = {
        name: _choose(getattr(request, name), inherited.get(name, DEFAULTS[name])) for name in DEFAULTS
    }
    info = _model_info(request, options["model"], previous)
    # A threshold that the user never chose follows the model.
    chosen = _choose(request.min_confidence, inherited.get("chosen_min_confidence"))
    if chosen is not None and chosen < info.confidence_floor:
        raise KgpipeError(
            f"--min_confidence {chosen} is below {info.confidence_floor}, the least that the model "
            f"{options['model']} keeps. Give {info.confidence_floor} or more."
        )
    linking = _linking_options(request, info.schema, inherited.get("linking"))
    options |= {
        "min_confidence": _choose(chosen, info.min_confidence),
        "chosen_min_confidence": chosen,
        "linking": linking.to_dict(),
    }

    deleted = {*(previous["deleted"] if previous else ()), *spellings(request, request.delete)}
    number = previous["snapshot"]["number"] + 1 if previous else 1
    folder.mark(storage)
    return Run(
        request=request,
        number=number,
        name=snapshot_name(number, uuid.uuid4().hex[:12]),
        started=started,
        previous=previous,
        previous_bytes=previous_bytes,
        model={"name": info.name, "fingerprint": info.fingerprint, "language": info.language},
        schema=info.schema,
        options=options,
        linking=linking,
        deleted=frozenset(deleted - spellings(request, request.restore)),
    )


def spellings(request: Request, ids: tuple[str, ...]) -> set[str]:
    """A whole file's id is its full path, which users may give as a relative one."""
    return {*ids, *(request.full_paths.get(doc_id, doc_id) for doc_id in ids)}


def _choose(given: Any, inherited: Any) -> Any:
    if given is None:
        return inherited
    if isinstance(given, tuple):
        return list(given)
    return None if given == "" else given


def _model_info(request: Request, name: str, previous: Manifest | None) -> ModelInfo:
    try:
        info = open_model(name)
    except KgpipeError as error:
        if request.model is not None or previous is None:
            raise
        raise KgpipeError(
            f"The graph was built with the model {name}, which cannot be opened. {error}"
        ) from None
    if previous is None or previous["options"]["model"] != name:
        return info
    stored, documents = (
        previous["model"]["fingerprint"],
        counted(previous["rows"]["documents"], "stored document"),
    )
    if stored == info.fingerprint:
        return info
    if name in BUNDLED_MODELS or stored in info.earlier_fingerprints:
        _log.warning(
            f"An upgrade has changed the model {name}, so this run extracts the {documents} again. "
            "Ids and corrections are kept, and if it is stopped, the next run resumes."
        )
    elif request.model is None and not request.reextract:
        # Naming it again is consent to what it now holds, which may be another schema altogether.
        raise KgpipeError(
            f"The files of the model {name} have changed since this graph was built. "
            f"Two models are never mixed, so add --reextract to run it on the {documents} again."
        )
    return info


def _linking_options(request: Request, schema: Schema, inherited: dict[str, Any] | None) -> LinkingOptions:
    def read_bytes(path: str) -> bytes:
        if path in request.local_files:
            return request.local_files[path]
        with InputFiles().open(path) as file:
            return file.read()

    flags = argparse.Namespace(
        corrections=request.corrections, catalogue=request.catalogue, link_threshold=request.link_threshold
    )
    return linking_options_from(
        flags, schema, read_bytes, LinkingOptions.from_dict(inherited) if inherited else None
    )


def _hash(key: str) -> int:
    return zlib.crc32(key.encode("utf-8", "surrogatepass"))
