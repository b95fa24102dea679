"""Stable ids. Entities are linked afresh in every snapshot, and then take the ids of those they continue.

1. Within a document, each cluster of the last snapshot finds its successor (`successors`).
2. Each old entity goes to the new one with most of its documents (`heir_of`): in a split, the larger part.
3. A new entity keeps the id of its largest claim, and the others are redirected to it (`assign_ids`).

Each step needs only one document, one old entity or one name at a time, so each can be partitioned.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kgpipe.store.extractions import digest

Names = tuple[str, ...]  # a cluster's distinct mention texts, longest first


class Linked(NamedTuple):
    """A new entity, before it has an id."""

    name: str
    key: str  # the linker's, which means nothing in another run


class Candidate(NamedTuple):
    key: str
    type: str
    aliases: tuple[str, ...]
    first_member: tuple[str, int, str]  # the least (text hash, cluster, document id)


class Former(NamedTuple):
    """An entity of the last snapshot."""

    entity_id: str
    type: str
    aliases: tuple[str, ...]
    redirected: tuple[str, ...]  # ids that were merged into it earlier


class Claim(NamedTuple):
    documents: int
    same_name: bool
    former: Former


def names_of(texts: Sequence[str]) -> Names:
    return tuple(sorted(set(texts), key=lambda text: (-len(text), text)))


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


def heir_of(name: str, votes: Mapping[Linked, int]) -> Linked:
    return min(votes, key=lambda linked: (-votes[linked], linked.name != name, linked))


def assign_ids(
    name: str,
    candidates: Sequence[Candidate],
    claims: Mapping[str, Sequence[Claim]],
    orphans: Sequence[Former],
    snapshot: int,
) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The id for each key among the new entities of one name, and the redirects (old, new) that lead to them.

    `orphans` are the old entities of this name that lost all their documents. One that comes back in the same
    run, as when a file is renamed, keeps its id.
    """
    inherited = {
        key: [claim.former for claim in sorted(found, key=_strongest_first)] for key, found in claims.items()
    }
    traits: list[Callable[[Candidate | Former], Hashable]] = [
        lambda entity: (entity.type, entity.aliases),
        lambda entity: entity.type,
    ]
    for trait in traits if orphans else ():
        pairs = _sole_matches([c for c in candidates if c.key not in inherited], orphans, trait)
        inherited |= {key: [former] for key, former in pairs.items()}
        taken = set(pairs.values())
        orphans = [orphan for orphan in orphans if orphan not in taken]

    ids, redirects = {}, []
    seen: Counter[tuple[str, int]] = Counter()
    for candidate in sorted(candidates, key=lambda candidate: candidate.first_member):
        if formers := inherited.get(candidate.key):
            entity_id = formers[0].entity_id
            redirects += [(former.entity_id, entity_id) for former in formers[1:]]
            redirects += [(old_id, entity_id) for former in formers for old_id in former.redirected]
        else:
            # The snapshot's number keeps an id from being given twice, with no list of the dead. Document
            # ids stay out, so that a corpus gets the same ids in whatever folder it lies.
            origin = candidate.first_member[:2]
            seen[origin] += 1
            entity_id = "e" + digest(json.dumps([snapshot, name, *origin, seen[origin]]), 10)
        ids[candidate.key] = entity_id
    return ids, redirects


def fact_id(triple: Sequence[str | None]) -> str:
    """From the subject's id, the predicate, and the object's id, value and datatype."""
    return "f" + digest("\0".join(part or "" for part in triple), 10)


def _strongest_first(claim: Claim) -> tuple[int, bool, str]:
    return -claim.documents, not claim.same_name, claim.former.entity_id


def _sole_matches(
    candidates: Sequence[Candidate],
    orphans: Sequence[Former],
    trait: Callable[[Candidate | Former], Hashable],
) -> dict[str, Former]:
    new = Counter(map(trait, candidates))
    old = Counter(map(trait, orphans))
    sole = {trait(orphan): orphan for orphan in orphans if old[trait(orphan)] == new[trait(orphan)] == 1}
    return {candidate.key: sole[trait(candidate)] for candidate in candidates if trait(candidate) in sole}
