"""DWIE (Zaporojets et al. 2021): news articles, scored in the four relations that ours can express."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kgpipe.evaluation.mapped import Judgement, MappedDocument, mapped_relations, overlapping_clusters
from kgpipe.labelled.document import Triple
from kgpipe.records import Extraction, Span

_OURS = {"citizen_of": "P27", "country": "P17", "head_of": "~P35 ~P6", "member_of": "P463 P102 P108 P54"}
_THEIRS = {
    "citizen_of": "citizen_of",
    "in0": "country",
    "based_in0": "country",
    "event_in0": "country",
    "head_of_state": "head_of",
    "head_of_gov": "head_of",
    "member_of": "member_of",
}
_DEMONYM_OF = "gpe0"


@dataclass(frozen=True)
class NewsArticle(MappedDocument):
    mentions: tuple[tuple[Span, int], ...]  # each with its entity; a demonym's is its country
    facts: frozenset[Triple]

    def judge(self, extraction: Extraction) -> Iterator[Judgement]:
        """A cluster is the gold entity that it overlaps most often. One that overlaps none is left out."""
        votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for span, entity in self.mentions:
            for cluster in overlapping_clusters(extraction, span):
                votes[cluster][entity] += 1
        entity_of = {cluster: counts.most_common(1)[0][0] for cluster, counts in votes.items()}
        given: dict[Triple, float] = {}
        for (subject, name, target), confidence in mapped_relations(extraction, _OURS).items():
            if subject in entity_of and target in entity_of and entity_of[subject] != entity_of[target]:
                triple = (entity_of[subject], name, entity_of[target])
                given[triple] = max(confidence, given.get(triple, 0))
        yield from (Judgement(fact[1], fact in given) for fact in self.facts)
        yield from (Judgement(fact[1], fact in self.facts, confidence) for fact, confidence in given.items())


def parse_dwie(record: dict[str, Any]) -> NewsArticle:
    entities = list(range(len(record["entities"])))
    for head, name, tail in record["relations"]:
        if name == _DEMONYM_OF:
            entities[head] = tail
    mentions = tuple(
        (Span(*span), entity)
        for entity, described in zip(entities, record["entities"], strict=True)
        for span in described["mentions"]
    )
    facts = frozenset(
        (entities[head], relation, entities[tail])
        for head, name, tail in record["relations"]
        if (relation := _THEIRS.get(name.removesuffix("-x"))) and entities[head] != entities[tail]
    )
    return NewsArticle(str(record["id"]), record["text"], mentions, facts)
