"""Steps on one machine. Beam's local runner shuffles in memory and has one interpreter lock, so each stage is
one transform, whose steps spill their rows to disk and share their keys among workers."""

import contextlib
import os
import pickle
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import apache_beam as beam

from kgpipe.pipeline.flow import Call, Flow, Output
from kgpipe.pipeline.options import plan_run
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.runners import spill
from kgpipe.pipeline.runners.workers import Workers
from kgpipe.pipeline.task import Tally, Task, add_up
from kgpipe.steps import signature
from kgpipe.store.storage import storage_errors

_LEAST_MODEL_SHARES = 64  # the model takes most of the time, so no thread may be left with much at the end
_PROCESS_CHARACTERS = 2_000_000  # linking so many takes two or three times as long as starting a process


@dataclass
class _State:
    """What passes from stage to stage."""

    run_path: str
    spills: dict[Output, list[spill.Spill]] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)


_running: dict[str, Workers] = {}  # Beam pickles a transform's arguments, which threads cannot be


@contextlib.contextmanager
def added_to(pipeline: beam.Pipeline, flow: Flow, request: Request, workers: Workers) -> Iterator[None]:
    _running[key := uuid.uuid4().hex] = workers
    try:
        state = pipeline | beam.Impulse()
        for stage, calls in groupby(flow.calls, lambda call: call.stage):
            state |= stage >> beam.Map(_run_stage, key, pickle.dumps((request, stage, list(calls))))
        yield
    finally:
        del _running[key]


def _run_stage(before: Any, key: Any, arguments: Any) -> Any:
    """Its element is pickled, since bytes cost Beam nothing to weigh."""
    workers = _running[key]
    request, workers.stage, calls = pickle.loads(arguments)
    try:
        with storage_errors(request.output):
            state = pickle.loads(before) if before else workers.call(_plan, request, workers.folder)
            for call in calls:
                if call.work:
                    _run_step(call, state, workers)
                else:
                    workers.call(_run_barrier, call, state, workers.folder)
    except Exception as error:
        workers.failure = workers.failure or error  # as it is, before Beam rewords it
        raise
    state.tally.stage_ends[workers.stage] = time.time()
    return pickle.dumps(state)


def _plan(request: Request, folder: str) -> _State:
    return _State(spill.save_run(plan_run(request), folder))


def _run_step(call: Call, state: _State, workers: Workers) -> None:
    inputs: dict[str, list[spill.Spill]] = {kind.__name__: [] for kind in signature(call.step).takes}
    for output in call.inputs:
        inputs[output[1]] += state.spills.get(output, ())
    slots = spill.count_slots(spill.load_run(state.run_path))
    slots = max(4 * slots, _LEAST_MODEL_SHARES) if call.work == "model" and workers.count > 1 else slots
    shares = []
    for share in (spill.Share(slot, slots) for slot in range(slots)):
        if any(narrowed := [spill.narrow(spills, share) for spills in inputs.values()]):
            shares.append((call.step, state.run_path, narrowed, share))
    tallies = [state.tally]
    # Parsers and models may leave large cycles. The other steps in Python handle only our own rows.
    is_acyclic = call.work == "python" and call.stage != "read"
    run_share = spill.run_share_uncollected if is_acyclic else spill.run_share
    for spills, tally in workers.run(run_share, shares, _count_processes(call, state, workers.count)):
        tallies.append(tally)
        _keep(state, call, spills)
    state.tally = add_up(tallies)
    for output in {*call.inputs} - {*call.for_later}:
        for consumed in state.spills.pop(output, ()):
            os.unlink(consumed.path)


def _count_processes(call: Call, state: _State, most: int) -> int:
    """As many as the corpus repays. Its size says little of the work on files, concepts or a catalogue."""
    if call.work != "python":
        return 0
    run = spill.load_run(state.run_path)
    if call.stage == "read" or run.options["concepts"] or run.catalogue:
        return most
    # Profiling an arrival costs about as much again as linking it.
    work = run.size + state.tally.counts["characters_arriving"]
    return min(max(round(work / _PROCESS_CHARACTERS), 1), most)


def _run_barrier(call: Call, state: _State, folder: str) -> None:
    task = Task(run := spill.load_run(state.run_path), state.tally)
    _keep(state, call, spill.write_spills(call.step(task, 0) or (), task, folder))
    if task.run is not run:  # the commit changes no run, and must not fail for want of space to save one
        state.run_path = spill.save_run(task.run, folder)


def _keep(state: _State, call: Call, spills: dict[str, spill.Spill]) -> None:
    for name, written in spills.items():
        state.spills.setdefault((call.number, name), []).append(written)
