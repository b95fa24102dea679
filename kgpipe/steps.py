"""Steps: plain functions over named rows, whose signatures say what they take and give.

    def step(context, key, firsts: Iterable[First], seconds: Iterable[Second]) -> Iterator[Third | Fourth]

A row is a NamedTuple whose first field is its key. A step is called once for each key among its inputs, with
the rows of each type that have that key. They come in no order, and may be read more than once.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Protocol, get_args, get_type_hints

Step = Callable[..., Iterable[Any] | None]
# Rows of one type, in whatever form the runner holds them. Two such lists can be added.
Rows = list[Any]


class Apply(Protocol):
    def __call__(self, step: Step, *inputs: Rows, for_later: Sequence[Any] = ()) -> Mapping[type, Rows]:
        """Groups the inputs by key, runs the step, and gives its rows by type.

        `for_later` are rows that a later step takes. On a cluster they travel through this one, since rows
        that skip a step multiply a job's paths. An input must be among them to be taken again.
        """


class Signature(NamedTuple):
    context: type
    takes: tuple[Any, ...]
    gives: tuple[Any, ...]


@cache
def signature(step: Step) -> Signature:
    hints = get_type_hints(step)
    (gives,) = get_args(hints.pop("return")) or [None]
    context, *inputs = hints.values()
    takes = tuple(get_args(rows)[0] for rows in inputs[1:])
    return Signature(context, takes, get_args(gives) or (gives,) * (gives is not None))


def run_step(step: Step, context: Any, inputs: Sequence[Iterable[Any]]) -> Iterator[Any]:
    """Groups in memory. `inputs` has the rows for each of the step's parameters, named or plain."""
    takes = signature(step).takes
    groups: dict[Any, list[Any]] = {}  # by key, the rows of each type
    for side, (kind, rows) in enumerate(zip(takes, inputs, strict=True)):
        for row in map(partial(tuple.__new__, kind), rows):
            if (given := groups.get(row[0])) is None:
                given = groups[row[0]] = [()] * len(takes)
            if given[side]:
                given[side].append(row)
            else:
                given[side] = [row]
    for key in list(groups):
        yield from step(context, key, *groups.pop(key)) or ()


def in_memory(context: Any) -> Apply:
    """For evaluation and tests, whose rows are few."""

    def apply(step: Step, *inputs: Rows, for_later: Sequence[Any] = ()) -> Mapping[type, Rows]:
        _, takes, gives = signature(step)
        given = [[row for rows in inputs for row in rows if type(row) is kind] for kind in takes]
        outputs: dict[type, Rows] = {kind: [] for kind in gives}
        for row in run_step(step, context, given):
            outputs[type(row)].append(row)
        return outputs

    return apply
