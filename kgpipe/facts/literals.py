"""Dates and numbers as typed literals. Whatever could be read in two ways stays a string."""

import datetime
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from kgpipe.text.normalizing import normalize
from kgpipe.text.quoting import without_quote_marks

# Spelled out, since importing rdflib would cost `kgpipe show` a quarter of its time.
XSD = "http://www.w3.org/2001/XMLSchema#"
STRING, INTEGER, DECIMAL = XSD + "string", XSD + "integer", XSD + "decimal"
YEAR, YEAR_MONTH, DATE = XSD + "gYear", XSD + "gYearMonth", XSD + "date"
DATE_TIME = XSD + "dateTime"
CALENDAR_TYPES = (YEAR, YEAR_MONTH, DATE)  # from coarse to fine


class Literal(NamedTuple):
    value: str
    datatype: str


_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    form: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for form in (name, name[:3])
}
MONTH_PATTERN = "|".join(_MONTHS)
_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day ?,? )?(?:the )?"
_DAY = r"(?P<day>\d{1,2})(?: ?(?:st|nd|rd|th))?"
_MONTH = rf"(?P<month>{MONTH_PATTERN})(?: ?\.)?"
_ERA = r"(?:a\.?d|c\.?e)\.?"
_YEAR = rf"(?P<year>[1-9]\d{{2,3}})(?: ?{_ERA})?"
_GAP = r"(?: ?[,-] ?| of | )"
_DATE_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        _YEAR,
        _ERA + r" (?P<year>[1-9]\d{0,3})",
        r"(?P<year>[1-9]\d?) ?" + _ERA,
        _WEEKDAY + _DAY + _GAP + _MONTH + _GAP + _YEAR,
        _WEEKDAY + _MONTH + " (?:the )?" + _DAY + _GAP + _YEAR,
        _MONTH + _GAP + _YEAR,
        r"(?P<year>[1-9]\d{3}) " + _MONTH + " " + _DAY,
        r"(?P<year>[1-9]\d{3}) ?(?P<mark>[-/.]) ?(?P<month>\d\d) ?(?P=mark) ?(?P<day>\d\d)",
    )
]
_DAY_AND_MONTH_IN_ANY_ORDER = re.compile(r"(\d{1,2}) ?([-/.]) ?(\d{1,2}) ?\2 ?([1-9]\d{3})", re.ASCII)
_XSD_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?", re.ASCII)

_SMALL_NAMES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS_NAMES = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {name: number for number, name in enumerate(_SMALL_NAMES.split())}
_TENS = {name: 10 * number for number, name in enumerate(_TENS_NAMES.split(), 2)}
_NUMBER_WORDS = (
    _SMALL
    | _TENS
    | {f"{tens} {unit}": _TENS[tens] + _SMALL[unit] for tens in _TENS for unit in list(_SMALL)[1:10]}
)
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
# Leading zeros mark a code, not a quantity. The lengths keep within Decimal's 28 digits.
_NUMERAL = re.compile(r"[-+]?(?:0|[1-9]\d{0,17}|[1-9]\d{0,2}(?:,\d{3}){1,5})(?:\.\d{1,10})?", re.ASCII)
_STRAY_PUNCTUATION = re.compile(r"\(?([^()]*?\w)(?:[,;:)]+|(?<=\d)\.)?")


def typed_literal(texts: Iterable[str], kind: str) -> Literal:
    """The value of a cluster of the kind "time" or "number": its first that can be read.

    A date takes the precision of any other mention that agrees with it.
    """
    parse = parse_time if kind == "time" else parse_number
    texts = [_without_stray_punctuation(without_quote_marks(text)) for text in texts]
    parsed = [literal for text in texts if (literal := parse(text))]
    if not parsed:
        return Literal(" ".join(normalize("NFC", texts[0]).split()), STRING)
    if kind != "time":
        return parsed[0]
    agreeing = (literal for literal in parsed if literal.value.startswith(parsed[0].value))
    return max(agreeing, key=lambda literal: len(literal.value))


def parse_time(text: str) -> Literal | None:
    """Leaves out years before the common era, which XSD 1.0 and 1.1 number differently."""
    text = _plain(text)
    if match := _DAY_AND_MONTH_IN_ANY_ORDER.fullmatch(text):
        month, day = sorted((int(match[1]), int(match[3])))
        return _date(int(match[4]), month, day) if day > 12 or day == month else None
    for form in _DATE_FORMS:
        if match := form.fullmatch(text):
            parts = match.groupdict()
            year = int(parts["year"])
            if "month" not in parts:
                return Literal(f"{year:04}", YEAR)
            month = _MONTHS.get(parts["month"]) or int(parts["month"])
            if "day" not in parts:
                return Literal(f"{year:04}-{month:02}", YEAR_MONTH)
            return _date(year, month, int(parts["day"]))
    return None


def timestamp_literal(date: str) -> Literal:
    """A document's ISO 8601 date in XSD's narrower spelling, which needs seconds and a zone's minutes."""
    if re.fullmatch(r"\d{4}(?:-\d\d){0,2}", date, re.ASCII):
        return Literal(date, CALENDAR_TYPES[date.count("-")])
    try:
        moment = datetime.datetime.fromisoformat(date)
        offset = (moment.utcoffset() or datetime.timedelta()).total_seconds()
        if offset % 60 or abs(offset) > 14 * 3600:  # XSD has no such zones
            return Literal(moment.astimezone(datetime.UTC).isoformat(), DATE_TIME)
    except (ValueError, OverflowError):
        return Literal(date, STRING)
    return Literal(date if _XSD_DATE_TIME.fullmatch(date) else moment.isoformat(), DATE_TIME)


def parse_number(text: str) -> Literal | None:
    """Leaves out anything with a unit or a hedge, since the bare number would say something else."""
    text = _plain(text)
    digits, _, last_word = text.rpartition(" ")
    if last_word not in _SCALES:
        digits = text
    if _NUMERAL.fullmatch(digits):
        number = Decimal(digits.replace(",", ""))
    elif (words := re.sub(r"(?<=[a-z]) ?- ?", " ", digits)) in _NUMBER_WORDS:
        number = Decimal(_NUMBER_WORDS[words])
    else:
        return None
    number = number.scaleb(_SCALES.get(last_word, 0))
    if number == number.to_integral_value():
        return Literal(str(int(number)), INTEGER)
    return Literal(f"{number.normalize():f}", DECIMAL)


def _date(year: int, month: int, day: int) -> Literal | None:
    try:
        return Literal(datetime.date(year, month, day).isoformat(), DATE)
    except ValueError:
        return None


def _without_stray_punctuation(text: str) -> str:
    """The tagger may take in a comma or a bracket beside a date."""
    match = _STRAY_PUNCTUATION.fullmatch(text)
    return match[1] if match else text


def _plain(text: str) -> str:
    # Not NFKC, which would turn 10² into 102.
    return " ".join(text.lower().replace("−", "-").split())
