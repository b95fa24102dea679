"""Puts entity ids on mentions, merges and claims, and writes the facts that the claims become."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.facts.consistency import apply_verdicts
from kgpipe.facts.rows import End, EvidenceRow, FactRow, LinkedClaim, Verdict, WithheldRow, pair_key
from kgpipe.link.concepts.stories import file_document
from kgpipe.link.names.folding import fold
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.pipeline.concepts import OnSubject
from kgpipe.pipeline.corrected_facts import Member, NamedEnds, find_named_ends, mark_wrong, names_of
from kgpipe.pipeline.decision import OldPart
from kgpipe.pipeline.ids import EntityId, SegmentLinks
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.writing import write_table
from kgpipe.store.parquet import read_parquet, rows_of, values_of
from kgpipe.store.tables import conform, table_of, table_schema


def attach_ids(
    task: Task, number: int, links: Iterable[SegmentLinks], ids: Iterable[EntityId]
) -> Iterator[LinkedClaim | NamedEnds | OnSubject]:
    run, ((_, segment, keys, merges),) = task.run, links
    by_key = {row.key: row for row in ids}
    entities = {member: by_key[key] for member, key in keys.items()}
    least = run.options["min_confidence"]

    mentions = read_parquet(task.storage, segment.file("mentions"))
    members = list(rows_of(mentions, "doc_id", "cluster"))
    entity_ids = [entities[member].entity_id if member in entities else None for member in members]
    titles = [
        found and [words for words, confidence in found if confidence >= least]
        for found in values_of(mentions["titles"])
    ]
    mentions = mentions.append_column("entity_id", pa.array(entity_ids, pa.string()))
    mentions = mentions.append_column("job_titles", pa.array(titles, pa.list_(pa.string())))
    rows = sorted((by_key[key].entity_id, *merge) for key, *merge in merges)
    task.tally.segments[number] = segment._replace(
        linked_mentions=write_table(
            task, "mentions", number, conform("mentions", mentions), segment.linked_mentions
        ),
        merges=write_table(task, "merges", number, table_of(table_schema("merges"), rows), segment.merges),
    )

    places = {name for name, entity_type in run.schema.types.items() if entity_type.kind == "place"}
    by_end = {
        key: End(row.entity_id, row.type, _territory(row.names[0]) if row.type in places else ())
        for key, row in by_key.items()
    }
    ends = {member: by_end[key] for member, key in keys.items()}
    claims = read_parquet(task.storage, segment.file("claims"))
    predicates = claims["predicate"].combine_chunks().dictionary_encode()
    weakest = pa.array(map(run.policy.weakest_claim, predicates.dictionary.to_pylist()), pa.float64())
    linked = _linked_claims(
        claims.filter(pc.greater_equal(claims["confidence"], weakest.take(predicates.indices))), ends
    )
    if run.linking.corrects_facts:
        linked = mark_wrong(task, linked, names := names_of(entities, mentions))
        yield from find_named_ends(task, ends, names)
    yield from linked

    for doc_id, group in groupby(members if run.options["concepts"] else (), itemgetter(0)):
        # The entity's name, not the mention's: one stray mention must not relate a whole node.
        named = [(e.entity_id, e.names[0], e.type) for e in map(entities.get, group) if e]
        yield from map(OnSubject._make, file_document(doc_id, named, run.schema))


def write_facts(
    task: Task,
    partition: int,
    facts: Iterable[FactRow],
    evidence: Iterable[EvidenceRow],
    withheld: Iterable[WithheldRow],
    verdicts: Iterable[Verdict],
    parts: Iterable[OldPart],
) -> None:
    tables = apply_verdicts(facts, evidence, withheld, verdicts, task.run.policy)
    task.tally.groups["withheld"].update(row[6] for row in tables["withheld"])
    task.tally.groups["described"].update(
        f.predicate for f in tables["facts"] if f.predicate in task.run.policy.thresholds
    )
    for name, rows in tables.items():
        write_table(task, name, partition, table_of(table_schema(name), rows), [part.path for part in parts])


def _linked_claims(claims: pa.Table, ends: Mapping[Member, End]) -> Iterator[LinkedClaim]:
    for claim in zip(*map(values_of, claims.columns), strict=True):
        subject, target = ends[claim[0], claim[1]], ends.get((claim[0], claim[3]))
        yield LinkedClaim._make((pair_key(subject, target), subject, target, *claim))


@lru_cache(maxsize=1 << 14)
def _territory(name: str) -> tuple[str, ...]:
    place = gazetteer().places.get(key := fold(name)) or gazetteer().demonyms.get(key)
    return (place.key, *place.countries) if place else ()
