"""Which literals of a single-valued relation contradict each other."""

from kgpipe.facts.amounts import is_amount
from kgpipe.facts.literals import CALENDAR_TYPES, STRING

# A value from coarse to fine, such as ("time", "1963", "03"). Two agree if one begins with the other.
Parts = tuple[str, ...]


def literal_value(value: str | None, datatype: str | None) -> Parts | None:
    """None for a string: what we could not read, such as "that spring", may agree with anything."""
    if value is None or datatype == STRING:
        return None
    return (
        ("time", *value.split("-"))
        if datatype in CALENDAR_TYPES
        else (datatype if datatype and is_amount(datatype) else "number", value)
    )


def contradict(one: Parts | None, other: Parts | None) -> bool:
    if one is None or other is None:
        return False
    shared = min(len(one), len(other))
    return one[0] == other[0] and one[:shared] != other[:shared]
