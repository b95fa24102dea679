"""GraphML, for Gephi, Cytoscape, yEd and igraph. Written as a stream, which no library at hand does."""

import json
from collections.abc import Mapping
from typing import BinaryIO

from kgpipe.serve.exports.property_graph import PropertyGraph

# `label` is what drawing tools show.
_NODE_KEYS = dict.fromkeys(("label", "name", "type", "aliases", "same_as"), "string") | {"doc_count": "long"}
_EDGE_KEYS = dict.fromkeys(("label", "fact_id", "predicate", "predicate_label", "doc_id"), "string")
_EDGE_KEYS |= dict.fromkeys(("first_seen", "last_seen", "valid_from", "valid_to"), "string")
_EDGE_KEYS |= {"confidence": "double", "doc_count": "long", "conflict": "boolean", "ended": "boolean"}

# XML 1.0 cannot hold most control characters at all, so each becomes its picture: ESC becomes ␛.
_ESCAPES = (
    {code: chr(0x2400 + code) for code in range(0x20)}
    | {code: f"&#{code};" for code in (*b"\t\n\r", *range(0x7F, 0xA0), 0x2028)}
    | str.maketrans(
        {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\ufffe": "\ufffd", "\uffff": "\ufffd"}
    )
)


def write_graphml(graph: PropertyGraph, out: BinaryIO) -> None:
    def write(line: str) -> None:
        out.write(f"{line}\n".encode())

    write('<?xml version="1.0" encoding="UTF-8"?>')
    write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">')
    node_keys = _NODE_KEYS | dict.fromkeys(graph.attribute_names(), "string")
    edge_keys = _EDGE_KEYS | ({"sentence": "string"} if "sentence" in graph.edge_fields else {})
    for owner, keys in (("node", node_keys), ("edge", edge_keys)):
        for name, kind in keys.items():
            write(f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>')
    write('<graph id="kgpipe" edgedefault="directed">')
    for node in graph.nodes():
        # GraphML has no lists.
        values = {"label": node.name, "name": node.name, "type": node.type, "doc_count": node.doc_count}
        values |= {"aliases": _json(node.aliases), "same_as": _json(node.same_as)}
        values |= {name: "; ".join(literals) for name, literals in node.literals.items()}
        write(f'<node id="{_text(node.entity_id)}">{_data("node", values)}</node>')
    for edge in graph.edges():
        values = edge._asdict() | {"label": edge.predicate_label}
        values |= {name: str(values[name]).lower() for name in ("conflict", "ended")}
        source, target = _text(values.pop("subject_id")), _text(values.pop("object_id"))
        data = _data("edge", values)
        write(f'<edge id="{_text(edge.fact_id)}" source="{source}" target="{target}">{data}</edge>')
    write("</graph>\n</graphml>")


def _data(owner: str, values: Mapping[str, object]) -> str:
    return "".join(
        f'<data key="{owner}_{name}">{_text(value)}</data>'
        for name, value in values.items()
        if value is not None
    )


def _json(texts: list[str]) -> str | None:
    if not texts:
        return None
    return json.dumps(texts, ensure_ascii=False).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def _text(value: object) -> str:
    return str(value).translate(_ESCAPES)
