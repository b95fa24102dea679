"""Claims that follow from a passage's facts in the main corpus."""

from collections.abc import Collection, Iterator
from itertools import permutations
from random import Random

from labels.claims.notation import Claim
from labels.claims.wordings import PAST
from labels.notation import Fact, Passage
from labels.records import directed
from labels.vocabulary import MEANINGS

# What a fact means in plain words, beyond what the schema's relations say of it.
_ALSO = {
    "ceo_of": ["heads"],
    "subsidiary_of": ["~owns"],
    "division_of": ["in"],
    "legislature_of": ["agency_of"],
}
_OVERLAPPING = (
    "heads ceo_of chair_of coach_of head_of_state head_of_gov",
    "works_for board_of plays_for serves_in party member_of founded",
    "chair_of board_of",
    "owns subsidiary_of operates part_of",
    "makes develops created produced published studio_of operates",
    "wrote scripted composed created",
    "in hq held_in on_feature division_of country continent origin",
    "born_in citizen_of",
    "works_in lives_in",
    "held_on began_on released_on founded_on",
    "sibling relative",
)
_POSTS = ("works_for", "ceo_of", "chair_of", "heads")
_TITLE_WORDINGS = ("{{subject}} is {} of {{object}}", "{{subject}} is the {} at {{object}}")
_OTHER_TITLES = (
    "treasurer",
    "spokesperson",
    "engineer",
    "analyst",
    "lawyer",
    "president",
    "editor",
    "adviser",
)


def derived_claims(passage: Passage, worded: Collection[str]) -> Iterator[Claim]:
    """Each is complete for its relation. The status "open" keeps a pair from being taught as false."""
    for fact in passage.facts:
        if fact.relation == "title":
            continue
        for subject, relation, target, follows in _consequences(fact):
            if relation in worded:
                status = fact.status if follows else "open"
                yield Claim(subject, relation, target, status, False, fact.sentence)
            if PAST + relation in worded:
                status = "open" if not follows else "stated" if fact.status == "ended" else "false"
                yield Claim(subject, PAST + relation, target, status, False, fact.sentence)
        # The guide lets a relation have only some types, but its words may fit others.
        for subject, target in permutations((fact.subject, fact.object)):
            for relation, meaning in MEANINGS.items():
                if relation in worded and subject[0] not in meaning.subjects and target[0] in meaning.objects:
                    yield Claim(subject, relation, target, "open", False, None)
    yield from _title_claims(passage)


def _consequences(fact: Fact) -> Iterator[tuple[str, str, str, bool]]:
    """With whether each follows, or only may hold."""
    meaning, ends = MEANINGS[fact.relation], (fact.subject, fact.object)
    certain = set(directed(ends[0], meaning.implies, ends[1]))
    possible = certain | set(directed(ends[0], meaning.leaves_open, ends[1]))
    near = {name for group in map(str.split, _OVERLAPPING) if fact.relation in group for name in group}
    also = directed(ends[0], " ".join(_ALSO.get(fact.relation, ())), ends[1])
    for subject, target in permutations(ends):
        for relation, other in MEANINGS.items():
            needed = set(directed(subject, other.implies, target))
            if needed <= certain or (subject, relation, target) in also:
                yield subject, relation, target, True
            elif needed <= possible or (relation in near and (subject == ends[0] or "owns" in near)):
                if relation != fact.relation:
                    yield subject, relation, target, False
            elif (
                subject == ends[0]
                and target[0] not in other.objects
                and _shares_words(relation, fact.relation)
            ):
                yield subject, relation, target, False


def _shares_words(first: str, second: str) -> bool:
    """As "was born in" takes both a place and a year."""
    return first.removesuffix("_in").removesuffix("_on") == second.removesuffix("_in").removesuffix("_on")


def _title_claims(passage: Passage) -> Iterator[Claim]:
    """For whoever has one title and one employer."""
    titles = [fact for fact in passage.facts if fact.relation == "title"]
    posts = [fact for fact in passage.facts if fact.relation in _POSTS]
    for title in titles:
        employers = {fact.object for fact in posts if fact.subject == title.subject}
        if len(employers) != 1 or sum(other.subject == title.subject for other in titles) > 1:
            continue
        words = next(passage.text[m.start : m.end] for m in passage.marks if m.entity == title.object).lower()
        if passage.text.lower().count(words) > 1 or {"{", "}"} & set(words):
            continue
        random = Random(passage.text)
        wording, other, employer = (
            random.choice(_TITLE_WORDINGS),
            random.choice(_OTHER_TITLES),
            employers.pop(),
        )
        yield Claim(title.subject, wording.format(words), employer, title.status, False, title.sentence)
        if other[:5] not in passage.text.lower():
            yield Claim(title.subject, wording.format(other), employer, "false", False, None)
