"""A segment: some documents, and all that depends on each of them alone. Snapshots share segments."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa

from kgpipe.records import Extraction, JobTitle, Mention, Relation, Span
from kgpipe.store.manifest import Manifest
from kgpipe.store.tables import SPANS, table_schema

DESCRIBED = "described"  # the key of an encoded extraction that holds what the claim checker found

_TEXT = pa.string()
SCHEMAS = {
    "documents": table_schema("documents"),
    # The same rows as `documents`, in the same order, and none of their text.
    "extractions": pa.schema(
        {
            "doc_id": _TEXT,
            "source": _TEXT,
            "text_hash": _TEXT,
            "record_hash": _TEXT,
            "characters": pa.int64(),
            "revision": pa.list_(_TEXT),
            "sketch": pa.binary(),
            "url_hash": _TEXT,
            "superseded": pa.list_(_TEXT),
            "extraction": pa.large_string(),
            "id_key": _TEXT,
            "file": _TEXT,
            "record_number": pa.uint64(),
        }
    ),
    "mentions": pa.schema(
        [
            *(
                table_schema("mentions").field(n)
                for n in ("doc_id", "start", "end", "text", "type", "cluster")
            ),
            ("titles", pa.list_(pa.struct([("words", _TEXT), ("confidence", pa.float64())]))),
        ]
    ),
    "claims": pa.schema(
        {
            "doc_id": _TEXT,
            "subject_cluster": pa.int32(),
            "predicate": _TEXT,
            "object_cluster": pa.int32(),
            "object_value": _TEXT,
            "object_datatype": _TEXT,
            "confidence": pa.float64(),
            "spans": SPANS,
            "date": _TEXT,
            "signature": pa.binary(),
            "status": _TEXT,
            "valid_from": _TEXT,
            "valid_to": _TEXT,
            "is_listed": pa.bool_(),
        }
    ),
    "profiles": pa.schema({"doc_id": _TEXT, "profiles": pa.large_string()}),
}
WITH_SOURCES = ("documents", "extractions")  # the others are derived from texts, wherever those were read
# The input files that a run need not read again.
FILES_SCHEMA = pa.schema(
    {
        "name": _TEXT,
        "checksum": _TEXT,
        "record_sum": pa.uint64(),
        "flags": pa.map_(_TEXT, pa.int64()),
        "lost": pa.map_(_TEXT, pa.int64()),
        "lost_to": pa.list_(_TEXT),
        "kept_out": pa.list_(_TEXT),
    }
)
# What a run saves as it goes, for the next one to resume from.
CHECKPOINT_SCHEMA = pa.schema({"text_hash": _TEXT, "extraction": pa.large_string()})


class Segment(NamedTuple):
    pattern: str  # of its files' paths
    fingerprint: str  # of the model, the code and the options that made it; empty in format 1
    linked_mentions: tuple[str, ...] = ()  # the files of a snapshot's `mentions` that have its documents
    merges: tuple[str, ...] = ()  # and those of its `merges`
    derived: str | None = None  # the pattern of the files without sources, if they are older than the others

    def file(self, table: str) -> str:
        return (self.pattern if table in WITH_SOURCES else self.derived or self.pattern).format(table)

    @property
    def rdf_file(self) -> str:
        return self.pattern.replace("{}.parquet", "provenance-documents.nt.gz")

    @property
    def files(self) -> list[str]:
        if not self.fingerprint:
            return [self.file("documents"), self.file("extractions")]
        return [*map(self.file, SCHEMAS), self.rdf_file]


def segments_of(manifest: Manifest) -> list[Segment]:
    """In format 1, each file of `documents` makes a segment with its file of extractions."""
    if "segments" in manifest:
        return [
            Segment(s["pattern"], s["fingerprint"], (*s["linked_mentions"],), (*s["merges"],), s["derived"])
            for s in manifest["segments"]
        ]
    paths = manifest["tables"]["documents"] if manifest["rows"]["documents"] else []
    patterns = [path.replace("/documents/", "/{}/") for path in paths]
    mentions, merges = (
        {path.replace(f"/{name}/", "/{}/"): (path,) for path in manifest["tables"].get(name, ())}
        for name in ("mentions", "merges")
    )
    return [Segment(pattern, "", mentions.get(pattern, ()), merges.get(pattern, ())) for pattern in patterns]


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


def described_keys(encoded: str | None) -> Collection[str]:
    """Of the described relations for which the text has been read. See `RelationSet.keys`."""
    return json.loads(encoded).get(DESCRIBED, ()) if encoded and f'"{DESCRIBED}":' in encoded else ()


def with_described(encoded: str, keys: Collection[str], found: Mapping[str, Iterable[Relation]]) -> str:
    """With these results added, by key, and without those of any relation but `keys`."""
    if not keys and f'"{DESCRIBED}":' not in encoded:
        return encoded
    stored = json.loads(encoded)
    results = stored.pop(DESCRIBED, {}) | {
        key: sorted([r.subject_cluster, r.object_cluster, r.confidence, r.spans, r.status] for r in relations)
        for key, relations in found.items()
    }
    if kept := {key: results[key] for key in sorted(keys) if key in results}:
        stored[DESCRIBED] = kept
    return json.dumps(stored, separators=(",", ":"))


def decode_described(encoded: str, keys: Mapping[str, str]) -> tuple[Relation, ...]:
    """`keys` are by predicate."""
    results = json.loads(encoded).get(DESCRIBED, {}) if keys else {}
    return tuple(
        Relation(subject, predicate, target, confidence, tuple(map(Span._make, spans)), status)
        for predicate, key in keys.items()
        for subject, target, confidence, spans, status in results.get(key, ())
    )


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
