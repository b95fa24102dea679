"""A document's date in ISO 8601, as precise as it was given."""

import re
from datetime import UTC, datetime


def iso_date(given: str) -> str | None:
    """None for what is no date, or could be two."""
    if not given or len(given) > 64:
        return None
    if re.fullmatch(r"[0-9]{4}(?:-(?:0[1-9]|1[0-2]))?", given):
        return given
    try:
        if epoch := re.fullmatch(r"([0-9]{9,10})(?:\.[0-9]+)?|([0-9]{9,10})[0-9]{3}", given):
            return datetime.fromtimestamp(int(epoch[1] or epoch[2]), UTC).isoformat()
        if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]+(?:Z|[+-][0-9:]+)?)?|[0-9]{8}", given):
            moment = datetime.fromisoformat(given)
            return given.replace(" ", "T") if "-" in given else moment.date().isoformat()
        return _spelled_out(" ".join(given.split()))
    except (ValueError, ArithmeticError, LookupError, TypeError):
        return None


def _spelled_out(given: str) -> str | None:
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
    one, other = parse(datetime(2000, 1, 1, 0), False), parse(datetime(2004, 3, 15, 1), False)
    if one.year != other.year or one != parse(datetime(2000, 1, 1, 0), True):
        return None
    if one.month != other.month:
        return f"{one.year:04}"
    if one.day != other.day:
        return f"{one.year:04}-{one.month:02}"
    return one.isoformat() if one.hour == other.hour else one.date().isoformat()
