"""Graphs written from made-up extractions, so that these tests need no model and no pipeline."""

import json
import re
from collections import defaultdict
from dataclasses import asdict

import pyarrow.parquet as pq

from kgpipe.facts.claims import find_claims
from kgpipe.facts.consistency import apply_verdicts, weigh_claims
from kgpipe.facts.rows import End, LinkedClaim, Policy, pair_key
from kgpipe.records import Document, Extraction, Mention, Relation, Span
from kgpipe.schema import Schema, schema_file
from kgpipe.steps import in_memory
from kgpipe.store.rdf.triples import DEFAULT_BASE_IRI, rdf_shards
from kgpipe.store.tables import TABLE_NAMES, make_table, parquet_options, table_of, table_schema

SCHEMA = Schema.from_dict(json.loads(schema_file("docred.json").read_text("utf-8")))
MARKUP = re.compile(r"\{(.+?)\|(\w+):(\w+)\}", re.DOTALL)


class Story:
    """A document whose mentions are marked `{text|TYPE:key}`. Mentions with one key are one entity.

    Each sentence comes with what it states: (subject key, predicate, object key, confidence), and perhaps
    a status.
    """

    def __init__(self, doc_id, *sentences, **fields):
        text, mentions, relations, self.keys = "", [], [], []
        for marked, *stated in sentences:
            start, position = len(text), 0
            for match in MARKUP.finditer(marked):
                name, entity_type, key = match.groups()
                text += marked[position : match.start()]
                if key not in self.keys:
                    self.keys.append(key)
                mentions.append(
                    Mention(len(text), len(text) + len(name), name, entity_type, self.keys.index(key))
                )
                text, position = text + name, match.end()
            text += marked[position:]
            relations += [
                Relation(self.keys.index(s), p, self.keys.index(o), sure, (Span(start, len(text)),), *status)
                for s, p, o, sure, *status in stated
            ]
            text += " "
        self.document = Document(doc_id, f"{doc_id}.txt", text, **fields)
        self.extraction = Extraction(tuple(mentions), tuple(relations))

    def linked(self, schema=SCHEMA):
        ends = {m.cluster: End(self.keys[m.cluster], m.type) for m in self.extraction.mentions}
        for claim in find_claims(self.document, self.extraction, schema):
            subject, target = ends[claim.subject_cluster], ends[claim.object_cluster]
            target = target if claim.object_value is None else None
            yield LinkedClaim(pair_key(subject, target), subject, target, *claim)


def pooled(claims, schema=SCHEMA, min_confidence=0.3, thresholds=None):
    """The `facts`, `evidence` and `withheld` tables."""
    policy = Policy(schema, min_confidence, thresholds=thresholds or {})
    weighed = weigh_claims(in_memory(policy), list(claims))
    return [table_of(table_schema(name), rows) for name, rows in apply_verdicts(*weighed, policy).items()]


def tables_of(stories, same_as=None, **other_rows):
    mentions, members = [], defaultdict(list)
    for story in stories:
        for mention in story.extraction.mentions:
            key = None if SCHEMA.types[mention.type].is_literal else story.keys[mention.cluster]
            row = {name: getattr(mention, name) for name in Mention.__slots__}
            mentions.append(row | {"doc_id": story.document.doc_id, "entity_id": key})
            if key:
                members[key].append(mentions[-1])
    entities, merges = [], []
    for key, rows in members.items():
        name, *aliases = dict.fromkeys(row["text"] for row in rows)
        first, *others = {row["doc_id"]: row for row in reversed(rows)}.values()
        entities.append(
            {"entity_id": key, "name": name, "type": rows[0]["type"], "aliases": aliases}
            | {"doc_count": 1 + len(others), "same_as": (same_as or {}).get(key)}
        )
        merges += [
            {"entity_id": key, "doc_id": first["doc_id"], "cluster": first["cluster"], "name": first["text"]}
            | {"other_doc_id": row["doc_id"], "other_cluster": row["cluster"], "other_name": row["text"]}
            | {"score": 0.93, "reason": "same name" if row["text"] == first["text"] else "similar names"}
            for row in others
        ]
    rows = {"documents": [asdict(story.document) for story in stories], "mentions": mentions}
    rows |= {"entities": entities, "merges": merges} | other_rows
    tables = {name: make_table(name, rows.get(name, [])) for name in TABLE_NAMES}
    claims = (claim for story in stories for claim in story.linked())
    tables["facts"], tables["evidence"], tables["withheld"] = pooled(claims)
    return tables


