"""Cross-document linking on Beam: one GroupByKey for each step of `kgpipe.link.linker`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
from apache_beam import typehints as hints

from kgpipe.link.entities import LinkedEntity
from kgpipe.link.linker import ENTITIES, STEPS, Step
from kgpipe.link.matching.namesakes import route
from kgpipe.link.matching.setup import Setup
from kgpipe.link.options import LinkingOptions
from kgpipe.schema import Schema


class LinkEntities(beam.PTransform):
    """From lists of `Profile` to `LinkedEntity`.

    `schema` and `options` may each be a value, a PCollection of one value, or that as a side input.
    """

    def __init__(self, schema: Any, options: Any = None) -> None:
        super().__init__()
        self._settings = [
            beam.pvalue.AsSingleton(setting) if isinstance(setting, beam.PCollection) else setting
            for setting in (schema, LinkingOptions() if options is None else options)
        ]

    def expand(self, profiles: beam.PCollection) -> beam.PCollection:
        inboxes = defaultdict(list)
        inboxes[STEPS[0].name].append(profiles | "route" >> beam.ParDo(_Route(), *self._settings))
        for step in STEPS:
            received = inboxes[step.name]
            messages = (
                received[0] if len(received) == 1 else received | f"gather {step.name}" >> beam.Flatten()
            )
            groups = messages | f"group {step.name}" >> beam.GroupByKey()
            outputs = groups | step.name >> beam.ParDo(_Run(step), *self._settings).with_outputs(
                *step.sends_to
            )
            for receiver in step.sends_to:
                outputs[receiver].element_type = hints.Any if receiver == ENTITIES else hints.KV[str, bytes]
                inboxes[receiver].append(outputs[receiver])
        return inboxes[ENTITIES] | "gather entities" >> beam.Flatten()


class _WithSetup(beam.DoFn):
    _prepared: tuple[LinkingOptions, Setup] | None = None

    def _setup_for(self, schema: Schema, options: LinkingOptions) -> Setup:
        if self._prepared is None or self._prepared[0] is not options:
            self._prepared = options, Setup(schema, options)
        return self._prepared[1]


class _Route(_WithSetup):
    def process(self, profiles: Any, schema: Schema, options: LinkingOptions) -> Iterator[tuple[str, bytes]]:
        for _, key, value in route(profiles, self._setup_for(schema, options)):
            yield key, value


class _Run(_WithSetup):
    def __init__(self, step: Step) -> None:
        self._step = step

    def process(self, group: Any, schema: Schema, options: LinkingOptions) -> Iterator[Any]:
        key, values = group
        for output in self._step.run(key, values, self._setup_for(schema, options)):
            if isinstance(output, LinkedEntity):
                yield beam.pvalue.TaggedOutput(ENTITIES, output)
            else:
                yield beam.pvalue.TaggedOutput(output[0], output[1:])
