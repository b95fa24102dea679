"""A run's plan: the request, completed from the graph that it updates. Every step gets it as a side input."""

import argparse
import logging
import time
import uuid
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from kgpipe import __version__
from kgpipe.errors import KgpipeError
from kgpipe.extract.model.folder import BUNDLED_MODELS, ModelInfo
from kgpipe.link.options import LinkingOptions, linking_options_from
from kgpipe.pipeline.request import Request
from kgpipe.read import ReadOptions, file_of
from kgpipe.read.faults import respelled
from kgpipe.read.finding.locations import Locations
from kgpipe.read.records.ids import id_in_file, id_key
from kgpipe.schema import Schema
from kgpipe.store import folder
from kgpipe.store.extractions import digest
from kgpipe.store.manifest import Manifest, parse_whole_manifest, snapshot_name
from kgpipe.store.rdf.triples import DEFAULT_BASE_IRI
from kgpipe.text.printing import counted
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
    "ids_per_file": False,
    "max_reject_rate": 0.1,
    "keep_snapshots": 2,
}
# A change to one of these changes the graph, even if no document does.
_SHAPING = ("base_iri", "min_confidence", "concepts", "linking", "carry_fields", "ids_per_file")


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
    locations: Locations
    deleted: frozenset[str] = frozenset()  # by `id_key`
    deleted_in_any_file: frozenset[str] = frozenset()  # those from before --ids_per_file
    recognitions: Mapping[str, str] = field(default_factory=dict)  # see `Header`; each gives a deleted id
    damaged: frozenset[str] = frozenset()  # files of the previous snapshot
    offline: tuple[str, ...] = ()  # this and the next are folders of the input: see `Listing`
    emptied: frozenset[str] = frozenset()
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
            or bool(self.damaged)
            or self.has_full_paths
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
        """Those that can be read."""
        paths = self.previous["tables"].get(table, []) if self.previous else []
        return [path for path in paths if path not in self.damaged]

    @property
    def previous_holders(self) -> list[str]:
        """The files of `documents`, the damaged ones too."""
        return (
            self.previous["tables"]["documents"]
            if self.previous and self.previous["rows"]["documents"]
            else []
        )

    @property
    def has_full_paths(self) -> bool:
        """Whether the stored graph names files by their paths, as those of release 0.1.0 do."""
        return self.previous is not None and "inputs" not in self.previous

    @property
    def renames(self) -> bool:
        return self.has_full_paths or (self.options["ids_per_file"] and not self._had_ids_per_file)

    @property
    def _had_ids_per_file(self) -> bool:
        return self.previous is None or self.previous["options"].get("ids_per_file", False)

    def name_source(self, source: str) -> str:
        """A source that is a name already stays as it is."""
        return self.locations.name(respelled(source)) or source

    def name_document(self, doc_id: str, source: str) -> tuple[str, str]:
        """The id and the source in this graph of a document as it was read or stored."""
        name = self.name_source(source)
        if doc_id == source:
            return name, name
        return (id_in_file(doc_id, file_of(name)) if self.options["ids_per_file"] else doc_id), name

    def spellings(self, doc_id: str) -> set[str]:
        """A whole file may be given by its id, or by its path, full or relative."""
        paths = {doc_id, self.request.full_paths.get(doc_id, doc_id)}
        return paths | set(map(self.name_source, paths))

    def is_deleted(self, doc_id: str, source: str) -> bool:
        named = id_key(self.name_document(doc_id, source)[0])
        return named in self.deleted or id_key(doc_id) in self.deleted_in_any_file

    def is_offline(self, source: str) -> bool:
        file = file_of(source)
        paths, folders = self.locations.paths(file), tuple(f"{folder}/" for folder in self.offline)
        in_empty_dump = file != source and any(path.rpartition("/")[0] in self.emptied for path in paths)
        return in_empty_dump or any(path.startswith(folders) for path in paths)

    def carried(self, fields: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        """A date that could not be read is always carried."""
        wanted = {"date", *self.options["carry_fields"]}
        return tuple((name, value) for name, value in fields if name in wanted)

    def resolved(self, renamed: Mapping[str, str]) -> "Run":
        """With the documents that deletions and corrections speak of, once the input's files have names."""
        request, previous = self.request, self.previous or {}
        restored = {id_key(name) for doc_id in request.restore for name in self.spellings(doc_id)}
        given = map(self.spellings, request.delete)
        stored = [{doc_id, self.name_source(doc_id)} for doc_id in previous.get("deleted", ())]
        keys = ({*map(id_key, names)} for names in (*stored, *given))
        deleted = frozenset().union(*(names for names in keys if names.isdisjoint(restored)))
        anywhere = previous.get("deleted_in_any_file" if self._had_ids_per_file else "deleted", ())

        def name(doc_id: str) -> str:
            return renamed.get(doc_id) or self.name_source(doc_id)

        corrections = {
            row._replace(doc_id=name(row.doc_id), other_doc_id=name(row.other_doc_id))
            for row in self.linking.corrections
        }
        linking = replace(self.linking, corrections=tuple(sorted(corrections)))
        return replace(
            self,
            deleted=deleted,
            deleted_in_any_file=deleted.intersection(
                map(id_key, anywhere if self.options["ids_per_file"] else ())
            ),
            recognitions={
                key: name for key, name in previous.get("recognitions", {}).items() if name in deleted
            },
            linking=linking,
            options=self.options | {"linking": linking.to_dict()},
        )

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
        locations=Locations(previous.get("inputs", ()) if previous else ()),
    )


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
