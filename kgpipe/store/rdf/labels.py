"""The labels of the properties that described relations give. No table holds them: the schema does."""

import gzip
from collections.abc import Iterable

import pyarrow as pa
from rdflib import RDFS

from kgpipe.schema import Schema
from kgpipe.store.rdf.ntriples import join, lines, strings
from kgpipe.store.rdf.vocabulary import relation_iri

Label = tuple[str, str]  # a property's IRI, and its words


def relation_labels(schema: Schema) -> list[Label]:
    described = (name for name, relation in schema.relations.items() if relation.says)
    return sorted({(relation_iri(schema, name), schema.relations[name].label) for name in described})


def label_lines(labels: Iterable[Label]) -> pa.Array:
    ordered = sorted(labels)
    iris, words = (pa.array([label[part] for label in ordered], pa.large_string()) for part in (0, 1))
    return lines(join("<", iris, ">"), RDFS.label.n3(), strings(words))


def label_shard(schema: Schema) -> bytes | None:
    """The `.nt.gz` bytes, if the schema has a described relation."""
    labels = relation_labels(schema)
    return gzip.compress("".join(label_lines(labels).to_pylist()).encode(), mtime=0) if labels else None
