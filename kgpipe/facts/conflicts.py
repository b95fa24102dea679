"""Which values of a single-valued relation contradict each other."""

from collections import Counter
from collections.abc import Sequence

from kgpipe.facts.literals import CALENDAR_TYPES, STRING

# A value from coarse to fine, such as ("time", "1963", "03"). Two agree if one begins with the other.
Claim = tuple[str, ...]


def entity_claim(entity_id: str, kind: str) -> Claim | None:
    """None for a place: places nest, so Warsaw and Poland may both be someone's place of birth."""
    return None if kind == "place" else ("entity", entity_id)


def literal_claim(value: str, datatype: str) -> Claim | None:
    """None for a string: what we could not read, such as "that spring", may agree with anything."""
    if datatype == STRING:
        return None
    return ("time", *value.split("-")) if datatype in CALENDAR_TYPES else ("number", value)


def contradict(one: Claim | None, other: Claim | None) -> bool:
    if one is None or other is None:
        return False
    shared = min(len(one), len(other))
    return one[0] == other[0] and one[:shared] != other[:shared]


def contradicted(claims: Sequence[Claim | None]) -> list[bool]:
    """Whether any other of these distinct claims contradicts each, in linear time."""
    known = {claim for claim in claims if claim}
    beginning_with = Counter(claim[:length] for claim in known for length in range(1, len(claim) + 1))

    def agreeing(claim: Claim) -> int:
        return beginning_with[claim] + sum(claim[:length] in known for length in range(1, len(claim)))

    return [claim is not None and agreeing(claim) < beginning_with[claim[:1]] for claim in claims]
