"""The namespaces of a graph's RDF. schemas/ontology.ttl defines our own terms."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from rdflib import DCTERMS, OWL, PROV, RDF, RDFS, SDO, SKOS, XSD, Namespace

from kgpipe.errors import KgpipeError
from kgpipe.schema import RELATION_NAMESPACE, Schema
from kgpipe.store.rdf.ntriples import is_iri, mended_iri

DEFAULT_BASE_IRI = "urn:kgpipe:id:"
KG = Namespace("urn:kgpipe:vocab:")

# Entities are named directly under the base IRI, and the rest under these.
FACTS, DOCUMENTS, EVIDENCE, CATALOGUE = "fact/", "document/", "evidence/", "catalogue/"
SNAPSHOT = "snapshot"

_LOCAL_NAME = re.compile(r"\w[\w%-]*")


def check_base_iri(iri: str) -> None:
    if not (is_iri(iri) and is_iri(iri + FACTS + "x")):
        raise KgpipeError(
            f"--base_iri {iri!r} cannot begin an IRI. "
            "Give an absolute one with no spaces, such as https://example.org/kg/ or urn:example:kg:"
        )


def type_iri(schema: Schema, name: str) -> str:
    return mended_iri(schema.types[name].iri) or KG["type/" + quote(name, safe="")].toPython()


def relation_iri(schema: Schema, name: str) -> str:
    return mended_iri(schema.relations[name].iri) or RELATION_NAMESPACE + quote(name, safe="")


def same_as_iri(match: str, base_iri: str) -> str:
    """A catalogue names an entry by an IRI or by a plain id."""
    return mended_iri(match) or base_iri + CATALOGUE + quote(match, safe="")


def prefixes(base_iri: str) -> dict[str, str]:
    standard = {
        "rdf": RDF,
        "rdfs": RDFS,
        "xsd": XSD,
        "owl": OWL,
        "skos": SKOS,
        "prov": PROV,
        "dcterms": DCTERMS,
        "schema": SDO,
        "kg": KG,
    }
    return {prefix: str(namespace) for prefix, namespace in standard.items()} | {
        "wd": "http://www.wikidata.org/entity/",
        "wdt": "http://www.wikidata.org/prop/direct/",
        "rel": RELATION_NAMESPACE,
        "entity": base_iri,
        "fact": base_iri + FACTS,
        "document": base_iri + DOCUMENTS,
    }


def compact_iri(iri: str, namespaces: Mapping[str, str]) -> str | None:
    for prefix, namespace in namespaces.items():
        if iri.startswith(namespace) and _LOCAL_NAME.fullmatch(iri, len(namespace)):
            return f"{prefix}:{iri[len(namespace) :]}"
    return None
