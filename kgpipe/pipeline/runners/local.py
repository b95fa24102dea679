"""Steps on one machine. Beam's local runner shuffles in memory and has one interpreter lock, so each step
spills its rows to disk and shares its keys among workers, and Beam's elements only name the files."""

import contextlib
import os
import pickle
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import apache_beam as beam

from kgpipe.pipeline.compose import Work
from kgpipe.pipeline.options import plan_run
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.runners import spill
from kgpipe.pipeline.runners.workers import Workers
from kgpipe.pipeline.task import Task, add_up
from kgpipe.steps import Rows, Step, signature
from kgpipe.store.storage import storage_errors

_LEAST_MODEL_SHARES = 64  # the model takes most of the time, so no thread may be left with much at the end

_running: dict[str, Workers] = {}  # Beam pickles a step's arguments, which threads cannot be


class LocalFlow:
    def __init__(self, pipeline: beam.Pipeline, request: Request, workers: Workers) -> None:
        self.stage = ""
        self._workers, self._id = workers, uuid.uuid4().hex
        self._run = pipeline | beam.Impulse() | "Plan" >> beam.Map(_guarded, self._id, "read", _plan, request)
        self._results: list[beam.PCollection] = []

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        _running[self._id] = self._workers
        try:
            yield
        finally:
            del _running[self._id]

    def __call__(self, step: Step, *inputs: Rows, work: Work = "python") -> Mapping[type, Rows]:
        return self._apply(_run_step, step, work, list(dict.fromkeys(c for rows in inputs for c in rows)))

    def barrier(self, step: Step) -> Mapping[type, Rows]:
        earlier, self._results = self._results, []
        rows = self._apply(_run_barrier, step, "files", [(None, results) for results in earlier])
        self._run = self._results[0]
        return rows

    def _apply(
        self, function: Callable[..., Any], step: Step, work: Work, sources: list[tuple[Any, Any]]
    ) -> dict[type, Rows]:
        names = [kind and kind.__name__ for kind, _ in sources]
        sides = [beam.pvalue.AsSingleton(results) for _, results in sources]
        call = beam.Map(_guarded, self._id, self.stage, function, (step, work, names), *sides)
        self._results.append(results := self._run | f"{self.stage}.{step.__name__}" >> call)
        return {kind: [(kind, results)] for kind in signature(step).gives}


def _guarded(before: Any, workers_id: Any, stage: Any, function: Any, argument: Any, *sides: Any) -> Any:
    """An element is the pickled path of the run, spills and tally. Bytes cost Beam nothing to weigh."""
    workers = _running[workers_id]
    workers.stage = stage
    try:
        run_path = pickle.loads(before)[0] if before else ""
        run_path, spills, tally = function(
            workers, run_path, argument, [pickle.loads(side)[1:] for side in sides]
        )
    except Exception as error:
        workers.failure = workers.failure or error  # as it is, before Beam rewords it
        raise
    tally.stage_ends[stage] = time.time()
    return pickle.dumps((run_path, spills, tally))


def _plan(workers: Workers, _: str, request: Request, __: Any) -> Any:
    with storage_errors(request.output):
        return spill.save_run(workers.call(lambda: plan_run(request)), workers.folder), {}, add_up([])


def _run_step(workers: Workers, run_path: str, call: Any, earlier: list[spill.Results]) -> Any:
    step, work, names = call
    inputs: dict[str, list[spill.Spill]] = {kind.__name__: [] for kind in signature(step).takes}
    for name, (spills, _) in zip(names, earlier, strict=True):
        inputs[name] += spills.get(name, ())
    slots = spill.count_slots(spill.load_run(run_path))
    slots = max(4 * slots, _LEAST_MODEL_SHARES) if work == "model" and workers.count > 1 else slots
    calls = []
    for share in (spill.Share(slot, slots) for slot in range(slots)):
        if any(narrowed := [spill.narrow(spills, share) for spills in inputs.values()]):
            calls.append((step, run_path, narrowed, share))
    outputs, tallies = defaultdict[str, list[spill.Spill]](list), []
    for spills, tally in workers.run(calls, in_processes=work == "python"):
        tallies.append(tally)
        for name, written in spills.items():
            outputs[name] += written
    for consumed in (consumed for spills in inputs.values() for consumed in spills):
        os.unlink(consumed.path)  # only one step takes each
    return run_path, outputs, add_up(tallies)


def _run_barrier(workers: Workers, run_path: str, call: Any, earlier: list[spill.Results]) -> Any:
    task = Task(spill.load_run(run_path), add_up(tally for _, tally in earlier))
    with storage_errors(task.storage.root):
        spills = workers.call(lambda: spill.write_spills(call[0](task, 0) or (), task, workers.folder))
        # The commit changes no run, and must not fail for want of space to save one.
        unchanged = task.run is spill.load_run(run_path)
        return run_path if unchanged else spill.save_run(task.run, workers.folder), spills, task.tally
