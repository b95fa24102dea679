"""A recipe's documents, and the schema that they are labelled in."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from urllib.parse import quote

from kgpipe.errors import KgpipeError
from kgpipe.labelled.document import LabelledDocument, leave_out
from kgpipe.labelled.readers import read_labelled
from kgpipe.schema import EntityType, RelationType, Schema
from kgpipe.training.data.passages import choose_passages
from kgpipe.training.recipe import Dataset, Recipe

Documents = dict[Dataset, list[LabelledDocument]]


def read_datasets(recipe: Recipe, folder: Path) -> Documents:
    read = cache(read_labelled)
    documents = {}
    for dataset in (*recipe.training_data, *recipe.validation):
        whole = read(folder / dataset.path)
        documents[dataset] = whole[dataset.start : dataset.stop]
        if not documents[dataset]:
            raise KgpipeError(
                f"{dataset.path} has {len(whole)} documents, and its start and stop select none."
            )
        if not dataset.teacher and not any(document.mentions for document in documents[dataset]):
            raise KgpipeError(f"{dataset.path} has no `mentions`. Text without labels needs a `teacher`.")
        if dataset.passages:
            documents[dataset] = _passages(dataset, documents[dataset], dataset.passages)
    return documents


def _passages(dataset: Dataset, documents: list[LabelledDocument], count: int) -> list[LabelledDocument]:
    if labelled := next((document for document in documents if document.mentions), None):
        raise KgpipeError(
            f"{dataset.path}, document {labelled.doc_id!r}, has labels, which `passages` would drop."
        )
    if not (passages := choose_passages(documents, count)):
        raise KgpipeError(f"{dataset.path} has no paragraph of prose for `passages`. Leave that key out.")
    return passages


def choose_schema(recipe: Recipe, recipe_folder: Path, documents: Documents) -> Schema:
    if recipe.schema is None:
        return infer_schema((document for part in documents.values() for document in part), recipe.namespace)
    path = recipe_folder / recipe.schema
    try:
        return Schema.from_dict(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise KgpipeError(f"Cannot read the schema {path}: {error}") from error


def check_labels(documents: Documents, schema: Schema) -> None:
    for dataset, part in documents.items():
        named = {*(dataset.labelled_in or ())} | {*dataset.not_labelled_in} - schema.types.keys()
        if unknown := named - schema.relations.keys():
            raise KgpipeError(
                f"The recipe says of {dataset.path} whether it is labelled in {', '.join(sorted(unknown))}, "
                "which cannot be found in the schema."
            )
        for document in part:
            unknown = {f"the type {m.type!r}" for m in document.mentions if m.type not in schema.types}
            predicates = {relation.predicate for relation in document.relations or ()}
            predicates |= {*(document.labelled_in or ()), *(name for _, name, _ in document.undecided)}
            unknown |= {f"the relation {name!r}" for name in predicates - schema.relations.keys()}
            if unknown:
                raise KgpipeError(
                    f"{dataset.path}, document {document.doc_id!r}: {' and '.join(sorted(unknown))} "
                    f"cannot be found in the schema. Add to the schema, or mend the label."
                )


def limit_labels(documents: Documents, schema: Schema) -> Documents:
    """Notes on each document what its data set was labelled in."""
    limited = {}
    for dataset, part in documents.items():
        others = () if dataset.labelled_in is None else schema.relations.keys() - dataset.labelled_in
        names = {*dataset.not_labelled_in, *others}
        limited[dataset] = [leave_out(document, schema, names) for document in part]
    return limited


def infer_schema(documents: Iterable[LabelledDocument], namespace: str) -> Schema:
    """Every type and relation that occurs. A relation's domain and range are the types seen with it."""
    types: Counter[str] = Counter()
    domains: defaultdict[str, set[str]] = defaultdict(set)
    ranges: defaultdict[str, set[str]] = defaultdict(set)
    for document in documents:
        types.update(mention.type for mention in document.mentions)
        cluster_types = defaultdict(set)
        for mention in document.mentions:
            cluster_types[mention.cluster].add(mention.type)
        for relation in document.relations or ():
            domains[relation.predicate] |= cluster_types[relation.subject_cluster]
            ranges[relation.predicate] |= cluster_types[relation.object_cluster]
    if not domains:
        raise KgpipeError("The data holds no relations, so there is nothing to learn. Check its labels.")

    def iri(name: str) -> str:
        absolute = name.startswith(("http://", "https://", "urn:"))
        return quote(name, safe=":/#?=&%") if absolute else namespace + quote(name, safe="")

    return Schema(
        {name: EntityType(name, iri(name)) for name in sorted(types)},
        {
            name: RelationType(
                name.replace("_", " "),
                iri(name),
                domain=(*sorted(domains[name]),),
                range=(*sorted(ranges[name]),),
            )
            for name in sorted(domains)
        },
    )
