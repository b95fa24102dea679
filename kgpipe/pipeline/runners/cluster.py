"""Steps on a cluster: each is a GroupByKey and a ParDo, and its rows are Beam's elements."""

import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows

from kgpipe.pipeline.compose import Work
from kgpipe.pipeline.options import plan_run
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Tally, Task, add_up
from kgpipe.steps import Rows, Step, signature
from kgpipe.store.storage import storage_errors

# One coder for all rows, since Flink and Spark cannot flatten collections whose coders differ.
_ENCODED = beam.typehints.Tuple[bytes, bytes]
_HELD_BYTES = 64 << 20  # of one group


class ClusterFlow:
    def __init__(self, pipeline: beam.Pipeline, request: Request) -> None:
        self.stage = ""
        self._request, self._rounds = request, Counter[Step]()
        # The shuffle keeps a runner that computes a step twice from giving one run two names.
        self._run = pipeline | beam.Impulse() | "Plan" >> beam.Map(_plan, request) | beam.Reshuffle()
        self._tallies = [self._run | "StartTally" >> beam.Map(_empty_tally)]

    def __call__(self, step: Step, *inputs: Rows, work: Work = "python") -> Mapping[type, Rows]:
        label = self._label(step)
        collections = [collection for rows in inputs for collection in rows]
        rows = collections[0] if len(collections) == 1 else collections | f"{label}.Flatten" >> beam.Flatten()
        par_do = beam.ParDo(_RunStep(step, self.stage), beam.pvalue.AsSingleton(self._run))
        if work == "model" and self._request.accelerator:
            par_do = par_do.with_resource_hints(accelerator=self._request.accelerator)
        return self._apply(step, label, rows | f"{label}.Group" >> beam.GroupByKey(), par_do)[0]

    def barrier(self, step: Step) -> Mapping[type, Rows]:
        label = self._label(step)
        tallies = self._tallies | f"{label}.Flatten" >> beam.Flatten()
        total = tallies | f"{label}.AddUp" >> beam.CombineGlobally(add_up).without_defaults()
        self._tallies = []
        par_do = beam.ParDo(_RunBarrier(step, self.stage), beam.pvalue.AsSingleton(self._run))
        rows, outputs = self._apply(step, label, total, par_do, "run")
        self._run = outputs.run
        return rows

    def _label(self, step: Step) -> str:
        self._rounds[step] += 1
        return f"{self.stage}.{step.__name__}" + f".{self._rounds[step]}" * (self._rounds[step] > 1)

    def _apply(
        self, step: Step, label: str, elements: Any, par_do: Any, *tags: str
    ) -> tuple[dict[type, Rows], Any]:
        gives = signature(step).gives
        tagged = par_do.with_outputs(*tags, *(kind.__name__ for kind in gives), main="tally")
        outputs = elements | label >> tagged
        self._tallies.append(outputs.tally)
        for kind in gives:
            outputs[kind.__name__].element_type = _ENCODED
        return {kind: [outputs[kind.__name__]] for kind in gives}, outputs


def _plan(_: bytes, request: Any) -> Any:
    with storage_errors(request.output):
        return pickle.dumps(plan_run(request))


def _empty_tally(_: Any) -> Any:
    return Tally()


@lru_cache(maxsize=2)
def _decode_run(data: bytes) -> Run:
    return pickle.loads(data)


def _encoded(rows: Iterable[Any] | None, output: str) -> Iterator[Any]:
    with storage_errors(output):
        for row in rows or ():
            name = type(row).__name__
            key = str(row[0]).encode("utf-8", "surrogatepass")
            yield beam.TaggedOutput(name, (key, pickle.dumps((name, *row), pickle.HIGHEST_PROTOCOL)))


class _Group:
    """Rows of one type. A runner's group may be readable only once, and a large one goes to disk."""

    def __init__(self, kind: Any) -> None:
        self._kind, self._rows, self._held = kind, list[Any](), 0
        self._file: Any = None
        self._offsets: list[int] = []

    def add(self, fields: list[Any], size: int) -> None:
        self._rows.append(fields)
        if (held := self._held + size) > _HELD_BYTES:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._offsets.append(self._file.tell())
            pickle.dump(self._rows, self._file, pickle.HIGHEST_PROTOCOL)
            self._rows, held = [], 0
        self._held = held

    def __iter__(self) -> Iterator[Any]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield from map(self._kind._make, pickle.load(self._file))
        yield from map(self._kind._make, self._rows)


class _RunStep(beam.DoFn):
    def __init__(self, step: Step, stage: str) -> None:
        self._step, self._stage = step, stage

    def start_bundle(self) -> None:
        self._task: Task | None = None

    def process(self, element: Any, run: Any) -> Iterator[Any]:
        task = self._task = self._task or Task(_decode_run(run))
        groups = {kind.__name__: _Group(kind) for kind in signature(self._step).takes}
        for data in element[1]:
            name, *fields = pickle.loads(data)
            groups[name].add(fields, len(data))
        with storage_errors(task.storage.root):
            rows = self._step(task.context_of(self._step), fields[0], *groups.values())
        return _encoded(rows, task.storage.root)

    def finish_bundle(self) -> Iterator[Any]:
        if self._task:
            tally = self._task.tally
            for name, amount in (*tally.counts.items(), *tally.groups["rows"].items()):
                Metrics.counter("kgpipe", name).inc(amount)
            tally.stage_ends[self._stage] = time.time()
            yield GlobalWindows.windowed_value(tally)


class _RunBarrier(beam.DoFn):
    def __init__(self, step: Step, stage: str) -> None:
        self._step, self._stage = step, stage

    def process(self, tally: Any, run: Any) -> Iterator[Any]:
        task = Task(_decode_run(run), add_up([tally]))  # a copy, since a step must not change its input
        with storage_errors(task.storage.root):
            rows = self._step(task, 0)
        yield from _encoded(rows, task.storage.root)
        task.tally.stage_ends[self._stage] = time.time()
        yield beam.TaggedOutput("run", pickle.dumps(task.run))
        yield task.tally
