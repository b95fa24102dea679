"""Puts entity ids on mentions, merges and statements, and merges statements into facts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import apache_beam as beam
import pyarrow as pa

from kgpipe.facts.pooling import merge_facts
from kgpipe.pipeline.documents import FINDINGS
from kgpipe.pipeline.entities import IDS
from kgpipe.pipeline.linking import MEMBERS, MERGES
from kgpipe.pipeline.steps import TALLY, Channels, Inbox, Receive, Stage, Task
from kgpipe.store.ids import fact_id
from kgpipe.store.parquet import rows_of
from kgpipe.store.tables import conform, make_table

NAMED_MENTIONS = "named_mentions"

_STATEMENTS = "statements"
_NO_ENTITY = (None, None, ())

# By (document id, cluster): an entity's id, its type and, if a correction needs them, its names.
Entities = dict[tuple[str, int], tuple[Any, Any, tuple[str, ...]]]


class WriteFacts(Stage):
    def expand(self, channels: Channels) -> Channels:
        linked = (channels[FINDINGS], channels[MEMBERS], channels[MERGES], channels[IDS]) | Receive(
            _write_mentions, self._run, sends=[_STATEMENTS], stage="write"
        )
        merged = (linked[_STATEMENTS],) | Receive(_write_facts, self._run, stage="write")
        return {NAMED_MENTIONS: linked["main"], TALLY: (linked[TALLY], merged[TALLY]) | beam.Flatten()}


def _write_mentions(task: Task, part: int, inbox: Inbox) -> Iterator[Any]:
    """In concept mode, yields each document's id with its mentions of entities."""
    ((mentions, statements),) = inbox[FINDINGS]
    ids = dict(inbox[IDS])
    members = {(doc_id, cluster): linked for doc_id, cluster, linked in inbox[MEMBERS]}
    entities: Entities = {member: ids[linked.key] for member, linked in members.items()}

    entity_ids = [entities.get(member, _NO_ENTITY)[0] for member in rows_of(mentions, "doc_id", "cluster")]
    mentions = conform("mentions", mentions.append_column("entity_id", pa.array(entity_ids, pa.string())))
    task.write_table("mentions", part, mentions)
    _send_statements(task, statements, entities, mentions)

    merges = sorted((ids[key][0], merge) for key, merge in inbox[MERGES])
    rows = (merge._asdict() | {"entity_id": entity_id} for entity_id, merge in merges)
    task.write_table("merges", part, make_table("merges", rows))

    if task.run.options["concepts"]:
        # The entity's name, not the mention's: one stray mention must not relate a whole node.
        named = {
            member: (ids[linked.key][0], linked.name, ids[linked.key][1])
            for member, linked in members.items()
        }
        for doc_id, group in groupby(rows_of(mentions, "doc_id", "cluster"), lambda row: row[0]):
            if found := [named[member] for member in group if member in named]:
                yield doc_id, found


def _send_statements(task: Task, statements: pa.Table, entities: Entities, mentions: pa.Table) -> None:
    sides = {}
    for side in ("subject", "object"):
        found = sides[side] = [
            entities.get(key, _NO_ENTITY) for key in rows_of(statements, "doc_id", f"{side}_cluster")
        ]
        statements = statements.append_column(f"{side}_id", pa.array([e[0] for e in found], pa.string()))
        statements = statements.append_column(f"{side}_type", pa.array([e[1] for e in found], pa.string()))

    wrong = (
        set(_wrong_rows(task, statements, entities, mentions)) if task.run.linking.has_wrong_facts else set()
    )
    rows_by_part = defaultdict(list)
    for row, (subject_id, _, _) in enumerate(sides["subject"]):
        if row not in wrong:
            rows_by_part[task.run.part(subject_id)].append(row)
    for part, rows in rows_by_part.items():
        task.send(_STATEMENTS, part, statements.take(rows))
    task.count("statements_corrected", len(wrong))


def _wrong_rows(task: Task, statements: pa.Table, entities: Entities, mentions: pa.Table) -> Iterator[int]:
    texts, wrong_facts = defaultdict(list), task.run.linking.wrong_facts
    for doc_id, cluster, text in rows_of(mentions, "doc_id", "cluster", "text"):
        texts[doc_id, cluster].append(text)

    def names(member: tuple[str, int]) -> list[str]:
        return [*entities.get(member, _NO_ENTITY)[2], *texts[member]]

    rows = rows_of(statements, "doc_id", "subject_cluster", "predicate", "object_cluster", "object_value")
    for row, (doc_id, subject, predicate, target, value) in enumerate(rows):
        object_names = names((doc_id, target)) + ([value] if value is not None else [])
        for rule in wrong_facts.rejecting(names((doc_id, subject)), predicate, object_names, doc_id):
            task.tally.add_match(rule, False)
            task.tally.add_match(rule, True)
            yield row


def _write_facts(task: Task, part: int, inbox: Inbox) -> None:
    facts, evidence = merge_facts(pa.concat_tables(inbox[_STATEMENTS]), task.run.schema, fact_id)
    task.write_table("facts", part, facts)
    task.write_table("evidence", part, evidence)
