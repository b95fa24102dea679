"""CSV files for `neo4j-admin database import`."""

import shlex
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from kgpipe.serve.exports.destination import replacing
from kgpipe.serve.exports.property_graph import PropertyGraph, identifier

_NODE_HEADER = ("entity_id:ID", "name", "type", "aliases:string[]", "doc_count:long", "same_as:string[]")
_EDGE_HEADER = (
    *(":START_ID", ":END_ID", "fact_id", "predicate", "predicate_label", "confidence:double"),
    *("doc_count:long", "conflict:boolean", "first_seen", "last_seen", "ended:boolean"),
    *("valid_from", "valid_to", "doc_id", "sentence"),
)


def write_neo4j(graph: PropertyGraph, folder: Path, mode: int) -> str:
    """Writes nodes.csv and relationships.csv, and returns the command that imports them."""
    attributes = graph.attribute_names()
    delimiter = _array_delimiter(graph)
    labels = {
        name: f"Entity{delimiter}{identifier(entity_type.label.title())}"
        for name, entity_type in graph.schema.types.items()
    }

    def array(values: Sequence[str]) -> str | None:
        return delimiter.join(values) if values else None

    nodes = (
        [node.entity_id, node.name, node.type, array(node.aliases), node.doc_count, array(node.same_as)]
        + [array(node.literals.get(name, ())) for name in attributes]
        + [labels[node.type]]
        for node in graph.nodes()
    )
    width = len(graph.edge_fields)
    edges = ([*edge[:width], graph.relation_names[edge.predicate].upper()] for edge in graph.edges())
    nodes_path, edges_path = folder / "nodes.csv", folder / "relationships.csv"
    with replacing(nodes_path, mode) as nodes_file, replacing(edges_path, mode) as edges_file:
        _write(nodes_file, [*_NODE_HEADER, *(f"{name}:string[]" for name in attributes), ":LABEL"], nodes)
        _write(edges_file, [*_EDGE_HEADER[:width], ":TYPE"], edges)
    options = [f"--nodes={nodes_path}", f"--relationships={edges_path}", "--multiline-fields=true"]
    options.append(f"--array-delimiter={delimiter if delimiter.isascii() else f'U+{ord(delimiter):04X}'}")
    options.append("--overwrite-destination=true")  # a server's first start makes the database
    # The database comes first, or --relationships would take it for another file.
    return shlex.join(["neo4j-admin", "database", "import", "full", "neo4j", *options])


def _array_delimiter(graph: PropertyGraph) -> str:
    """Neo4j's own `;` if no value holds one, since its arrays have no escapes."""
    used: set[str] = set()
    for node in graph.nodes():
        used.update(*node.aliases, *node.same_as, *chain.from_iterable(node.literals.values()))
    return next(mark for mark in chain(";|", map(chr, range(0xE000, 0xFFFE))) if mark not in used)


def _write(out: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    out.write(f"{','.join(header)}\n".encode())
    for row in rows:
        out.write(f"{','.join(map(_field, row))}\n".encode())


def _field(value: object) -> str:
    """Neo4j reads a bare empty field as no value and a quoted one as empty text, which `csv` cannot write."""
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value).lower()
