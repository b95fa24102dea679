"""The RDF of a selection, as Turtle or JSON-LD."""

from collections.abc import Iterator
from typing import BinaryIO

import pyoxigraph as ox

from kgpipe.serve.exports.jsonld import write_jsonld
from kgpipe.serve.exports.selection import Selection
from kgpipe.serve.exports.terms import Terms
from kgpipe.store.rdf.labels import relation_labels
from kgpipe.store.rdf.triples import GRAPH, snapshot_table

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


def ntriples_blocks(selection: Selection, provenance: bool, terms: Terms | None = None) -> Iterator[str]:
    """Sorted within a block, which brings each subject's triples together."""
    snapshot = selection.snapshot
    terms = terms or Terms(snapshot.schema, snapshot.base_iri)
    if snapshot.manifest["format_version"] > 1:
        number = snapshot_table([snapshot.manifest["snapshot"]["number"]])
        yield from terms.ntriples("snapshot", number)[GRAPH].to_pylist()
    yield from terms.labels(relation_labels(snapshot.schema))
    for name, sql in (_BARE | _PROVENANCE if provenance else _BARE).items():
        for batch in selection.batches(sql):
            for part, lines in terms.ntriples(name, batch).items():
                if provenance or part == GRAPH:
                    yield "".join(lines.sort().to_pylist())


def write_linked_data(
    selection: Selection, format_name: str, provenance: bool, terms: Terms, out: BinaryIO
) -> None:
    triples = (
        triple
        for block in ntriples_blocks(selection, provenance, terms)
        for triple in ox.parse(block, ox.RdfFormat.N_TRIPLES)
    )
    if format_name == "jsonld":
        write_jsonld(triples, terms.prefixes, out)
    else:
        ox.serialize(triples, out, ox.RdfFormat.TURTLE, prefixes=terms.prefixes)
