"""FewRel and CORE as claims. Each passage has one pair, and no label of whether its relation has ended."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kgpipe.labelled.docred import parse_docred
from labels.records import directed


class Corpus(NamedTuple):
    file: str
    relations: str  # theirs=ours, with `~` where ours runs the other way
    overlapping: tuple[str, ...]  # groups of ours that may hold for one pair, so none is false beside another


# Left out, with the relations of fewrel/val that they resemble or reverse: P527, P156, P22 and P407.
FEWREL = Corpus(
    "fewrel/train.jsonl.gz",
    """P140=religion P1923=~took_part_in P150=~in P6=~head_of_gov P27=citizen_of P449=aired_on P1435=heritage
    P175=~performed P1344=took_part_in P39=position P740=founded_in P706=on_feature P495=origin
    P123=~published P57=~directed P178=~develops P241=serves_in P403=flows_into P1411=nominated P135=movement
    P176=~makes P31=instance P1877=after_work P102=party P159=hq P3373=sibling P1303=instrument P17=country
    P106=occupation P551=lives_in P937=works_in P355=~subsidiary_of P710=~took_part_in P137=~operates
    P674=~character_in P136=genre P306=platform P127=~owns P400=platform P1346=winner P460=same_as
    P86=~composed P118=league P264=signed_to P58=~scripted P3450=season P105=taxon_rank P276=held_in
    P101=field P1001=agency_of P800=notable_work P131=in""",
    (
        "in country on_feature held_in origin agency_of hq founded_in",
        "citizen_of lives_in works_in country origin head_of_gov in",
        "owns operates subsidiary_of",
        "makes develops published owns operates notable_work",
        "performed composed directed scripted after_work notable_work",
        "instance occupation genre taxon_rank position field movement instrument season",
        "took_part_in winner league",
        "published signed_to aired_on",
        "serves_in operates",
    ),
)
CORE = Corpus(
    "core/train.jsonl.gz",
    """product_or_service_of=product_of brand_of=product_of acquired_by=~acquired collaboration=partner_of
    client_of=~supplier_of shareholder_of=shareholder_of traded_on=listed_on competitor_of=competitor_of
    subsidiary_of=subsidiary_of merged_with=merged_with regulated_by=regulated_by""",
    (
        "acquired subsidiary_of shareholder_of merged_with",
        "product_of subsidiary_of",
        "partner_of supplier_of",
    ),
)


def public_records(corpus: Corpus, data: Path) -> Iterator[dict[str, Any]]:
    ours = dict(pair.split("=") for pair in corpus.relations.split())
    names = {name.removeprefix("~") for name in ours.values()}
    groups = [group.split() for group in corpus.overlapping]
    with gzip.open(data / corpus.file) as lines:
        for record in map(json.loads, lines):
            for entity in record["vertexSet"]:
                for mention in entity:
                    mention["type"] = "MISC"
            document = parse_docred(record, record["title"])
            facts = [fact for fact in document.relations or () if fact.predicate != "undefined"]
            if any(fact.predicate not in ours for fact in facts):
                continue
            triples = [
                triple
                for fact in facts
                for triple in directed(
                    str(fact.subject_cluster), ours[fact.predicate], str(fact.object_cluster)
                )
            ]
            true = {relation for _, relation, _ in triples}
            overlapping = {name for group in groups if true.intersection(group) for name in group}
            yield {
                "text": document.text,
                "mentions": [(m.start, m.end, m.type, m.cluster) for m in document.mentions],
                "claims": [(int(s), relation, int(o), "holds", []) for s, relation, o in triples],
                "complete": sorted(names - overlapping | true),
            }
