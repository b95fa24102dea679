"""The steps of linking, and a driver for one process. `transforms/linking.py` runs them on Beam.

A step is a function of one key and all values sent to it. It yields messages for later steps, or entities.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kgpipe.link.entities import LinkedEntity
from kgpipe.link.matching.blocks import find_edges
from kgpipe.link.matching.clustering import build_entities
from kgpipe.link.matching.components import settle, spread, spread_again
from kgpipe.link.matching.namesakes import route, split_namesakes
from kgpipe.link.matching.scorer import Scorer
from kgpipe.link.matching.setup import Setup
from kgpipe.link.messages import Message
from kgpipe.link.options import LinkingOptions
from kgpipe.link.profiles.profile import Profile
from kgpipe.schema import Schema

ENTITIES = "entities"


class Step(NamedTuple):
    name: str
    run: Callable[[str, Iterable[bytes], Setup], Iterator[Message | LinkedEntity]]
    sends_to: tuple[str, ...]


STEPS = (
    Step("namesakes", split_namesakes, ("blocks", "settle")),
    Step("blocks", find_edges, ("spread",)),
    Step("spread", spread, ("spread_again", "settle")),
    Step("spread_again", spread_again, ("settle",)),
    Step("settle", settle, ("cluster", ENTITIES)),
    Step("cluster", build_entities, (ENTITIES,)),
)


def link_profiles(
    profiles: Iterable[Profile],
    schema: Schema,
    options: LinkingOptions | None = None,
    scorer: Scorer | None = None,
) -> list[LinkedEntity]:
    setup = Setup(schema, options or LinkingOptions(), scorer)
    inboxes: dict[str, dict[str, list[bytes]]] = {step.name: defaultdict(list) for step in STEPS}
    entities = []

    def deliver(outputs: Iterable[Message | LinkedEntity]) -> None:
        for output in outputs:
            if isinstance(output, LinkedEntity):
                entities.append(output)
            else:
                inboxes[output[0]][output[1]].append(output[2])

    deliver(route(profiles, setup))
    for step in STEPS:
        for key, values in inboxes.pop(step.name).items():
            deliver(step.run(key, values, setup))
    return sorted(entities, key=lambda entity: (entity.key, not entity.first))
