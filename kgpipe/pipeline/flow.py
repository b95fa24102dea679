"""The build's steps as a list of calls, which each runner turns into Beam transforms."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from kgpipe.steps import Rows, Step, signature

# What a step spends its time on, by which a runner places it.
Work = Literal["python", "files", "model"]
Output = tuple[int, str]  # the number of a call, and the name of a type of its rows


class Call(NamedTuple):
    number: int
    stage: str
    step: Step
    work: Work | None  # None for a barrier
    inputs: list[Output]
    for_later: list[Output]  # see `Apply`; no later call takes the other inputs


class Flow:
    def __init__(self) -> None:
        self.stage = ""
        self.calls: list[Call] = []

    def __call__(
        self, step: Step, *inputs: Rows, for_later: Sequence[Output] = (), work: Work | None = "python"
    ) -> Mapping[type, Rows]:
        number, taken = len(self.calls), [output for rows in inputs for output in rows]
        self.calls.append(Call(number, self.stage, step, work, taken, list(for_later)))
        return {kind: [(number, kind.__name__)] for kind in signature(step).gives}

    def barrier(self, step: Step) -> Mapping[type, Rows]:
        """Calls a step once, after all earlier ones and with their tally. It may change the run."""
        return self(step, work=None)
