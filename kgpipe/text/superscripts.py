"""Tells the marks of footnotes and affiliations from superscripts that belong to their word, as in m²."""

import re
from collections.abc import Iterator

from kgpipe.records import Span

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_MARK = re.compile(r"\[[^\[\]]*\]|(?:\d{1,3}+(?!\d)|[a-z]\b|[ivx]{2,4}\b|\W)++")
_POWER = re.compile(r"[-−–+]?\d{1,3}|\d?[-−–+]|[a-z]")
# A unit, a variable, or a number that is commonly raised to a power.
_BASE = re.compile(
    r"(?:(?<![^\W\d])(?:[kcdmµμn]?m|ft|yd|mi|mc|sec|kg|mol|min|ha|yr|sin|cos|[a-zα-ω]|[LMR])(?<!['’]s)"
    r"|(?<![\w.,])(?:10|2)|\d ?in)\Z"
)
_ELEMENT = re.compile(r"(?!(?:A|I|An|As|At|In|If|It|Is|On|Of|To|We|By|No|Dr|Mr|Ms|St)\b)[A-Z][a-z]?\b")
_UNICODE_MARKS = re.compile(r"[⁺⁻]?[⁰¹²³⁴-⁹]++(?:[,˒⁻–-][⁰¹²³⁴-⁹]++)*+[⁺⁻]?")
CONTEXT = 8  # characters on either side that decide


def read_superscript(raised: str, before: str, after: str = "") -> str:
    """What to store for raised text: nothing for a mark, "²" for a power, and "th" or "™" as they are."""
    core = raised.strip()
    if _POWER.fullmatch(core) and _belongs(core, before, after):
        return raised.translate(_RAISED)
    if _MARK.fullmatch(core) and core not in ("®", "™", "©", "°"):
        parts_words = core != raised or (before[-1:].isalnum() and after[:1].isalnum())
        return " " if parts_words and not after.startswith((",", ".", ";")) else ""
    return raised


def unicode_marks(text: str) -> Iterator[Span]:
    for match in _UNICODE_MARKS.finditer(text):
        start, end = match.span()
        before, after = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
        if not read_superscript(match[0].translate(_LOWERED), before, after).strip():
            yield Span(start, end)


def _belongs(core: str, before: str, after: str) -> bool:
    is_charge = core[-1] in "-−–+" and re.search(r"[A-Z][a-z]?\d*\Z", before)
    is_isotope = core.isdigit() and before[-1:] in " (" and _ELEMENT.match(after)
    is_fraction = after.startswith(("/", "⁄"))
    return bool(is_charge or is_isotope or is_fraction or _BASE.search(before[-CONTEXT:]))
