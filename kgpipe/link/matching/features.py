"""What speaks for and against two candidates being one entity, as the named inputs of the scorer."""

from functools import lru_cache
from math import log, log1p

from kgpipe.link.matching.candidates import Candidate
from kgpipe.link.names.lexicon import UNSEEN_RARITY, gazetteer, is_ordinary, localities, vocabulary
from kgpipe.link.names.variants import abbreviates, shortening
from kgpipe.link.profiles.surroundings import TOPIC_TERMS
from kgpipe.link.profiles.traits import ALIAS, APART, FORMER, STATED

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
        "spacing",
    }
)
_PARTIAL = frozenset({"surname", "given", "start", "end", "short_form", "generation"})
_CUT = ("start", "end")
_NOT_COMPARED = frozenset({APART, ALIAS, FORMER, "around", "article"})
_ALIASES = ("alias", "stated_alias")
_DATE_SLOTS = ("born", "died", "founded", "date")
_SCATTERED = 3  # values of one trait
_SLIP_IN_YEARS = 2
_GENERATION_IN_YEARS = 15
_AGES_APART = 4  # in years, where the documents have no dates


def strength_of(match: str) -> str:
    return "strong" if match in _STRONG else "description" if match == "same_description" else "weak"


@lru_cache(maxsize=1 << 14)
def match_within_document(key: str, main: str, kind: str) -> str | None:
    """How a further name of a cluster relates to its main one, if their letters tell."""
    short, long = sorted((key, main), key=len)
    is_acronym = " " not in short and " " in long and kind != "person" and abbreviates(short, long)
    return shortening(short, long, kind) or ("acronym" if is_acronym else None)


def within_feature(match: str | None) -> str:
    return f"within:{match if match in ('surname', 'acronym') else 'other' if match else 'unlike'}"


def name_features(match: str, short: Candidate, long: Candidate, attested: int) -> Features:
    """`short` bears the name that both share; `long` was called by it in `attested` documents."""
    features = {f"match:{match}": 1.0}
    strength = strength_of(match)
    if match in _ALIASES:
        features |= _alias_features(short, long, attested) if match == "alias" else {}
    elif match in ("same_generic", "owned", "members"):
        if "owner" not in short.traits or "owner" not in long.traits:
            features["owner_is_unknown"] = 1.0
    elif strength == "weak":
        if short.shape != "acronym":
            features |= _commonness(short.key, short.kind == "person")
        is_partial = match in _PARTIAL or (match == "designator" and short.kind != long.kind)
        if is_partial and short.size > 2 * long.size:
            features["short_is_commoner"] = log(short.size / (2 * long.size))
        features["long_is_common"] = min(log(long.size), 2.0)
        # A share of the documents, so that one wrong relation does not split a common name.
        if apart := max(short.share_of(APART, long.key), long.share_of(APART, short.key)):
            features["told_apart"] = min(1.0, 2 * apart)
        if attested and match != "short_form":
            features["attested"] = 1.0
        if not attested and match in _CUT and not short.context.documents.isdisjoint(long.context.documents):
            features["read_apart"] = 1.0  # the model saw both names in one text, and kept them apart
        if match == "designator" and (short.kind, long.kind) == ("other", "organization"):
            # A body named after a cause or a product. The model seldom mistypes the body itself twice.
            features["named_after"] = min(log1p(short.size), 2.0)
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
        if kinds == "organization/place" and short.key in localities():
            features["town_or_club"] = 1.0
        if " " in short.key:
            features["kinds_differ:several_words"] = 1.0
            features["person_or_place:several_words"] = float(kinds == "person/place")
    return features


def _alias_features(rare: Candidate, common: Candidate, attested: int) -> Features:
    """For two unlike names that a model took for one thing in `attested` documents."""
    return {
        "alias:documents": log(attested),
        "alias:stands_alone": log1p(max(0, rare.size - attested)),
        "alias:acronym": float("acronym" in (rare.shape, common.shape) and rare.shape != common.shape),
        "alias:person": float("person" in (rare.kind, common.kind)),
        "alias:shared_word": float(not set(rare.key.split()).isdisjoint(common.key.split())),
    }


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
    elif is_ordinary(key):
        features["generic_name"] = 1.0
    elif key in gazetteer().places or key in gazetteer().demonyms:
        features["place_name"] = 1.0
    elif len(key) > 4 and any(word not in known.ordinary for word in words):
        features["distinctive_name"] = 1.0
    return features


def trait_features(a: Candidate, b: Candidate) -> Features:
    features: Features = {}
    theirs = b.prominent_traits
    for slot, values in a.prominent_traits.items():
        if slot in _NOT_COMPARED or not (others := theirs.get(slot)):
            continue
        family = slot.partition(" ")[0]
        if family == "setting":
            if (
                a.kind == "organization"
                and a.shape != "generic"
                and values.keys().isdisjoint(others)
                and is_ordinary(a.key)
            ):
                features["conflict:setting"] = 1.0
            continue
        if family in _COMPARISONS:
            features |= _COMPARISONS[family](a, b)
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
    if "conflict:employer" in features:
        features.pop("agree:role", None)  # two chief executives are no more alike for that
    untitled = [candidate for candidate in (a, b) if "article" not in candidate.traits]
    if len(untitled) == 1 and untitled[0].kind == "place" and a.key not in localities():
        features["conflict:article"] = 1.0
    # The model and the text may tell of the same date, which must not count twice.
    if len(features) > 1 and any(name.endswith("date") and name.startswith("conflict") for name in features):
        return {
            name: v
            for name, v in features.items()
            if not (name.endswith("date") and name.startswith("doubt"))
        }
    return features


def _compare_owners(a: Candidate, b: Candidate) -> Features:
    ours, theirs = a.prominent_traits["owner"].keys(), b.prominent_traits["owner"].keys()
    if not ours.isdisjoint(theirs):
        return {"agree:owner": 1.0}
    # An owner that was only guessed may be another of the countries that its documents name.
    for guessed, other, owners in ((a, b, theirs), (b, a, ours)):
        if guessed.size <= other.size and not owners.isdisjoint(guessed.prominent_traits.get("around", ())):
            return {"doubt:owner": 1.0}
    return {"conflict:owner": 1.0}


def _compare_employers(a: Candidate, b: Candidate) -> Features:
    ours, theirs = a.prominent_traits["employer"], b.prominent_traits["employer"]
    pairs = (sorted((key, other), key=len) for key in ours for other in theirs)
    if any(shortening(short, long, "organization") for short, long in pairs):
        return {"agree:employer": 1.0}
    # A text that names both firms tells of a move, and someone much written about may well have two posts.
    if not (a.context.neighbours.isdisjoint(theirs) and b.context.neighbours.isdisjoint(ours)):
        return {}
    return {"conflict:employer": max(a.size, b.size) ** -0.5}


def _compare_ages(a: Candidate, b: Candidate) -> Features:
    gap = min(abs(int(x) - int(y)) for x in a.prominent_traits["age"] for y in b.prominent_traits["age"])
    return {"agree:age": 1.0} if gap <= 1 else {"conflict:age": 1.0} if gap >= _AGES_APART else {}


_COMPARISONS = {"owner": _compare_owners, "employer": _compare_employers, "age": _compare_ages}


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
    if match in _ALIASES:  # their document is common to both
        return {}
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
