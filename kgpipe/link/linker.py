"""The steps of linking in their order. A build runs them on Beam, and evaluation in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kgpipe.link.catalogue.entries import CatalogueEntry
from kgpipe.link.catalogue.lookup import file_entry
from kgpipe.link.catalogue.matching import listed_for
from kgpipe.link.matching.blocks import enter_blocks, find_edges, select_blocks
from kgpipe.link.matching.clustering import cluster_component, label_candidate
from kgpipe.link.matching.components import propagate_labels, propose_labels
from kgpipe.link.matching.namesakes import group_profiles, pinned_entry, split_namesakes, wanted_keys
from kgpipe.link.matching.rows import (
    Assignment,
    BlockEntry,
    Considered,
    Edge,
    InBlock,
    InComponent,
    Label,
    LinkedEntity,
    Membership,
    Merge,
    Neighbour,
    ProposedLabel,
    Summary,
    ToScore,
)
from kgpipe.link.matching.scorer import Scorer
from kgpipe.link.matching.setup import Setup
from kgpipe.link.options import LinkingOptions
from kgpipe.link.profiles.profile import Profile
from kgpipe.schema import Schema
from kgpipe.steps import Apply, Rows, in_memory


class Links(NamedTuple):
    entities: Rows
    memberships: Rows
    assignments: Rows
    considered: Rows


class WholeEntity(NamedTuple):
    """A `LinkedEntity` with its members, as (document id, cluster), and its merges."""

    name: str
    key: str
    type: str
    aliases: tuple[str, ...]
    same_as: tuple[str, ...]
    members: tuple[tuple[str, int], ...]
    merges: tuple[Merge, ...]


def link(apply: Apply, profiles: Rows, listed: Rows) -> Links:
    split = apply(split_namesakes, profiles, listed)
    summaries = split[Summary]
    selected = apply(select_blocks, split[InBlock], for_later=summaries)
    entered = apply(enter_blocks, summaries, selected[ToScore], for_later=summaries)
    scored = apply(find_edges, entered[BlockEntry])
    proposed = apply(propose_labels, scored[Neighbour])
    propagated = apply(propagate_labels, proposed[ProposedLabel])
    labelled = apply(label_candidate, summaries, scored[Edge], propagated[Label])
    clustered = apply(cluster_component, labelled[InComponent])
    return Links(
        labelled[LinkedEntity] + clustered[LinkedEntity],
        split[Membership],
        labelled[Assignment] + clustered[Assignment],
        split[Considered],
    )


def resolve_members(
    memberships: Iterable[Membership], assignments: Iterable[Assignment]
) -> Iterator[tuple[Membership, Assignment, tuple[Merge, ...]]]:
    """Each cluster of a segment, with its entity and the merges that it took part in."""
    by_candidate = {assignment.candidate_id: assignment for assignment in assignments}
    for member in memberships:
        assignment = by_candidate[member.candidate_id]
        merges = (
            (Merge(member.doc_id, member.cluster, *member.reason),) if member.reason else assignment.merges
        )
        if member.other_names:
            own, (name, *rest) = (member.doc_id, member.cluster), member.other_names
            merges = (*merges, Merge._make((*own, name, *own, *rest)))
        yield member, assignment, merges


def link_profiles(
    profiles: Iterable[Profile],
    schema: Schema,
    options: LinkingOptions | None = None,
    scorer: Scorer | None = None,
    catalogue: Iterable[CatalogueEntry] = (),
) -> list[WholeEntity]:
    setup = Setup(schema, options or LinkingOptions(), scorer)
    grouped, groups, listed = list(group_profiles(setup, 0, profiles)), defaultdict(list), []
    for key, group in wanted_keys(grouped) if catalogue else ():
        groups[key].append(group)
    for filed in (filed for entry in catalogue for filed in file_entry(entry, schema)):
        listed += [listed_for(group, filed, setup.rules) for group in groups.get(filed.key, ())]
        listed += pinned_entry(filed, setup.rules)
    links = link(in_memory(setup), grouped, listed)
    members, merges = defaultdict(list), defaultdict[str, list[Merge]](list)
    for member, assignment, own_merges in resolve_members(links.memberships, links.assignments):
        members[assignment.key].append((member.doc_id, member.cluster))
        merges[assignment.key] += own_merges
    return [
        WholeEntity._make((*entity, tuple(sorted(members[entity.key])), tuple(sorted(merges[entity.key]))))
        for entity in sorted(links.entities, key=lambda entity: entity.key)
    ]
