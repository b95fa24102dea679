"""Compact JSON-LD, a node to a line. Oxigraph writes only the expanded form, and rdflib does not stream."""

import json
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, BinaryIO

import pyoxigraph as ox

from kgpipe.facts.literals import STRING
from kgpipe.store.rdf.vocabulary import compact_iri

_TYPE = ox.NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")


def write_jsonld(triples: Iterable[ox.Quad], prefixes: Mapping[str, str], out: BinaryIO) -> None:
    # JSON-LD 1.1 takes a term for a prefix only if its IRI ends in a delimiter.
    context = {
        prefix: iri for prefix, iri in prefixes.items() if iri[-1] in ":/#" and _scheme(iri) not in prefixes
    }
    out.write(f'{{"@context": {json.dumps(context)},\n"@graph": ['.encode())
    for number, (_, group) in enumerate(groupby(triples, lambda triple: triple.subject)):
        line = json.dumps(_node(list(group), context), ensure_ascii=False)
        out.write(f"{',' if number else ''}\n{line}".encode())
    out.write(b"\n]}\n")


def _node(triples: list[ox.Quad], context: Mapping[str, str]) -> dict[str, object]:
    schemes = set()

    def name(node: Any) -> str:
        schemes.add(_scheme(node.value))
        return compact_iri(node.value, context) or node.value

    def value(term: Any) -> object:
        if isinstance(term, ox.NamedNode):
            return {"@id": name(term)}
        return (
            term.value
            if term.datatype.value == STRING
            else {"@value": term.value, "@type": name(term.datatype)}
        )

    node: dict[str, list[object]] = {"@id": [name(triples[0].subject)]}
    for triple in triples:
        if triple.predicate == _TYPE:
            node.setdefault("@type", []).append(name(triple.object))
        else:
            node.setdefault(name(triple.predicate), []).append(value(triple.object))
    if not schemes.isdisjoint(context):  # a reader would take that scheme for the prefix, and expand it
        return {"@context": None} | _node(triples, {})
    return {key: items if items[1:] else items[0] for key, items in node.items()}


def _scheme(iri: str) -> str:
    return iri.partition(":")[0]