def write_graph(folder, stories, snapshot="000001-test", base_iri=DEFAULT_BASE_IRI, **extras):
    """Writes each table as two shards, of which one may be empty."""
    manifest = {"format_version": 1, "tables": defaultdict(list), "rdf": [], "schema": SCHEMA.to_dict()}
    manifest["snapshot"] = {"number": 1, "name": snapshot, "created": "2026-01-02T03:04:05+00:00"}
    manifest["options"] = {"model": "fast", "base_iri": base_iri, "min_confidence": 0.3}
    (folder / "snapshots" / snapshot).mkdir(parents=True)
    for name, table in tables_of(stories, **extras).items():
        for number, shard in enumerate((table[: len(table) // 2], table[len(table) // 2 :])):
            manifest["tables"][name].append(f"snapshots/{snapshot}/{name}-{number}.parquet")
            pq.write_table(shard, folder / manifest["tables"][name][-1], **parquet_options(shard))
        for part, data in rdf_shards(name, table, SCHEMA, base_iri).items():
            manifest["rdf"].append(f"snapshots/{snapshot}/{name}-{part}.nt.gz")
            (folder / manifest["rdf"][-1]).write_bytes(data)
    (folder / "manifest.json").write_text(json.dumps(manifest), "utf-8")
    return folder


AWKWARD_NAMES = [
    'Ann "Nan", O\'Neil; Jr',
    "Two\nLines\r\nand\ta tab",
    "Bell\x07 Null\x00 Delete\x7f \x85 \u2028 \uffff",
    "<script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'> &amp; ]]>",
    "\x1b[31mRed\x1b]0;title\x07 \x9b2J \u202eleft",
    "=SUM(1+1) [bold]x[/bold]",
    "Back\\slash \\u0041 \\",
    "😀 Zoë 北京",
]

STORIES = [
    Story(
        "curie",
        (
            "🧪 {Marie Curie|PER:marie} was born in {Warsaw|LOC:warsaw} on {7 November 1867|TIME:born}.",
            ("marie", "P19", "warsaw", 0.95),
            ("marie", "P569", "born", 0.9),
        ),
        ("Her laboratory notebooks are still radioactive.",),
        ("{Curie|PER:marie} married {Pierre Curie|PER:pierre}.", ("marie", "P26", "pierre", 0.8)),
        title="Two Nobel Prizes",
        url="https://example.org/curie",
        date="2020-03-01",
    ),
    Story(
        "poland",
        ("{Warsaw|LOC:warsaw} is the capital of {Poland|LOC:poland}.", ("warsaw", "P17", "poland", 0.97)),
        (
            "Among its children is {Maria Skłodowska|PER:marie}, born there in {1868|TIME:born}.",
            ("marie", "P19", "warsaw", 0.7),
            ("marie", "P569", "born", 0.65),
        ),
        ("Unemployment stands at {3.5|NUM:rate} per cent.", ("poland", "P1198", "rate", 0.6)),
        date="2023",
    ),
    Story(
        "pierre",
        (
            "{Pierre Curie|PER:pierre} was born in {Paris|LOC:paris} in {the spring of 1859|TIME:born}.",
            ("pierre", "P19", "paris", 0.92),
            ("pierre", "P569", "born", 0.5),
        ),
        ("He taught at the {Sorbonne|ORG:sorbonne}.", ("pierre", "P108", "sorbonne", 0.45)),
        ("{Paris|LOC:paris} lies in {France|LOC:france}.", ("paris", "P17", "france", 0.99)),
    ),
    Story(
        "texas",
        ("{Paris|LOC:paris_tx} is a town in {Texas|LOC:texas}.", ("paris_tx", "P131", "texas", 0.9)),
        ("{Nobody Special|PER:nobody} lives nearby.",),
    ),
    Story(
        'odd id <1> "ü"/#?%\n',
        *(
            (f"{{{name}|PER:odd{n}}} joined {{Odd Club|ORG:club}}.", (f"odd{n}", "P463", "club", 0.75))
            for n, name in enumerate(AWKWARD_NAMES)
        ),
        *((f"It is also called {{{name}|ORG:club}}.",) for name in AWKWARD_NAMES),
        ('It began in {=some "odd"\x01 <b>year</b>; or so|TIME:year}.', ("club", "P571", "year", 0.65)),
        title=AWKWARD_NAMES[3],
        url="javascript:window.hacked = 1",
    ),
]
EXTRAS = {
    "same_as": {"marie": ["http://www.wikidata.org/entity/Q7186"], "sorbonne": ["staff list 7"]},
    "redirects": [{"old_id": "sklodowska", "new_id": "marie"}],
    "concept_links": [
        {"subject_id": "france", "predicate": "related", "object_id": "paris"}
        | {"score": 0.7, "reason": "a capital and its country"}
    ],
    "rejects": [{"source": "scan.pdf", "code": "no_text", "reason": "It has no text layer."}],
}
