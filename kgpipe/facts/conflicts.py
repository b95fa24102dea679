"""Which values of a single-valued relation contradict each other."""

from collections import Counter
from collections.abc import Sequence

from kgpipe.facts.literals import CALENDAR_TYPES, STRING

# A value from coarse to fine, such as ("time", "1963", "03"). Two agree if one begins with the other.
Value = tuple[str, ...]


def entity_value(entity_id: str, kind: str) -> Value | None:
    """None for a place: places nest, so Warsaw and Poland may both be someone's place of birth."""
    return None if kind == "place" else ("entity", entity_id)


def literal_value(value: str, datatype: str) -> Value | None:
    """None for a string: what we could not read, such as "that spring", may agree with anything."""
    if datatype == STRING:
        return None
    return ("time", *value.split("-")) if datatype in CALENDAR_TYPES else ("number", value)


def contradict(one: Value | None, other: Value | None) -> bool:
    if one is None or other is None:
        return False
    shared = min(len(one), len(other))
    return one[0] == other[0] and one[:shared] != other[:shared]


def contradicted(values: Sequence[Value | None]) -> list[bool]:
    """Whether any other of these distinct values contradicts each, in linear time."""
    known = {value for value in values if value}
    beginning_with = Counter(value[:length] for value in known for length in range(1, len(value) + 1))

    def agreeing(value: Value) -> int:
        return beginning_with[value] + sum(value[:length] in known for length in range(1, len(value)))

    return [value is not None and agreeing(value) < beginning_with[value[:1]] for value in values]
