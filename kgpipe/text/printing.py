"""Formats text, facts and counts for a terminal."""

import re

# Control characters, line separators, surrogates, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, in which control characters are escaped, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def fact_in_words(subject_name: str, predicate_label: str, object_name: str) -> str:
    return printable(f"{subject_name} — {predicate_label} → {object_name}")


def value_in_words(value: str, currency: str | None) -> str:
    return f"{value} {currency}" if currency else value


def period_in_words(ended: bool, valid_from: str | None, valid_to: str | None, is_event: bool = False) -> str:
    if is_event and valid_from:
        return f"{'on' if valid_from.count('-') == 2 else 'in'} {valid_from}"
    if valid_from and valid_to:
        return f"{'ended: ' * ended}{valid_from} to {valid_to}"
    if valid_to:
        return f"{'ended' if ended else 'until'} {valid_to}"
    return f"{'ended; ' * ended}from {valid_from}" if valid_from else "ended" * ended


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
