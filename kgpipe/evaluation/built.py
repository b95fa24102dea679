"""Extractions read back from a built graph, so that the whole pipeline is scored and not the model alone."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.mapped import MappedDocument
from kgpipe.labelled.document import LabelledDocument
from kgpipe.records import Extraction, Mention, Relation, Span
from kgpipe.schema import Schema
from kgpipe.serve.graph import Graph


def built_extractions(
    folder: Path, documents: Sequence[LabelledDocument | MappedDocument]
) -> tuple[Schema, list[Extraction]]:
    """Documents are matched by their text, since offsets mean nothing in any other."""
    graph = Graph(folder)
    ids = {row["text"]: row["doc_id"] for row in graph.table("documents").to_pylist()}
    if missing := [document.doc_id for document in documents if document.text not in ids]:
        raise KgpipeError(
            f"{folder} lacks the text of {len(missing)} labelled documents, such as {missing[0]!r}. "
            "Build it from the file that --write_text writes."
        )
    mentions, relations = defaultdict(list), defaultdict(list)
    for row in graph.table("mentions").to_pylist():
        mentions[row["doc_id"]].append(
            Mention(row["start"], row["end"], row["text"], row["type"], row["cluster"])
        )
    rows = graph.table("evidence").to_pylist()
    is_mapped = isinstance(documents[0], MappedDocument)
    # Labels such as Re-DocRED's are for one document at a time, and allow what the graph's schema does not.
    if "withheld" in graph.manifest["tables"] and not is_mapped:
        withheld = graph.table("withheld").to_pylist()
        rows += (row for row in withheld if row["reason"] in ("contradicted", "wrong_type"))
    for row in rows:
        spans = tuple(Span(**span) for span in row["spans"])
        relations[row["doc_id"]].append(
            Relation(
                row["subject_cluster"], row["predicate"], row["object_cluster"], row["confidence"], spans
            )
        )
    found = [ids[document.text] for document in documents]
    return Schema.from_manifest(graph.manifest), [
        Extraction(tuple(mentions[doc_id]), tuple(relations[doc_id])) for doc_id in found
    ]
