"""What a text says by putting two names side by side: they are one thing, or one employs the other."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from kgpipe.link.names.folding import tidy
from kgpipe.link.profiles.naming import Naming
from kgpipe.link.profiles.surroundings import preceding
from kgpipe.link.profiles.traits import ALIAS, APART, FORMER, STATED, Trait
from kgpipe.records import Mention

_LONGEST_GAP = 90
# Without a comma or a form of "be", the verb is active: "NBC also called Nevada".
_BE = r"(?:is|was|has been|will be)"
_OPEN = rf"""["']?(?:(?:, | ?[(–—] ?| - )(?:(?:which|who) )?(?:{_BE} )?| (?:(?:which|who) )?{_BE} )"""
_NAME_FOLLOWS = r""" (?:the )?["']?"""
_CALLED = r"(?:known as|called|named|trading as)"
_EARLIER_NAME = re.compile(
    rf"{_OPEN}(?:formerly|previously|née|(?:formerly|previously|then|once|originally) {_CALLED})"
    rf"{_NAME_FOLLOWS}"
)
_LATER_NAME = re.compile(
    rf"(?:{_OPEN}(?:(?:later|now|since|recently) )?(?:renamed|rebranded|(?:now|later) {_CALLED})"
    r"|,? (?:which |who )?(?:has |will )?(?:later |since )?"
    r"(?:changed? (?:its|his|her) name(?: in \d{4})?|renamed? itself|rebranded(?: itself)?))"
    rf"(?: as| to)?{_NAME_FOLLOWS}"
)
_OTHER_NAME = re.compile(
    rf"{_OPEN}(?:(?:also|better|commonly|widely|otherwise|officially) {_CALLED}|trading as|a\.?k\.?a\.?"
    rf"|nicknamed|doing business as){_NAME_FOLLOWS}"
)
_POST = (
    r"(?:[\w-]+ ){0,3}(?:executive|officer|director|manager|president|chair\w*|head|chief|partner|treasurer"
    r"|secretary|spokes\w+|editor|c[eftio]o)"
)
_WORKS_FOR = re.compile(
    rf"(?:, \d\d?)?(?:(?:,|,? is|, who is) (?:(?:the |an? )?{_POST} (?:of|for|at)"
    r"|(?:the|an?) (?:[\w-]+ ){1,4}at)|(?:,|, who)? works (?:for|at)) (?:the )?",
    re.IGNORECASE,
)
_HAS_POST = re.compile(rf"(?:'s)? {_POST},? ", re.IGNORECASE)
_PAST = re.compile(r"\b(?:former|ex|then|retired|said|\w+ed)\b", re.IGNORECASE)
_LISTED = re.compile(r",? (?:and|or|versus|vs\.?) (?:the )?")


def tells_of_renaming(gap: str) -> bool:
    """Of the text between two names."""
    gap = tidy(f"x{gap}x")[1:-1]
    return "née" not in gap and bool(_EARLIER_NAME.fullmatch(gap) or _LATER_NAME.fullmatch(gap))


def stated_by_pairs(
    text: str, mentions: Sequence[Mention], namings: Mapping[int, Naming]
) -> dict[int, set[Trait]]:
    """By cluster. `mentions` are those of the clusters in `namings`, in order."""
    traits = defaultdict(set)
    for left, right in pairwise(mentions):
        first, second = namings[left.cluster], namings[right.cluster]
        if first.main.key == second.main.key or not 0 < right.start - left.end < _LONGEST_GAP:
            continue
        gap, kinds = tidy(f"x{text[left.end : right.start]}x")[1:-1], (first.kind, second.kind)
        if kinds == ("person", "organization") and _WORKS_FOR.fullmatch(gap) and not _PAST.search(gap):
            traits[left.cluster].add(("employer", second.main.key, STATED))
        is_post = kinds == ("organization", "person") and _HAS_POST.fullmatch(gap)
        if is_post and not _PAST.search(" ".join(preceding(text, left.start)[-1:]) + gap):
            traits[right.cluster].add(("employer", first.main.key, STATED))
        if len(gap) < 5 or {"person", "place"} == set(kinds):
            continue
        former = right if _EARLIER_NAME.fullmatch(gap) else left if _LATER_NAME.fullmatch(gap) else None
        if former or _OTHER_NAME.fullmatch(gap):
            slot = ALIAS
        elif _LISTED.fullmatch(gap) and not set(first.main.key.split()).isdisjoint(second.main.key.split()):
            slot = APART
        else:
            continue
        traits[left.cluster].add((slot, second.main.key, STATED))
        traits[right.cluster].add((slot, first.main.key, STATED))
        if former:
            traits[former.cluster].add((FORMER, namings[former.cluster].main.key, STATED))
    return traits
