"""The RDF of a selection, as Turtle or JSON-LD."""

from collections.abc import Iterator
from typing import BinaryIO

import pyoxigraph as ox

from kgpipe.serve.exports.jsonld import write_jsonld
from kgpipe.serve.exports.selection import Selection
from kgpipe.store.rdf.triples import GRAPH, ntriples
from kgpipe.store.rdf.vocabulary import prefixes

_BARE = {
    "entities": "FROM entities",
    "facts": "FROM kept_facts",
    "concept_links": "FROM concept_links",
    "redirects": "FROM redirects",
}
_PROVENANCE = {
    "evidence": "FROM evidence SEMI JOIN kept_facts USING (fact_id) ORDER BY fact_id, doc_id",
    "documents": "SELECT * EXCLUDE (text) FROM documents",
}


def ntriples_blocks(selection: Selection, provenance: bool) -> Iterator[str]:
    """Sorted within a block, which brings each subject's triples together."""
    snapshot = selection.snapshot
    for name, sql in (_BARE | _PROVENANCE if provenance else _BARE).items():
        for batch in selection.batches(sql):
            for part, lines in ntriples(name, batch, snapshot.schema, snapshot.base_iri).items():
                if provenance or part == GRAPH:
                    yield "".join(lines.sort().to_pylist())


def write_linked_data(selection: Selection, format_name: str, provenance: bool, out: BinaryIO) -> None:
    triples = (
        triple
        for block in ntriples_blocks(selection, provenance)
        for triple in ox.parse(block, ox.RdfFormat.N_TRIPLES)
    )
    namespaces = prefixes(selection.snapshot.base_iri)
    if format_name == "jsonld":
        write_jsonld(triples, namespaces, out)
    else:
        ox.serialize(triples, out, ox.RdfFormat.TURTLE, prefixes=namespaces)
