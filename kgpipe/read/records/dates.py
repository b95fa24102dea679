"""A document's date in ISO 8601, as precise as it was given."""

import re
from datetime import UTC, datetime, timedelta

_IN_FIGURES = re.compile(r"\s*([0-9]{1,2}) ?([-/.]) ?([0-9]{1,2}) ?\2 ?[0-9]{4}(?![0-9])")
_SERIAL = re.compile(r"([1-7][0-9]{4})(?:[.,]([0-9]+))?")  # 1927 to 2119; a shorter number is a year
_SERIAL_ZERO = datetime(1899, 12, 30)


def possible_orders(given: str) -> frozenset[bool]:
    """The values of `day_first` under which 01/02/2024 and its like are dates. Empty for any other."""
    if not (match := _IN_FIGURES.match(given)):
        return frozenset()
    return frozenset(day_first for day_first in (True, False) if int(match[3 if day_first else 1]) <= 12)


def iso_date(given: str, day_first: bool | None = None) -> str | None:
    """None for what is no date, or could be two."""
    if not given or len(given) > 64:
        return None
    if re.fullmatch(r"[0-9]{4}(?:-(?:0[1-9]|1[0-2]))?", given):
        return given
    if serial := _SERIAL.fullmatch(given):  # a spreadsheet's, in days
        seconds = round(float(f"0.{serial[2] or 0}") * 86_400)
        moment = _SERIAL_ZERO + timedelta(int(serial[1]), seconds)
        return moment.isoformat() if seconds else moment.date().isoformat()
    try:
        if epoch := re.fullmatch(r"([0-9]{9,10})(?:\.[0-9]+)?|([0-9]{9,10})[0-9]{3}", given):
            return datetime.fromtimestamp(int(epoch[1] or epoch[2]), UTC).isoformat()
        if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]+(?:Z|[+-][0-9:]+)?)?|[0-9]{8}", given):
            moment = datetime.fromisoformat(given)
            return given.replace(" ", "T") if "-" in given else moment.date().isoformat()
        return _spelled_out(" ".join(given.split()), day_first)
    except (ValueError, ArithmeticError, LookupError, TypeError):
        return None


def _spelled_out(given: str, day_first: bool | None) -> str | None:
    from dateutil import parser

    if not re.search(r"(?<![0-9])[0-9]{4}(?![0-9])", given):
        return None
    year_first = given[:4].isdigit()

    def parse(default: datetime, day_first: bool) -> datetime:
        # Left alone, dateutil reads a zone's name by the machine's own zone.
        return parser.parse(
            given, default=default, dayfirst=day_first and not year_first, tzinfos=lambda name, offset: offset
        )

    # What differs between two defaults was not given.
    one, other = (
        parse(default, bool(day_first)) for default in (datetime(2000, 1, 1), datetime(2004, 3, 15, 1))
    )
    if one.year != other.year or (day_first is None and one != parse(datetime(2000, 1, 1), True)):
        return None
    if one.month != other.month:
        return f"{one.year:04}"
    if one.day != other.day:
        return f"{one.year:04}-{one.month:02}"
    return one.isoformat() if one.hour == other.hour else one.date().isoformat()
