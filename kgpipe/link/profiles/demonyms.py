"""Tells the nationality in "a German chemist" from the language in "she speaks German"."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.lexicon import Place, gazetteer
from kgpipe.link.profiles.surroundings import following
from kgpipe.records import Extraction, Mention, Relation
from kgpipe.schema import Schema

_LIST = r"(?:[A-Z]\w+(?:,|,? and|,? or) )*"
_LANGUAGE_BEFORE = re.compile(
    r"\b(?:(?:speak(?:s|ing)?|spoke|learn(?:s|ed|t|ing)?|teach(?:es|ing)?|taught|stud(?:y|ies|ied|ying)"
    r"|fluent|in|into|from)(?: only| some| both| fluent)?|languages? (?:is|are|was|were))"
    rf" {_LIST}$"
)
_LANGUAGE_AFTER = re.compile(r"[ -](?:language|speak|dialect|word|translation|grammar|subtitle)|:")
# No noun follows, so the word is no adjective.
_STANDS_ALONE = re.compile(
    r"$|[,.;)]| (?:and|or|as|at|in|by|with|to|for|from|on|is|was|fluently|well|too|but|when|since)\b"
)
_WINDOW = 120
_LEAST_CONFIDENCE = 0.4  # of a relation that takes a people for their country


def names_language(text: str, mention: Mention) -> bool:
    after = following(text, mention.end)
    if _LANGUAGE_AFTER.match(after):
        return True
    before = text[max(0, mention.start - _WINDOW) : mention.start]
    return bool(_STANDS_ALONE.match(after) and _LANGUAGE_BEFORE.search(tidy(before) + " "))


@lru_cache(maxsize=1 << 16)
def is_demonym(surface: str) -> bool:
    key = fold(surface)
    return key in gazetteer().demonyms and key not in gazetteer().places


def country_of_people(surface: str) -> Place | None:
    """Serbia, for "Serbians"."""
    key = fold(surface)
    is_plural = key.endswith("s") and key not in gazetteer().places
    return gazetteer().demonyms.get(key[:-1]) if is_plural else None


def is_taken_for_country(relations: list[Relation], schema: Schema) -> bool:
    """For a people; `relations` are those that have it as their object. Nobody is a citizen of Serbians."""

    def needs_place(relation: Relation) -> bool:
        described = schema.relations[relation.predicate]
        return described.country_object and {schema.types[t].kind for t in described.range} == {"place"}

    place = (r.confidence for r in relations if needs_place(r))
    other = (r.confidence for r in relations if wants_no_country(r, schema))
    return max(place, default=0.0) >= max([_LEAST_CONFIDENCE, *other])


def wants_no_country(relation: Relation, schema: Schema) -> bool:
    """Whether a demonym, as this relation's object, would be a language or a people."""
    described = schema.relations[relation.predicate]
    return not described.country_object and any(schema.types[t].kind == "other" for t in described.range)


def means_country(text: str, mentions: list[Mention], relations: list[Relation], schema: Schema) -> bool:
    """For a cluster of demonyms alone; `relations` are those that have it as their object."""
    if 2 * sum(names_language(text, mention) for mention in mentions) > len(mentions):
        return False
    if not any(_STANDS_ALONE.match(following(text, mention.end)) for mention in mentions):
        return True  # an adjective, as in "a French baker"
    country = (r.confidence for r in relations if schema.relations[r.predicate].country_object)
    other = (r.confidence for r in relations if wants_no_country(r, schema))
    return max(other, default=0.0) <= max([0.5, *country])


def separate_languages(text: str, extraction: Extraction, schema: Schema) -> Extraction:
    """Gives a language a cluster of its own where the model put it with the country or the nationality.

    Each relation goes with the sense that it needs. One that needs a sense which the text never uses is
    dropped, since it would say that somebody speaks Germany.
    """
    clusters: dict[int, list[Mention]] = {m.cluster: [] for m in extraction.mentions if is_demonym(m.text)}
    if not clusters:
        return extraction
    for mention in extraction.mentions:
        if mention.cluster in clusters:
            clusters[mention.cluster].append(mention)
    incoming = defaultdict(list)
    for relation in extraction.relations:
        incoming[relation.object_cluster].append(relation)
    moved: set[Mention] = set()
    rerouted: dict[Relation, Relation | None] = {}
    for cluster, mentions in clusters.items():
        demonyms = [mention for mention in mentions if is_demonym(mention.text)]
        if schema.types[mentions[0].type].kind == "person":
            continue
        languages = [mention for mention in demonyms if names_language(text, mention)]
        others = [r for r in incoming[cluster] if wants_no_country(r, schema)]
        if 0 < len(languages) < len(mentions):
            moved.update(languages)
            rerouted |= {r: replace(r, object_cluster=~cluster) for r in others}
        elif len(demonyms) == len(mentions) and means_country(text, mentions, incoming[cluster], schema):
            rerouted |= dict.fromkeys(others)
    if not moved and not rerouted:
        return extraction
    if not moved:
        return replace(extraction, relations=tuple(r for r in extraction.relations if r not in rerouted))
    relations = tuple(kept for relation in extraction.relations if (kept := rerouted.get(relation, relation)))
    mentions = [replace(m, cluster=~m.cluster) if m in moved else m for m in extraction.mentions]
    return renumbered(replace(extraction, relations=relations), mentions, {})


def renumbered(extraction: Extraction, mentions: list[Mention], heirs: dict[int, int]) -> Extraction:
    """With these mentions, their clusters counted anew. `heirs` stand in for clusters that have none left."""
    number = {old: new for new, old in enumerate(dict.fromkeys(mention.cluster for mention in mentions))}
    number |= {old: number[heir] for old, heir in heirs.items()}

    def moved(relations: Iterable[Relation]) -> tuple[Relation, ...]:
        ends = ((r, number[r.subject_cluster], number[r.object_cluster]) for r in relations)
        return tuple(replace(r, subject_cluster=s, object_cluster=o) for r, s, o in ends if s != o)

    return replace(
        extraction,
        mentions=tuple(replace(mention, cluster=number[mention.cluster]) for mention in mentions),
        relations=moved(extraction.relations),
        withheld=moved(extraction.withheld),
        job_titles=tuple(replace(title, cluster=number[title.cluster]) for title in extraction.job_titles),
    )
