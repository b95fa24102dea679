"""What the claim checker is asked to find."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    """Everything about a relation that decides what is found for it."""

    predicate: str
    says: tuple[str, ...]  # each has {subject} and {object} once; any of them is enough
    subject_types: frozenset[str]
    object_types: frozenset[str]
    symmetric: bool = False  # then a pair is found once, in the direction that scores higher


def fill(says: str, subject: str, target: str) -> str:
    """Other braces, in the wording or in a name, stay text."""
    return subject.join(part.replace("{object}", target) for part in says.split("{subject}"))
