"""Steps on a cluster: each is a GroupByKey and a ParDo, and its rows are Beam's elements."""

import pickle
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows

from kgpipe.pipeline.flow import Call, Flow
from kgpipe.pipeline.options import plan_run
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Tally, Task, add_up
from kgpipe.steps import signature
from kgpipe.store.storage import storage_errors

# One coder for all rows, since Flink and Spark cannot flatten collections whose coders differ.
_ENCODED = beam.typehints.Tuple[bytes, bytes]
_TALLY, _TALLY_KEY = "tally", b"\xff"  # no text is encoded so
_HELD_BYTES = 64 << 20  # of one group


def add_to(pipeline: beam.Pipeline, flow: Flow, request: Request) -> None:
    """Flink's planner walks every path through the graph, so there are as few edges as can be.

    Two steps share one collection at most, and a tally travels with its step's rows where it can.
    """
    inputs: defaultdict[int, list[beam.PCollection]] = defaultdict(list)
    # The shuffle keeps a runner that computes a step twice from giving one run two names.
    run = pipeline | beam.Impulse() | "Plan" >> beam.Map(_plan, request) | beam.Reshuffle()
    inputs[0].append(run | "StartTally" >> beam.Map(_first_tally).with_output_types(_ENCODED))
    for call in flow.calls:
        label = f"{call.number}.{call.stage}.{call.step.__name__}"
        tags = _next_calls(flow, call)
        barrier = next((later.number for later in flow.calls[call.number + 1 :] if not later.work), None)
        if barrier is not None:
            tags[_TALLY] = min([*tags.values(), barrier])
        elements = _flattened(label, inputs[call.number]) | f"{label}.Group" >> beam.GroupByKey()
        if call.work:
            par_do = beam.ParDo(_RunStep(call, tags), beam.pvalue.AsSingleton(run))
        else:
            par_do = beam.ParDo(_RunBarrier(call, tags))
        if call.work == "model" and request.accelerator:
            par_do = par_do.with_resource_hints(accelerator=request.accelerator)
        outputs = elements | label >> par_do.with_outputs(*map(str, sorted(set(tags.values()))), main="run")
        for taker in set(tags.values()):
            outputs[str(taker)].element_type = _ENCODED
            inputs[taker].append(outputs[str(taker)])
        run = run if call.work else outputs.run


def _next_calls(flow: Flow, call: Call) -> dict[str, int]:
    """By their type's name, where the rows go that a call gives or that travel through it."""
    return {
        output[1]: later.number
        for later in reversed(flow.calls[call.number + 1 :])
        for output in (*later.inputs, *later.for_later)
        if output[0] == call.number or output in call.for_later
    }


def _flattened(label: str, collections: list[beam.PCollection]) -> beam.PCollection:
    return collections[0] if len(collections) == 1 else collections | f"{label}.Flatten" >> beam.Flatten()


def _plan(_: bytes, request: Any) -> Any:
    with storage_errors(request.output):
        return pickle.dumps(plan_run(request))


def _first_tally(run: Any) -> Any:
    return _TALLY_KEY, pickle.dumps((Tally(), run))


def _added_up(encoded: Iterable[bytes]) -> tuple[Tally, bytes]:
    """One of the tallies brings the run, on its way from a barrier to the next."""
    runs = [b""]

    def tallies() -> Iterator[Tally]:
        for tally, run in map(pickle.loads, encoded):
            runs[0] = runs[0] or run
            yield tally

    return add_up(tallies()), runs[0]


def _tally_row(tags: Mapping[str, int], tally: Tally, run: bytes) -> tuple[str, tuple[bytes, bytes]]:
    return str(tags[_TALLY]), (_TALLY_KEY, pickle.dumps((tally, run), pickle.HIGHEST_PROTOCOL))


@lru_cache(maxsize=2)
def _decode_run(data: bytes) -> Run:
    return pickle.loads(data)


def _encoded(rows: Iterable[Any] | None, tags: Mapping[str, int], output: str) -> Iterator[Any]:
    with storage_errors(output):
        for row in rows or ():
            if tag := tags.get(name := type(row).__name__):
                key = str(row[0]).encode("utf-8", "surrogatepass")
                yield beam.TaggedOutput(str(tag), (key, pickle.dumps((name, *row), pickle.HIGHEST_PROTOCOL)))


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

    def __bool__(self) -> bool:
        return bool(self._rows or self._offsets)

    def __iter__(self) -> Iterator[Any]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield from map(self._kind._make, pickle.load(self._file))
        yield from map(self._kind._make, self._rows)


class _RunStep(beam.DoFn):
    def __init__(self, call: Call, tags: Mapping[str, int]) -> None:
        self._step, self._stage, self._tags = call.step, call.stage, tags
        self._for_later = {name for _, name in call.for_later}

    def start_bundle(self) -> None:
        self._task: Task | None = None

    def process(self, element: Any, run: Any) -> Iterator[Any]:
        if element[0] == _TALLY_KEY:
            yield beam.TaggedOutput(*_tally_row(self._tags, *_added_up(element[1])))
            return
        task = self._task = self._task or Task(_decode_run(run))
        groups = {kind.__name__: _Group(kind) for kind in signature(self._step).takes}
        for data in element[1]:
            name, *fields = pickle.loads(data)
            if name in self._for_later:
                yield beam.TaggedOutput(str(self._tags[name]), (element[0], data))
            if name in groups:
                groups[name].add(fields, len(data))
        if any(groups.values()):
            with storage_errors(task.storage.root):
                rows = self._step(task.context_of(self._step), fields[0], *groups.values())
            yield from _encoded(rows, self._tags, task.storage.root)

    def finish_bundle(self) -> Iterator[Any]:
        if self._task:
            tally = self._task.tally
            for name, amount in (*tally.counts.items(), *tally.groups["rows"].items()):
                Metrics.counter("kgpipe", name).inc(amount)
            tally.stage_ends[self._stage] = time.time()
            tag, row = _tally_row(self._tags, tally, b"")
            yield beam.TaggedOutput(tag, GlobalWindows.windowed_value(row))


class _RunBarrier(beam.DoFn):
    def __init__(self, call: Call, tags: Mapping[str, int]) -> None:
        self._step, self._stage, self._tags = call.step, call.stage, tags

    def process(self, element: Any) -> Iterator[Any]:
        tally, run = _added_up(element[1])
        task = Task(_decode_run(run), tally)
        with storage_errors(task.storage.root):
            rows = self._step(task, 0)
        yield from _encoded(rows, self._tags, task.storage.root)
        task.tally.stage_ends[self._stage] = time.time()
        yield (run := pickle.dumps(task.run))
        if _TALLY in self._tags:
            yield beam.TaggedOutput(*_tally_row(self._tags, task.tally, run))
