"""The records of a file, and the order of day and month in their dates."""

from collections.abc import Iterable, Iterator

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.read.records.dates import possible_orders
from kgpipe.read.records.fields import Fields, Record

# A record with its line or row, and the roles of its fields; these are None only beside a fault.
Row = tuple[int | str, Record | Fault, Fields | None]

EITHER_ORDER = frozenset({True, False})  # the values that `day_first` can still have
_MOST_HELD = 100_000  # rows


def orders_of(row: Row) -> list[frozenset[bool]]:
    """For each of its dates that has a day and a month in figures before the year."""
    _, record, fields = row
    if isinstance(record, Fault) or fields is None:
        return []
    dates = (record.get(name) for name in (fields.date, fields.updated) if name is not None)
    return [orders for date in dates if isinstance(date, str) and (orders := possible_orders(date))]


def with_date_order(rows: Iterable[Row], orders: frozenset[bool]) -> Iterator[tuple[Row, bool | None]]:
    """Each row with `day_first`, or None if the rows leave that open or contradict each other.

    From the first date that could be two, rows are held back for those that follow to settle it.
    """
    held: list[Row] = []
    size = 0

    def released() -> Iterator[tuple[Row, bool | None]]:
        return ((row, next(iter(orders)) if len(orders) == 1 else None) for row in held)

    try:
        for row in rows:
            own = orders_of(row)
            orders = orders.intersection(*own)
            if not held and EITHER_ORDER not in own:
                yield row, None
                continue
            held.append(row)
            size += (
                0 if isinstance(row[1], Fault) else sum(len(v) for v in row[1].values() if isinstance(v, str))
            )
            if size > limits.RECORD_BYTES or len(held) > _MOST_HELD:
                yield from released()
                held, size = [], 0
    except Fault:
        yield from released()
        raise
    yield from released()
