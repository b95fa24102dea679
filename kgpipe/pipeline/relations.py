"""Decides a run's described relations: those that it names, or else those that the graph keeps."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.extract.described.files import SETS, Source, read_definitions, read_source
from kgpipe.extract.described.relation_set import RelationSet
from kgpipe.extract.model.folder import BUNDLED_MODELS, ModelInfo
from kgpipe.pipeline.erasure.names import Erased
from kgpipe.pipeline.files import read_named_file
from kgpipe.pipeline.models import load_checker, load_model, open_model
from kgpipe.pipeline.request import Request
from kgpipe.text.printing import counted, printable

_log = logging.getLogger("kgpipe")

Stored = Mapping[str, Any]  # a manifest's `options.relations`


def named_sources(request: Request) -> list[Source]:
    return [
        read_source(name, lambda path: read_named_file(path, request.local_files))
        for name in request.relations or ()
    ]


def check_sources(sources: Sequence[Source], model: str | None) -> None:
    """Before a job is submitted. Types go unchecked where only the workers may have the model."""
    if sources:
        is_here = model is not None and (model in BUNDLED_MODELS or os.path.isdir(model))
        read_definitions(sources, open_model(model).schema if model and is_here else None)


def plan_relations(
    request: Request, stored: Stored | None, model: ModelInfo, erased: Erased, chosen: float | None
) -> tuple[RelationSet, Stored | None]:
    """The relations, and what the manifest keeps of them. `chosen` is the user's `--min_confidence`."""
    sources = named_sources(request)
    if request.relations is None and stored:
        # A bundled set follows the release, as the bundled models do.
        sources = [
            read_source(name) if tables is None else Source(name, tables)
            for name, tables in stored["sources"].items()
        ]
    try:
        relations = RelationSet.read(sources, model.schema)
    except KgpipeError as error:
        if request.relations is not None:
            raise
        raise KgpipeError(
            f"{error}\nThe graph keeps these from an earlier run. Give --relations anew, or --relations none."
        ) from None
    if erased.people:
        sources = [_without_erased(source, erased) for source in sources]
        relations = RelationSet.read(sources, model.schema)
    if stored:
        _warn_of_changes(request, stored, relations, sources, erased)
    if not sources:
        return relations, None

    keys = {name: f"{key}-{model.fingerprint}" for name, key in relations.to_fit.items()}
    relations = _fitted(relations, keys, stored["fitted"] if stored else {}, model)
    return relations, {
        "sources": {source.name: None if source.name in SETS else source.tables for source in sources},
        "checker": relations.checker,
        "min_confidence": relations.thresholds(chosen),
        "fitted": {keys[name]: threshold for name, threshold in sorted(relations.fitted.items())},
    }


def _fitted(
    relations: RelationSet, keys: Mapping[str, str], known: Mapping[str, float], model: ModelInfo
) -> RelationSet:
    """On a CPU, since a cluster plans on a worker that may have no GPU."""
    relations = replace(relations, fitted={name: known[key] for name, key in keys.items() if key in known})
    if not (names := [name for name in keys if name not in relations.fitted]):
        return relations
    extractor = load_model(model.name, "cpu", model.fingerprint, False).extractor
    scored = relations.score_examples(names, extractor.extract, load_checker("cpu", relations.checker).reader)
    relations = relations.fitted_to(scored)
    for name, examples in scored.items():
        if misjudged := sum(each.is_misjudged(relations.fitted[name]) for each in examples):
            _log.warning(
                f"No threshold fits all examples of {printable(name)}: {misjudged} of {len(examples)} stay "
                "misjudged. `kgpipe relations FILE` shows their scores."
            )
    return relations


def _without_erased(source: Source, erased: Erased) -> Source:
    """Without the examples that name an erased person."""

    def names_one(example: Any) -> bool:
        return isinstance(example, dict) and any(any(erased.find(str(part))) for part in example.values())

    def kept(key: str, value: Any) -> Any:
        if key not in ("right", "wrong") or not isinstance(value, list | dict):
            return value
        examples = value if isinstance(value, list) else [value]
        return [example for example in examples if not names_one(example)]

    tables = {
        name: {key: kept(key, value) for key, value in table.items()} if isinstance(table, dict) else table
        for name, table in source.tables.items()
    }
    return source._replace(tables=tables)


def _warn_of_changes(
    request: Request, stored: Stored, relations: RelationSet, sources: Sequence[Source], erased: Erased
) -> None:
    dropped = [name for name in stored["min_confidence"] if name not in relations.definitions]
    if dropped and request.relations:
        _log.warning(
            printable(
                f"--relations names all that the graph is to have, so this run drops "
                f"{counted(len(dropped), 'relation')}: {', '.join(dropped)}."
            )
        )
    if relations.definitions and stored["checker"] != relations.checker:
        _log.warning(
            "An upgrade has changed the claim checker, so this run reads the stored documents for their "
            "described relations again. If it is stopped, the next run resumes."
        )
    for source in sources if request.relations is None else ():
        is_here = source.name not in SETS and os.path.isfile(source.name)
        if is_here and _without_erased(read_source(source.name), erased).tables != source.tables:
            _log.warning(
                f"{printable(source.name)} has changed since the graph took its relations from it. "
                "Give --relations again to apply that."
            )
