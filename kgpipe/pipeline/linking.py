"""Runs the linker, and deals its entities out to the parts that will write them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import apache_beam as beam

from kgpipe.link import linker
from kgpipe.link.entities import LinkedEntity
from kgpipe.link.matching.namesakes import route
from kgpipe.link.matching.setup import Setup
from kgpipe.link.messages import Message
from kgpipe.link.profiles.profile import Profile
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.steps import TALLY, Channels, Inbox, Receive, Stage, Step, Task
from kgpipe.store.ids import Linked
from kgpipe.transforms.linking import LinkEntities

ENTITIES, MEMBERS, MERGES = _OUTPUTS = (linker.ENTITIES, "members", "merges")

_BATCH_MEMBERS = 50_000


class Link(Stage):
    """The same steps run either way. Only a distributed runner can afford to shuffle their every message."""

    def __init__(self, run: beam.PCollection, request: Request) -> None:
        super().__init__(run)
        self._distributed = request.distributed

    def expand(self, profiles: beam.PCollection) -> Channels:
        outputs = self._shuffled(profiles) if self._distributed else self._spilled(profiles)
        return {
            channel: tuple(output[channel] for output in outputs) | f"All {channel}" >> beam.Flatten()
            for channel in (*_OUTPUTS, TALLY)
        }

    def _shuffled(self, profiles: beam.PCollection) -> list[Channels]:
        run = self._run
        return [
            profiles
            | LinkEntities(run | beam.Map(schema_of), run | beam.Map(_options_of))
            | beam.BatchElements(_BATCH_MEMBERS, _BATCH_MEMBERS, element_size_fn=_size, record_metrics=False)
            | Step(_deal_out, run, sends=_OUTPUTS, stage="link")
        ]

    def _spilled(self, profiles: beam.PCollection) -> list[Channels]:
        first = linker.STEPS[0].name
        inboxes = defaultdict(list)
        inboxes[first].append((profiles | Step(_route_profiles, self._run, sends=[first]))[first])
        outputs = []
        for step in linker.STEPS:
            receivers = [name for name in step.sends_to if name != ENTITIES]
            is_final = ENTITIES in step.sends_to
            sends = [*receivers, *_OUTPUTS] if is_final else receivers
            sent = tuple(inboxes[step.name]) | step.name >> Receive(
                _run_step, self._run, step.run, step.name, sends=sends, stage="link"
            )
            for name in receivers:
                inboxes[name].append(sent[name])
            if is_final:
                outputs.append(sent)
        return outputs


def schema_of(run: Any) -> Any:
    return run.schema


def _options_of(run: Any) -> Any:
    return run.linking


def _size(entity: Any) -> int:
    return len(entity.members)


@lru_cache(maxsize=1)
def _setup(run: Run) -> Setup:
    return Setup(run.schema, run.linking)


def _route_profiles(task: Task, profiles: list[Profile]) -> None:
    _deal_out(task, route(profiles, _setup(task.run)))


def _run_step(task: Task, _: int, inbox: Inbox, step: Callable[..., Any], name: str) -> None:
    groups = defaultdict(list)
    for key, value in inbox[name]:
        groups[key].append(value)
    setup = _setup(task.run)
    for key, values in groups.items():
        _deal_out(task, step(key, values, setup))


def _deal_out(task: Task, outputs: Iterable[Message | LinkedEntity]) -> None:
    part = task.run.part
    for output in outputs:
        if not isinstance(output, LinkedEntity):
            task.send(output[0], part(output[1]), output[1:])
            continue
        # Members and merges go by document, so that no task gathers those of an entity that is everywhere.
        linked = Linked(output.name, output.key)
        for doc_id, cluster in output.members:
            task.send(MEMBERS, part(doc_id), (doc_id, cluster, linked))
        for merge in output.merges:
            task.send(MERGES, part(merge.doc_id), (output.key, merge))
        if output.first:
            task.send(ENTITIES, part(output.name), output._replace(members=(), merges=()))
