"""Completes a request from the graph that it updates."""

import argparse
import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.folder import BUNDLED_MODELS, ModelInfo
from kgpipe.link.options import LinkingOptions, linking_options_from
from kgpipe.pipeline import fingerprints
from kgpipe.pipeline.catalogue import plan_catalogue
from kgpipe.pipeline.erasure.blanking import without_erased
from kgpipe.pipeline.erasure.finding import add_people
from kgpipe.pipeline.erasure.names import Erased
from kgpipe.pipeline.files import read_named_file
from kgpipe.pipeline.models import open_model
from kgpipe.pipeline.relations import plan_relations
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.run import Run
from kgpipe.read.finding.locations import Locations
from kgpipe.schema import Schema
from kgpipe.store import buckets, folder
from kgpipe.store.damage import checksum
from kgpipe.store.manifest import Manifest, parse_whole_manifest, snapshot_name
from kgpipe.store.rdf.triples import DEFAULT_BASE_IRI
from kgpipe.store.storage import open_storage
from kgpipe.text.printing import counted

_log = logging.getLogger("kgpipe")

DEFAULTS: dict[str, Any] = {
    "model": "fast",
    "base_iri": DEFAULT_BASE_IRI,
    "concepts": False,
    "text_field": None,
    "id_field": None,
    "encoding": None,
    "carry_fields": [],
    "ids_per_file": False,
    "max_reject_rate": 0.1,
    "keep_snapshots": 2,
}
_LARGE = (
    "tables",
    "rdf",
    "rdf_parts",
    "state",
    "segments",
    "checksums",
    "schema",
    "changes",
    "erased",
)  # of a manifest
_TYPICAL_CHARACTERS = 2_000  # of a document


def plan_run(request: Request) -> Run:
    started = time.time()
    buckets.add_options(request.storage_options)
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
    erased = Erased.from_dict(previous.get("erased") if previous else None)
    erased, erasures = add_people(erased, request.erase, storage, previous, info.schema)
    relations, kept = plan_relations(request, inherited.get("relations"), info, erased, chosen)
    linking = _linking_options(request, relations.schema, inherited.get("linking"))
    if erasures or request.corrections:
        linking = without_erased(linking, erased)
    options |= {"min_confidence": _choose(chosen, info.min_confidence), "chosen_min_confidence": chosen}
    options["relations"] = kept

    number = previous["snapshot"]["number"] + 1 if previous else 1
    folder.mark(storage)
    name = snapshot_name(number, request.remote)
    return Run(
        request=replace(request, local_files={}),
        number=number,
        name=name,
        catalogue=plan_catalogue(request, storage, previous, info.schema, erased, name),
        started=started,
        previous=previous and previous | dict.fromkeys(_LARGE) | {"options": inherited | {"linking": None}},
        previous_checksum=checksum(previous_bytes) if previous_bytes else None,
        model={"name": info.name, "fingerprint": info.fingerprint, "language": info.language},
        schema=relations.schema,
        relations=relations,
        options=options,
        linking=linking,
        erased=erased,
        erasures=erasures,
        earlier_corrections=frozenset(LinkingOptions.from_dict(inherited.get("linking") or {}).corrections),
        code={
            "reading": fingerprints.of_reading(),
            "segments": fingerprints.of_segments(),
            "linking": fingerprints.of_linking(),
            "rdf": fingerprints.of_rdf(),
        },
        locations=Locations(previous.get("inputs", ()) if previous else ()),
        size=previous.get("characters", previous["rows"]["documents"] * _TYPICAL_CHARACTERS)
        if previous
        else 0,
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
    read_bytes = partial(read_named_file, local_files=request.local_files)
    flags = argparse.Namespace(corrections=request.corrections, link_threshold=request.link_threshold)
    return linking_options_from(
        flags, schema, read_bytes, LinkingOptions.from_dict(inherited) if inherited else None
    )
