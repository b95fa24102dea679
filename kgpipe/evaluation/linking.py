"""Scores the linker beside the same-head-lemma and exact-name baselines."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kgpipe.evaluation.corpora.linked import LinkedDocument
from kgpipe.evaluation.metrics.coreference import CoreferenceScores, score_coreference
from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.catalogue.lookup import id_spellings
from kgpipe.link.concepts.heads import find_head
from kgpipe.link.linker import WholeEntity, link_profiles
from kgpipe.link.matching.scorer import Scorer
from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.options import LinkingOptions
from kgpipe.link.profiles.mending import mend_clusters
from kgpipe.link.profiles.profile import Profile, profile_document
from kgpipe.records import Extraction, Mention, Span
from kgpipe.schema import Schema
from kgpipe.text.words import split_words

Member = tuple[str, int]


class Item(NamedTuple):
    """What is clustered and scored: a gold mention, or a gold entity of one document."""

    gold: str
    member: Member | None  # the cluster that stands for it, if the model found it
    name: str
    head_lemma: str
    mentions: int = 1


@dataclass(frozen=True)
class Problem:
    """Profiles that are linked together, and the items by which the result is judged."""

    schema: Schema
    profiles: list[Profile]
    items: list[Item]
    links: dict[tuple[str, str], str] = field(default_factory=dict)  # the gold, by document and name


@dataclass(frozen=True)
class SystemScores:
    with_singletons: CoreferenceScores = field(default_factory=CoreferenceScores)
    without_singletons: CoreferenceScores = field(default_factory=CoreferenceScores)

    def __add__(self, other: "SystemScores") -> "SystemScores":
        return SystemScores(
            self.with_singletons + other.with_singletons, self.without_singletons + other.without_singletons
        )


def end_to_end_problem(
    documents: Sequence[LinkedDocument], extractions: Sequence[Extraction], schema: Schema
) -> Problem:
    """All that the model finds is linked, as in a build. A gold entity follows the cluster that overlaps most
    of its mentions, and the baselines go by the longest mention of the model's own cluster."""
    profiles: list[Profile] = []
    items = []
    for document, raw in zip(documents, extractions, strict=True):
        mended = mend_clusters(document.text, raw, schema)
        profiles += profile_document(document.doc_id, document.text, mended, schema)
        mentions, unmended = (
            [m for m in extraction.mentions if not schema.types[m.type].is_literal]
            for extraction in (mended.extraction, raw)
        )
        for link, spans in document.entities.items():
            cluster, models = _overlapping_cluster(spans, mentions), _overlapping_cluster(spans, unmended)
            if cluster is None or models is None:
                items.append(Item(link, None, "", "", len(spans)))
                continue
            name = max((mention.text for mention in unmended if mention.cluster == models), key=len)
            head = find_head([word.form for word in split_words(name)] or [name])
            items.append(Item(link, (document.doc_id, cluster), name, head.lemma, len(spans)))
    links = {
        (document.doc_id, tidy(document.text[start:end])): link
        for document in documents
        for link, spans in document.entities.items()
        for start, end in spans
    }
    return Problem(schema, profiles, items, links)


def _overlapping_cluster(spans: list[Span], mentions: list[Mention]) -> int | None:
    votes: dict[int, float] = defaultdict(float)
    for span in spans:
        for mention in mentions:
            if (shared := min(span.end, mention.end) - max(span.start, mention.start)) > 0:
                votes[mention.cluster] += shared / (
                    max(span.end, mention.end) - min(span.start, mention.start)
                )
    return max(votes, key=votes.__getitem__, default=None)


def score_problem(
    problem: Problem, options: LinkingOptions | None = None, scorer: Scorer | None = None
) -> dict[str, SystemScores]:
    """Over the items that the model found: one that it missed is no fault of any linker."""
    entity_of = entities_by_member(link_profiles(problem.profiles, problem.schema, options, scorer))
    items = [item for item in problem.items if item.member]
    gold = [item.gold for item in items]
    return {
        "linker": score_labels(gold, [entity_of[item.member].key for item in items if item.member]),
        "exact_name": score_labels(gold, [item.name.casefold() for item in items]),
        "same_head_lemma": score_labels(gold, [item.head_lemma.casefold() for item in items]),
    }


def score_ids(problem: Problem, catalogue: Sequence[CatalogueEntry]) -> dict[str, Any]:
    """A gold link is a Wikidata id, or a Wikipedia title, which stands for any entry of that name."""
    entity_of = entities_by_member(link_profiles(problem.profiles, problem.schema, catalogue=catalogue))
    by_link = defaultdict(set)
    for entry in catalogue:
        for link in (*id_spellings(entry.id), *map(fold, (entry.name, *entry.aliases))):
            by_link[link].add(entry.id)
    given = right = listed = 0
    for item in problem.items:
        gold = by_link.get(item.gold) or by_link.get(
            fold(item.gold.replace("_", " ").partition(" (")[0]), set()
        )
        ids = entity_of[item.member].same_as if item.member else ()
        given += item.mentions * bool(ids)
        right += item.mentions * (not gold.isdisjoint(ids))
        listed += item.mentions * bool(gold)
    precision, recall = (round(100 * right / max(total, 1), 1) for total in (given, listed))
    return {"precision": precision, "recall": recall, "mentions_listed": listed}


def failed_cases(problem: Problem, scorer: Scorer | None = None) -> list[str]:
    """For a corpus of cases, whose links are "case/group": those in which the groups are not the entities."""
    entity_of = entities_by_member(link_profiles(problem.profiles, problem.schema, scorer=scorer))
    pairs = defaultdict(set)
    for item in problem.items:
        pairs[item.gold.rpartition("/")[0]].add(
            (item.gold, entity_of[item.member].key if item.member else None)
        )
    return [
        case
        for case, found in pairs.items()
        if not len(found) == len({gold for gold, _ in found}) == len({key for _, key in found if key})
    ]


def entities_by_member(entities: Iterable[WholeEntity]) -> dict[Member, WholeEntity]:
    return {member: entity for entity in entities for member in entity.members}


def score_labels(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> SystemScores:
    """Without singletons, each side loses its own, as Cattan et al. (2021) score."""
    chains = _chains(gold), _chains(predicted)
    longer = [[chain for chain in side if len(chain) > 1] for side in chains]
    return SystemScores(score_coreference(*chains), score_coreference(*longer))


def _chains(labels: Sequence[Hashable]) -> list[list[int]]:
    chains = defaultdict(list)
    for position, label in enumerate(labels):
        chains[label].append(position)
    return list(chains.values())
