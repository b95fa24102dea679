"""A user's cannot-links, as marks on the names and entries that they keep apart."""

from collections.abc import Container, Iterable

Mark = tuple[int, bool]  # a cannot-link, and which side of it


def are_kept_apart(marks: Iterable[Mark], others: Container[Mark]) -> bool:
    return any((rule, not side) in others for rule, side in marks)
