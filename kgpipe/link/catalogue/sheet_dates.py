"""The dates that a spreadsheet may have meant, when it saved 1967-11-07 as 07/11/1967, 7-Nov-67 or 24783."""

import contextlib
import re
from datetime import date, datetime, timedelta

_SERIAL = re.compile(r"([0-9]{5}|[3-9][0-9]{3})(?:[.,]0+)?")  # a smaller number is a year
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00)?|12:00(?::00)? AM)\Z")
_DAY_FIRST, _MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"
_IN_ANY_LOCALE = ("%Y/%m/%d", "%d/%b/%Y", "%b/%Y")


def date_readings(cell: str, orders: tuple[bool, ...] = (True, False)) -> set[str]:
    """In ISO 8601. `orders` says whether the day may come first, the month, or either."""
    if serial := _SERIAL.fullmatch(cell):
        return {str(date(1899, 12, 30) + timedelta(int(serial[1])))}
    cell = re.sub("[-.]", "/", _MIDNIGHT.sub("", cell))
    short_year = re.fullmatch(r"((?![0-9]{4}).*/)([0-9]{2})", cell)
    spellings = [f"{short_year[1]}{century}{short_year[2]}" for century in (19, 20)] if short_year else [cell]
    readings = set()
    for form in (*_IN_ANY_LOCALE, *(_DAY_FIRST if day_first else _MONTH_FIRST for day_first in orders)):
        for spelling in spellings:
            with contextlib.suppress(ValueError):
                reading = str(datetime.strptime(spelling, form).date())
                readings.add(reading if "%d" in form else reading[:7])
    return readings


def possible_orders(cells: list[str]) -> tuple[bool, ...]:
    """Those under which all the dates among these cells can be read; both, if they contradict each other."""
    dates = list(filter(date_readings, cells))
    orders = tuple(order for order in (True, False) if all(date_readings(cell, (order,)) for cell in dates))
    return orders or (True, False)
