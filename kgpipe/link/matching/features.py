"""What speaks for and against two candidates being one entity, as the named inputs of the scorer."""

from functools import lru_cache
from math import log, log1p

from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.names.lexicon import UNSEEN_RARITY, gazetteer, vocabulary
from kgpipe.link.profiles.surroundings import TOPIC_TERMS
from kgpipe.link.profiles.traits import APART, STATED

Features = dict[str, float]

# Matches that need no support, and so weigh context less than the others do.
_STRONG = frozenset(
    {
        "same_place",
        "same_full",
        "same_words",
        "same_word",
        "same_acronym",
        "same_term",
        "catalogue",
        "spacing",
    }
)
_PARTIAL = frozenset({"surname", "given", "start", "end", "alias"})
_DATE_SLOTS = ("born", "died", "founded", "date")
_SCATTERED = 3  # values of one trait
_SLIP_IN_YEARS = 2
_GENERATION_IN_YEARS = 15


def strength_of(match: str) -> str:
    return "strong" if match in _STRONG else "description" if match == "same_description" else "weak"


def name_features(match: str, short: Candidate, long: Candidate, attested: int) -> Features:
    """`short` bears the name that both share; `long` was called by it in `attested` documents."""
    features = {f"match:{match}": 1.0}
    strength = strength_of(match)
    if strength == "weak":
        if short.shape != "acronym":
            features |= _commonness(short.key, short.kind == "person")
        if match in _PARTIAL and short.size > 2 * long.size:
            features["short_is_commoner"] = log(short.size / (2 * long.size))
        features["long_is_common"] = min(log(long.size), 2.0)
        # A share of the documents, so that one wrong relation does not split a common name.
        if apart := max(short.share_of(APART, long.key), long.share_of(APART, short.key)):
            features["told_apart"] = min(1.0, 2 * apart)
        if attested and match != "alias":
            features["attested"] = 1.0
        if match == "acronym":
            features["two_letters"] = float(len(short.key) == 2)
            # The more often an acronym is used, the surer it is that some document spells it out.
            features["acronym_is_common"] = min(log(short.size), 2.0)
            # A name that has the same initials by chance is nearly always a rare one.
            features["acronym_and_name_are_common"] = min(log(short.size), log(long.size), 2.0)
    if match != "same_place" and (kinds := short.differs_in_kind(long)):
        features[f"kinds:{kinds}"] = 1.0
        features[f"kinds_differ:{strength}"] = 1.0
        if "person" in kinds and " " not in short.key:
            features |= _commonness(short.key, True)
        if " " in short.key:
            features["kinds_differ:several_words"] = 1.0
            features["person_or_place:several_words"] = float(kinds == "person/place")
    return features


@lru_cache(maxsize=1 << 12)
def _commonness(key: str, is_person: bool) -> Features:
    known, words = vocabulary(), key.split()
    features = {"several_words": float(len(words) > 1)}
    if is_person and len(words) == 1:
        bearers = known.surnames.get(key, 0) + known.given_names.get(key, 0)
        features["common_name"] = log(max(bearers, 1))
        # A name that is in many documents and has few bearers mostly means the famous one.
        if bearers and key not in known.ordinary:
            features["famous_name"] = 1 - known.rarity.get(key, UNSEEN_RARITY) / UNSEEN_RARITY
    elif _is_generic(key):
        features["generic_name"] = 1.0
    elif key in gazetteer().places or key in gazetteer().demonyms:
        features["place_name"] = 1.0
    elif len(key) > 4 and any(word not in known.ordinary for word in words):
        features["distinctive_name"] = 1.0
    return features


@lru_cache(maxsize=1 << 12)
def _is_generic(key: str) -> bool:
    """Made of ordinary words alone, as the Supreme Court of every other country is."""
    return vocabulary().ordinary.issuperset(key.split())


def trait_features(a: Candidate, b: Candidate) -> Features:
    features: Features = {}
    theirs = b.prominent_traits
    for slot, values in a.prominent_traits.items():
        if slot == APART or not (others := theirs.get(slot)):
            continue
        family = slot.partition(" ")[0]
        if family == "setting":
            if a.kind == "organization" and values.keys().isdisjoint(others) and _is_generic(a.key):
                features["conflict:setting"] = 1.0
            continue
        if family in _DATE_SLOTS:
            family, verdict = _compare_dates(values, others)
        else:
            verdict = "conflict" if values.keys().isdisjoint(others) else "agree"
        if family == "country" and verdict == "conflict":
            family += "_of_" + (a.kind if a.kind == b.kind else "other")
        strength = min(STATED, max(values.values()), max(others.values()))
        # A model places an international body wherever a text shows it at work.
        if strength < STATED and verdict == "conflict" and max(len(values), len(others)) >= _SCATTERED:
            continue
        name = f"{verdict}:{family}" if strength == STATED or verdict == "agree" else f"doubt:{family}"
        features[name] = max(features.get(name, 0.0), min(1.0, 2 * strength))
    # The model and the text may tell of the same date, which must not count twice.
    if len(features) > 1 and any(name.endswith("date") and name.startswith("conflict") for name in features):
        return {
            name: v
            for name, v in features.items()
            if not (name.endswith("date") and name.startswith("doubt"))
        }
    return features


def _compare_dates(dates: dict[str, float], others: dict[str, float]) -> tuple[str, str]:
    pairs = [(date, other) for date in dates for other in others]
    if any(date.startswith(other) or other.startswith(date) for date, other in pairs):
        return "date", "agree"
    if any(_is_slip(*pair) for pair in pairs):
        return "near_date", "conflict"
    gap = min(abs(int(date[:4]) - int(other[:4])) for date, other in pairs)
    return "far_date" if gap > _GENERATION_IN_YEARS else "date", "conflict"


def _is_slip(date: str, other: str) -> bool:
    """Sources that disagree about one event keep close to its year, or keep its day."""
    if len(date) == len(other) == len("YYYY-MM-DD"):
        return date[:4] == other[:4] or date[4:] == other[4:]
    return abs(int(date[:4]) - int(other[:4])) <= _SLIP_IN_YEARS


def shared_neighbours(a: Candidate, b: Candidate) -> list[str]:
    return sorted((a.context.neighbours & b.context.neighbours) - {a.key, b.key})


def context_features(match: str, a: Candidate, b: Candidate) -> Features:
    """None of these can lower a score."""
    ours, theirs = a.context, b.context
    strength = strength_of(match)
    features: Features = {}
    if neighbours := shared_neighbours(a, b):
        places = len(gazetteer().places.keys() & neighbours)
        features[f"{strength}:places"] = log1p(places)
        features[f"{strength}:neighbours"] = log1p(len(neighbours) - places)
        if strength == "weak" and len(neighbours) > places:
            # There are many Smiths, but few at any one firm.
            features["weak:common_name"] = _commonness(a.key, a.kind == "person").get("common_name", 0.0)
    if words := ours.words & theirs.words:
        rarity = vocabulary().rarity
        features[f"{strength}:words"] = log1p(
            sum(rarity.get(word, UNSEEN_RARITY) for word in words) / UNSEEN_RARITY
        )
    if terms := (ours.topic.keys() & theirs.topic.keys()).difference(a.key.split()):
        overlap = sum(ours.topic[term] * theirs.topic[term] for term in sorted(terms))
        features[f"{strength}:topic"] = (overlap / TOPIC_TERMS) ** 0.5
    if not ours.documents.isdisjoint(theirs.documents):
        features[f"{strength}:document"] = 1.0
    return features
