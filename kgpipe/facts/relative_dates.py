"""Dates such as "Monday", "3 March" and "last year", which count from a document's own."""

import contextlib
import datetime
import re

from dateutil.relativedelta import relativedelta

from kgpipe.facts.literals import MONTH_PATTERN, parse_number, parse_time

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_STEPS = {"last": -1, "this": 0, "next": 1}
_PRECISION = {"year": 4, "month": 7, "day": 10}  # characters of ISO 8601

_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}(?![,.]?\d)"
_CALENDAR = rf"(?:{_DAY} +(?:of +)?)?(?-i:(?=[A-Z]))(?:{MONTH_PATTERN})\b(?:\.? +{_DAY}\b)?"
_WEEKDAY = "|".join(_WEEKDAYS)
DATE_PATTERN = (
    rf"(?:(?:{_WEEKDAY}),? +)?{_CALENDAR}(?:,? +(?:of +)?(?:{_YEAR}|(?:last|this|next) year))?"
    rf"|{_YEAR}(?:-\d\d-\d\d)?|(?:last|this|next) +(?:year|month|{_WEEKDAY}|{_CALENDAR})|{_WEEKDAY}"
    rf"|{'|'.join(_DAYS)}|\w+ (?:year|month|day)s? ago"
)


def resolve_date(text: str, today: str | None, is_planned: bool = False) -> str | None:
    """In ISO 8601, and no finer than the words are. A bare weekday or month is the last, unless planned."""
    if absolute := parse_time(text):
        return absolute.value
    if not today:
        return None
    with contextlib.suppress(ValueError, OverflowError):
        base = datetime.date.fromisoformat((today + "-01-01")[:10] if len(today) < 10 else today[:10])
        if found := _relative(" ".join(text.lower().split()), base, is_planned):
            date, precision, needed = found
            return date.isoformat()[:precision] if len(today) >= needed else None
    return None


def _relative(text: str, today: datetime.date, is_planned: bool) -> tuple[datetime.date, int, int] | None:
    """The date, its precision, and the precision that today's must have."""
    first, _, rest = text.partition(" ")
    step, text = (_STEPS[first], rest) if first in _STEPS else (None, text)
    if text in _DAYS:
        return today + datetime.timedelta(_DAYS[text]), 10, 10
    if text in _PRECISION and step is not None:
        return today + relativedelta(**{f"{text}s": step}), _PRECISION[text], _PRECISION[text]
    if ago := re.fullmatch(r"(\w+) (year|month|day)s? ago", text):
        number = parse_number("1" if ago[1] == "a" else ago[1])
        precision = _PRECISION[ago[2]]
        return (
            (today - relativedelta(**{f"{ago[2]}s": int(number.value)}), precision, precision)
            if number
            else None
        )
    is_ahead = step == 1 or (is_planned and step != -1)
    if text in _WEEKDAYS:
        ahead = (_WEEKDAYS.index(text) - today.weekday()) % 7
        days = (ahead or 7 * (step == 1)) if is_ahead else (ahead - 7 if ahead or step == -1 else 0)
        return today + datetime.timedelta(days), 10, 10
    year = re.search(r",? (?:of )?(last|this|next) year$", text)
    offsets = [_STEPS[year[1]]] if year else [0] if step == 0 else [0, 1] if is_ahead else [0, -1]
    for offset in offsets:
        if not (date := parse_time(f"{text[: year.start()] if year else text} {today.year + offset}")):
            continue
        now = today.isoformat()[: len(date.value)]
        if (
            len(offsets) == 1
            or (date.value == now and step is None)
            or (date.value != now and (date.value > now) == is_ahead)
        ):
            return datetime.date.fromisoformat(f"{date.value}-01"[:10]), len(date.value), 4 if year else 7
    return None
