"""Stored extractions. They hold offsets and labels, and none of a document's text."""

import hashlib
import json
from collections.abc import Iterable

import pyarrow as pa

from kgpipe.records import Document, Extraction, JobTitle, Mention, Relation, Span

# A snapshot has one such file beside each file of `documents`, with the same rows in the same order.
STATE_SCHEMA = pa.schema(
    [
        ("doc_id", pa.string()),
        ("source", pa.string()),
        ("characters", pa.int64()),
        ("record_hash", pa.string()),
        ("text_hash", pa.string()),
        ("extraction", pa.large_string()),  # null if the model failed
        ("revision", pa.list_(pa.string())),
        ("sketch", pa.binary()),
        ("url_hash", pa.string()),
        ("superseded", pa.list_(pa.string())),
    ]
)
# What a run saves as it goes, for the next one to resume from.
CHECKPOINT_SCHEMA = pa.schema([STATE_SCHEMA.field("text_hash"), STATE_SCHEMA.field("extraction")])


def state_file(documents_file: str) -> str:
    folder, _, part = documents_file.rsplit("/", 2)
    return f"{folder}/extractions/{part}"


def digest(text: str, size: int = 16) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def record_hash(document: Document) -> str:
    """Covers what is stored of a document beside its id, source and text."""
    return digest(json.dumps([document.title, document.url, document.date, document.fields, document.flags]))


def encode_extraction(extraction: Extraction) -> str:
    def rows(relations: Iterable[Relation]) -> list[list[object]]:
        return [
            [r.subject_cluster, r.predicate, r.object_cluster, r.confidence, r.spans]
            + [r.status] * (r.status != "stated")
            for r in relations
        ]

    stored = {
        "mentions": [[m.start, m.end, m.type, m.cluster] for m in extraction.mentions],
        "relations": rows(extraction.relations),
        "withheld": rows(extraction.withheld),
        "job_titles": [[t.start, t.end, t.cluster, t.confidence, t.ended] for t in extraction.job_titles],
        "tokens": extraction.tokens,
    }
    return json.dumps(stored, separators=(",", ":"))


def decode_extraction(encoded: str, text: str) -> Extraction:
    stored = json.loads(encoded)
    mentions = tuple(
        Mention(start, end, text[start:end], label, cluster)
        for start, end, label, cluster in stored["mentions"]
    )
    relations, withheld = (
        tuple(
            Relation(subject, predicate, target, confidence, tuple(map(Span._make, spans)), *status)
            for subject, predicate, target, confidence, spans, *status in stored.get(key, ())
        )
        for key in ("relations", "withheld")
    )
    job_titles = tuple(JobTitle(*row) for row in stored.get("job_titles", ()))
    return Extraction(mentions, relations, stored["tokens"], withheld, job_titles)
