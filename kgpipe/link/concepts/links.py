"""From a story's concepts to SKOS links between its nodes.

A concept also holds siblings, such as two parties or two cities, and a link between those would mislead.
So two nodes of one concept are linked only where there is a reason that can be put in words.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kgpipe.link.concepts import encoder
from kgpipe.link.concepts.grouping import Phrase, group_phrases, phrase_of
from kgpipe.link.concepts.lemmas import lemma, readings, tokenize, word_set
from kgpipe.link.concepts.nations import nation_named_in, reference_of
from kgpipe.link.concepts.stories import Name, StoryDocument, most_mentioned
from kgpipe.link.names.folding import fold
from kgpipe.link.names.lexicon import gazetteer

CLOSE_MATCH = "closeMatch"
RELATED = "related"

_NAMES_PER_STORY = 2_000
_MIN_COSINE = 0.6
_MIN_STEM = 4
_MAX_ENDING = 3
_JOINERS = frozenset({"and", "for", "in", "of", "on", "the"})
_GOVERNMENTS = frozenset({"administration", "cabinet", "government", "presidency", "regime"})
_NATIONWIDE = frozenset({"central", "federal", "national"})
_ORGANS_OF_STATE = word_set(
    "army assembly authority congress consulate court department embassy force guard legislature military "
    "ministry navy parliament police senate treasury"
)
_ROLE_IN_WORDS = {
    "demonym": "names the people or language of",
    "capital": "is the capital of",
    "seat": "is a seat of the government of",
    "government": "is the government of",
    "institution": "is an institution of",
}


class ConceptLink(NamedTuple):
    """Ordered so that the greatest of a pair's links is the one to keep."""

    score: float
    predicate: str
    subject_id: str
    object_id: str
    reason: str


class _Member(NamedTuple):
    name: Name
    phrase: Phrase
    key: str  # the folded name
    lemmas: tuple[str, ...]
    stems: frozenset[str]
    role: str  # how it stands for `phrase.nation`, or empty


def link_story(documents: Iterable[StoryDocument]) -> list[ConceptLink]:
    counts: Counter[Name] = Counter()
    for document in documents:
        counts.update(dict(document.names))
    members = [_member(name) for name, _ in most_mentioned(counts, _NAMES_PER_STORY)]
    groups = group_phrases(member.phrase for member in members)
    concept_of = {phrase: number for number, group in enumerate(groups) for phrase in group}
    concepts = defaultdict(list)
    for member in members:
        concepts[concept_of[member.phrase]].append(member)
    return [
        link
        for concept in concepts.values()
        for link in (*_national_links(concept), *_wording_links(concept))
        if link.subject_id != link.object_id
    ]


def _member(name: Name) -> _Member:
    words = tokenize(name.text)
    phrase = phrase_of(words)
    key = fold(name.text).removeprefix("the ")
    lemmas = tuple(lemma(word) for word in key.split() if word not in _JOINERS)
    stems = frozenset(word[:_MIN_STEM] for word in lemmas)
    return _Member(name, phrase, key, lemmas, stems, _role(name, words, phrase))


def _role(name: Name, words: Sequence[str], phrase: Phrase) -> str:
    if reference := reference_of(words):
        # Chile the football team is not the country, nor is Paris the film its capital.
        return "" if reference.role in ("name", "capital") and name.kind != "place" else reference.role
    # The Berlin Senate is not Germany's, and a continent has no government.
    if not nation_named_in(words, by_capital=False) or not phrase.nation or _is_no_country(phrase.nation):
        return ""
    head = lemma(phrase.head_lemma)
    # The US Administration is the government, but the US Maritime Administration is an agency.
    modifiers = [word for word in phrase.words if word.lower() not in _GOVERNMENTS | _NATIONWIDE]
    if head in _GOVERNMENTS and reference_of(modifiers):
        return "government"
    return "institution" if head in _GOVERNMENTS | _ORGANS_OF_STATE else ""


def _is_no_country(nation: str) -> bool:
    return not gazetteer().places[fold(nation)].countries


def _national_links(concept: list[_Member]) -> Iterator[ConceptLink]:
    """Metonymy, and ACE's geopolitical entity: a country is also its government, capital and people."""
    first = {member.role: member for member in reversed(concept)}  # the most mentioned in each role
    centre = next((first[role] for role in ("name", "government", "seat") if role in first), None)
    for member in concept:
        if centre is None or member.role in ("", "name", centre.role):
            continue
        reason = f'"{member.name.text}" {_ROLE_IN_WORDS[member.role]} {member.phrase.nation}'
        if member.role == "seat" and "government" in first:
            yield _link(member, CLOSE_MATCH, first["government"], reason)
        if (member.role, centre.role) != ("seat", "government"):
            yield _link(member, RELATED, centre, reason)


def _wording_links(concept: list[_Member]) -> Iterator[ConceptLink]:
    """At most one link for each name, so that links grow with the names and not with their pairs."""
    # A country's name is part of too many others to say much.
    members = [m for m in concept if m.lemmas and m.key not in gazetteer().places and m.role != "demonym"]
    for member in members:
        links = (_wording_link(member, other) for other in members if other.stems <= member.stems)
        if best := max(filter(None, links), default=None):
            yield best


def _wording_link(member: _Member, other: _Member) -> ConceptLink | None:
    # Two nodes of one name are namesakes, which the linker or the user chose to keep apart.
    if member.name.entity_id == other.name.entity_id or member.key == other.key:
        return None
    text, other_text = member.name.text, other.name.text
    if sorted(member.lemmas) == sorted(other.lemmas):
        return _link(member, CLOSE_MATCH, other, f'"{text}" and "{other_text}" have the same words')
    # An everyday word is a brand in "Apple Store", but only a kind of thing in "European Union".
    is_brand = other.name.kind == "organization" and member.key.startswith(f"{other.key} ")
    if (readings(other.key) and not is_brand) or _cosine(member, other) < _MIN_COSINE:
        return None
    # Unbroken runs only: the University of Southern California is not the University of California.
    length = len(other.lemmas)
    runs = [member.lemmas[start : start + length] for start in range(len(member.lemmas) - length + 1)]
    if other.lemmas in runs:
        return _link(member, RELATED, other, f'"{text}" contains "{other_text}"')
    if other.role != "capital" and any(all(map(_share_stem, run, other.lemmas)) for run in runs):
        return _link(member, RELATED, other, f'"{text}" has a form of "{other_text}"')
    return None


def _share_stem(word: str, other: str) -> bool:
    """As Islam and Islamic do, or Democrats and Democratic."""
    stem = max(_MIN_STEM, max(len(word), len(other)) - _MAX_ENDING)
    return word == other or ((word + other).isalpha() and word[:stem] == other[:stem])


def _link(member: _Member, predicate: str, other: _Member, reason: str) -> ConceptLink:
    score = round(min(max(_cosine(member, other), 0.0), 1.0), 3)
    return ConceptLink(score, predicate, member.name.entity_id, other.name.entity_id, reason)


def _cosine(member: _Member, other: _Member) -> float:
    return float(encoder.embed(member.phrase.text) @ encoder.embed(other.phrase.text))
