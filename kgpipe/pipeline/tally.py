"""What steps report. It travels as data, which a retried bundle cannot count twice as it can a metric."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from kgpipe.records import Reject


@dataclass
class Tally:
    groups: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    files: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by table or kind
    stage_ends: dict[str, float] = field(default_factory=dict)
    examples: dict[str, tuple[str, str]] = field(
        default_factory=dict
    )  # (source, reason) by reject code, and the like

    @property
    def counts(self) -> Counter[str]:
        return self.groups["counts"]

    def add_match(self, correction: int, side: bool) -> None:
        self.groups["corrections"][f"{correction} {side}"] += 1

    def has_matched(self, correction: int) -> bool:
        """On both of its sides."""
        return all(f"{correction} {side}" in self.groups["corrections"] for side in (False, True))

    def add_reject(self, reject: Reject) -> None:
        self.groups["rejects"][reject.code] += 1
        self.add_example(reject.code, (reject.source, reject.reason))

    def add_example(self, code: str, example: tuple[str, str]) -> None:
        self.examples[code] = min(example, self.examples.get(code, example))


def add_up(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        for group, counts in tally.groups.items():
            total.groups[group].update(counts)
        for kind, paths in tally.files.items():
            total.files[kind] |= paths
        for stage, end in tally.stage_ends.items():
            total.stage_ends[stage] = max(end, total.stage_ends.get(stage, end))
        for code, example in tally.examples.items():
            total.add_example(code, example)
    return total
