"""What a step of the build works with, and what it reports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from kgpipe.facts.rows import Policy
from kgpipe.graph_layout import MANIFEST
from kgpipe.link.matching.setup import Setup
from kgpipe.pipeline.run import Run
from kgpipe.records import Reject
from kgpipe.steps import Step, signature
from kgpipe.store import buckets
from kgpipe.store.damage import checksum
from kgpipe.store.folder import overtaken
from kgpipe.store.manifest import Manifest, parse_whole_manifest
from kgpipe.store.rdf.triples import rdf_shards
from kgpipe.store.segments import Segment
from kgpipe.store.storage import open_storage, read_if_present

MOST_TOUCHED = 60_000  # keys that a run may carry to every worker


@dataclass
class Tally:
    """It travels as data, which a retried bundle cannot count twice as it can a metric."""

    groups: defaultdict[str, Counter[Any]] = field(default_factory=lambda: defaultdict(Counter))
    # By table or kind, the checksum of each file that was written.
    files: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    segments: dict[int, Segment] = field(default_factory=dict)
    touched: set[str] = field(default_factory=set)  # the ids, URLs and texts that were read, as keys
    stage_ends: dict[str, float] = field(default_factory=dict)
    examples: dict[str, tuple[str, str]] = field(default_factory=dict)  # by reject code, and the like

    @property
    def counts(self) -> Counter[str]:
        return self.groups["counts"]

    def add_reject(self, reject: Reject) -> None:
        self.groups["rejects"][reject.code] += 1
        self.add_example(reject.code, (reject.source, reject.reason))

    def add_example(self, code: str, example: tuple[str, str]) -> None:
        self.examples[code] = min(example, self.examples.get(code, example))

    def touch(self, keys: Iterable[str]) -> None:
        if len(self.touched) <= MOST_TOUCHED:
            self.touched.update(keys)


def add_up(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        for group, counts in tally.groups.items():
            total.groups[group].update(counts)
        for kind, checksums in tally.files.items():
            total.files[kind] |= checksums
        total.segments |= tally.segments
        total.touch(tally.touched)
        for stage, end in tally.stage_ends.items():
            total.stage_ends[stage] = max(end, total.stage_ends.get(stage, end))
        for code, example in tally.examples.items():
            total.add_example(code, example)
    return total


class Task:
    """One worker's share of a step."""

    def __init__(self, run: Run, tally: Tally | None = None) -> None:
        buckets.add_options(run.request.storage_options)
        self.run = run
        self.storage = open_storage(run.request.output)
        self.tally = tally or Tally()
        self.report_progress: Callable[[int, int], None] = lambda texts, characters: None

    def context_of(self, step: Step) -> "Task | Setup | Policy":
        wanted = signature(step).context
        return self.run.linker if wanted is Setup else self.run.policy if wanted is Policy else self

    def previous_manifest(self) -> Manifest | None:
        """In full. It grows with the corpus, so the few steps that need it read it again."""
        data = read_if_present(self.storage, MANIFEST)
        if (data and checksum(data)) != self.run.previous_checksum:
            raise overtaken(self.storage)
        return parse_whole_manifest(data, self.storage.root) if data else None

    def count(self, name: Any, amount: int = 1, group: str = "counts") -> None:
        self.tally.groups[group][name] += amount

    def write(self, kind: str, path: str, data: bytes) -> None:
        """A retry writes the same bytes to the same path."""
        self.storage.write(path, data)
        self.tally.files[kind][path] = checksum(data)

    def triples(self, name: str, table: pa.Table) -> dict[str, bytes]:
        return rdf_shards(name, table, self.run.schema, self.run.options["base_iri"])
