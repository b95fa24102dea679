"""Stable ids. Entities are linked afresh in every snapshot, and then take the ids of those they continue.

1. Within a document, each cluster of the last snapshot finds its successor (`successors`).
2. Each old entity goes to the new one with most of its documents (`heir_of`): in a split, the larger part.
3. A new entity keeps the id of the largest of those, and the others are redirected to it (`assign_ids`).

Each step needs only one document, one old entity or one name at a time, so each can be partitioned.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kgpipe.text.digests import digest

Names = tuple[str, ...]  # a cluster's distinct mention texts, longest first


class NewEntity(NamedTuple):
    key: str
    type: str
    aliases: tuple[str, ...]
    first_member: tuple[str, int, str]  # the least (text hash, cluster, document id)


class OldEntity(NamedTuple):
    """An entity of the last snapshot."""

    entity_id: str
    type: str
    aliases: tuple[str, ...]
    redirected: tuple[str, ...]  # ids that were merged into it earlier


class Inheritance(NamedTuple):
    """An old entity that a new one continues."""

    documents: int
    same_name: bool
    former: OldEntity


def cluster_names(mentions: Iterable[tuple[int, str]]) -> dict[int, Names]:
    texts = defaultdict(set)
    for cluster, text in mentions:
        texts[cluster].add(text)
    return {cluster: tuple(sorted(found, key=lambda t: (-len(t), t))) for cluster, found in texts.items()}


def successors(old: Mapping[int, Names], new: Mapping[int, Names]) -> Iterator[tuple[int, int]]:
    """Pairs each old cluster of a document, perhaps since edited, with the new one that continues it."""
    by_name = defaultdict(list)
    for cluster, names in new.items():
        for name in names:
            by_name[name].append(cluster)
    for cluster, names in old.items():
        if new.get(cluster) == names:
            yield cluster, cluster
            continue
        shared = Counter(other for name in names for other in by_name.get(name, ()))
        # A shared surname is not enough: one's fullest name must be a name of the other.
        matches = [other for other in shared if names[0] in new[other] or new[other][0] in names]
        if matches:
            yield cluster, min(matches, key=lambda other: (-shared[other], other))


def heir_of(name: str, votes: Mapping[tuple[str, str], int]) -> tuple[str, str]:
    """The votes are by a new entity's name and key."""
    return min(votes, key=lambda heir: (-votes[heir], heir[0] != name, heir))


def assign_ids(
    name: str,
    entities: Sequence[NewEntity],
    inheritances: Mapping[str, Sequence[Inheritance]],
    orphans: Sequence[OldEntity],
    snapshot: int,
) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The id for each key among the new entities of one name, and the redirects (old, new) that lead to them.

    `orphans` are the old entities of this name that lost all their documents. One that comes back in the same
    run, as when a file is renamed, keeps its id.
    """
    inherited = {
        key: [inheritance.former for inheritance in sorted(found, key=_strongest_first)]
        for key, found in inheritances.items()
    }
    traits: list[Callable[[NewEntity | OldEntity], Hashable]] = [
        lambda entity: (entity.type, entity.aliases),
        lambda entity: entity.type,
    ]
    for trait in traits if orphans else ():
        pairs = _sole_matches([c for c in entities if c.key not in inherited], orphans, trait)
        inherited |= {key: [former] for key, former in pairs.items()}
        taken = set(pairs.values())
        orphans = [orphan for orphan in orphans if orphan not in taken]

    ids, redirects = {}, []
    seen: Counter[tuple[str, int]] = Counter()
    for entity in sorted(entities, key=lambda entity: entity.first_member):
        if formers := inherited.get(entity.key):
            entity_id = formers[0].entity_id
            redirects += [(former.entity_id, entity_id) for former in formers[1:]]
            redirects += [(old_id, entity_id) for former in formers for old_id in former.redirected]
        else:
            # The snapshot's number keeps an id from being given twice, with no list of the dead. Document
            # ids stay out, so that a corpus gets the same ids in whatever folder it lies.
            origin = entity.first_member[:2]
            seen[origin] += 1
            entity_id = "e" + digest(json.dumps([snapshot, name, *origin, seen[origin]]), 10)
        ids[entity.key] = entity_id
    return ids, redirects


def _strongest_first(inheritance: Inheritance) -> tuple[int, bool, str]:
    return -inheritance.documents, not inheritance.same_name, inheritance.former.entity_id


def _sole_matches(
    entities: Sequence[NewEntity],
    orphans: Sequence[OldEntity],
    trait: Callable[[NewEntity | OldEntity], Hashable],
) -> dict[str, OldEntity]:
    new = Counter(map(trait, entities))
    old = Counter(map(trait, orphans))
    sole = {trait(orphan): orphan for orphan in orphans if old[trait(orphan)] == new[trait(orphan)] == 1}
    return {entity.key: sole[trait(entity)] for entity in entities if trait(entity) in sole}
