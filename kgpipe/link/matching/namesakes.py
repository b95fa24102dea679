"""Step 1: the profiles that share a name are divided into candidate entities, one for each namesake.

The most informative profiles are the seeds, and form the candidates. The rest only choose among those, so a
name in a million documents takes bounded memory and linear time, and their order cannot matter.
"""

import heapq
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from math import inf, log
from operator import attrgetter
from zlib import crc32

from kgpipe.link.matching.blocks import block_entries, same_name_match
from kgpipe.link.matching.candidates import Candidate, CandidateIndex, Member, commonest
from kgpipe.link.matching.description import Votes
from kgpipe.link.matching.features import match_within_document, within_feature
from kgpipe.link.matching.rows import BlockEntry, GroupedProfile, Membership, Summary
from kgpipe.link.matching.scorer import explain, explain_within_document, probability
from kgpipe.link.matching.setup import Setup
from kgpipe.link.profiles.profile import Profile
from kgpipe.link.profiles.traits import ALIAS, APART, FORMER, STATED

SEEDS = 2000
_STATED_VOTES = 3  # "is a company" says more of a kind than the model's type does
_MUST_LINK, _LISTED, _NAMED, _ALONE = "!", "@", "=", "?"


def group_profiles(setup: Setup, segment: int, profiles: Iterable[Profile]) -> Iterator[GroupedProfile]:
    for profile in profiles:
        component, marks = setup.rules.apply(profile)
        entry = setup.catalogue.match(profile)
        if component is not None:
            group = f"{_MUST_LINK}{component}"
        elif entry is not None:
            group = _LISTED + entry
        elif profile.shape == "pronoun":
            group = f"{_ALONE}{profile.cluster} {profile.doc_id}"
        else:
            group = _NAMED + profile.key
        # Corrected profiles must be seeds. The checksum makes seeds a fair sample of the rest.
        information = sum(
            [strength for slot, _, strength in profile.traits if slot not in ("setting", "around", APART)]
        )
        corrected = len(marks) + setup.rules.names_document(profile.doc_id)
        rank = (-corrected, -information, crc32(profile.doc_id.encode()), profile.doc_id, profile.cluster)
        yield GroupedProfile(group, rank, segment, tuple(profile), marks, entry)


class _Growing:
    """A candidate while it takes in members."""

    def __init__(self, candidate: Candidate, profile: Profile, segment: int, setup: Setup) -> None:
        self.candidate, self._setup = candidate, setup
        self.votes = Votes({}, {}, {}, {}, {})
        self.aliases: dict[str, list[tuple[float, Member]]] = {}
        self.segments = {segment: None}
        self.members: list[tuple] = [
            (segment, profile.doc_id, profile.cluster, (), self._other_names(profile))
        ]
        self.count(profile)

    def admit(self, profile: Profile, segment: int, score: float, reason: str) -> None:
        self.segments[segment] = None
        merge = profile.name, *self.candidate.anchor, score, reason
        self.members.append((segment, profile.doc_id, profile.cluster, merge, self._other_names(profile)))

    def _other_names(self, profile: Profile) -> tuple[tuple[str, str, float, str], ...]:
        """Why its cluster holds each further name."""
        found = []
        for key, surface in {key: surface for surface, key in profile.forms[:0:-1]}.items():
            if key != profile.key:
                match = match_within_document(key, profile.key, profile.kind)
                score = round(probability(self._setup.scorer.weights[within_feature(match)]), 3)
                found.append((surface, profile.name, score, explain_within_document(match)))
        return tuple(found)

    def count(self, profile: Profile) -> None:
        names, forms, types, kinds, former = self.votes
        for slot, key, strength in profile.traits:
            if slot == ALIAS:
                self.aliases.setdefault(key, []).append((strength, (*profile[:2], profile.name)))
            elif slot == FORMER:
                former[key] = former.get(key, 0) + 1
        names[profile.forms[0]] = names.get(profile.forms[0], 0) + 1
        for form in profile.forms[1:]:
            forms[form] = forms.get(form, 0) + 1
        types[profile.type] = types.get(profile.type, 0) + 1
        is_stated = ("sort", profile.kind, STATED) in profile.traits
        kinds[profile.kind] = kinds.get(profile.kind, 0) + (_STATED_VOTES if is_stated else 1)
        if kinds[profile.kind] > kinds[self.candidate.kind]:
            self.candidate.kind, self.candidate.shape, self.candidate.type = (
                profile.kind,
                profile.shape,
                profile.type,
            )

    def take_memberships(self) -> list[Membership]:
        """The first call gives it its id, so it takes in no seed afterwards."""
        candidate, members, self.members = self.candidate, self.members, []
        if not candidate.id:
            digest = blake2b(
                f"{candidate.anchor[1]} {candidate.anchor[0]}".encode(), digest_size=10
            ).hexdigest()
            candidate.id = f"{candidate.size:04x}{digest}"
            if len(self.votes.names) > 1:
                candidate.key = commonest(self.votes.names)[1]
        return [Membership(member[0], candidate.id, *member[1:]) for member in members]

    def finish(self, group: str) -> Iterator[Membership | Summary | BlockEntry]:
        yield from self.take_memberships()
        packed = self.candidate.pack()
        yield Summary(self.candidate.id, packed, tuple(self.votes), tuple(self.segments))
        if not group.startswith(_ALONE):
            yield from block_entries(self.candidate, packed, self.votes, self.aliases)


def split_namesakes(
    setup: Setup, group: str, profiles: Iterable[GroupedProfile]
) -> Iterator[Membership | Summary | BlockEntry]:
    seeds = heapq.nsmallest(SEEDS, profiles, key=attrgetter("rank"))
    index = CandidateIndex()
    growing: list[_Growing] = []
    for row in seeds:
        profile = Profile._make(row.profile)
        newcomer = Candidate(profile, row.marks, [row.entry] if row.entry else ())
        if choice := _choose(newcomer, index, group, setup):
            chosen = growing[choice[0]]
            chosen.admit(profile, row.segment, *choice[1:])
            chosen.candidate.absorb(newcomer)
            chosen.count(profile)
        else:
            index.candidates.append(newcomer)
            growing.append(_Growing(newcomer, profile, row.segment, setup))
    if group.startswith(_LISTED):
        _keep_entry_for_one(index.candidates, group.removeprefix(_LISTED), setup)
    if len(seeds) == SEEDS:
        for candidate in growing:
            yield from candidate.take_memberships()
        for row in (row for row in profiles if row.rank > seeds[-1].rank):
            profile = Profile._make(row.profile)
            newcomer = Candidate(profile, row.marks)
            choice = _choose(newcomer, index, group, setup)
            if choice and newcomer.marks <= growing[choice[0]].candidate.marks:
                growing[choice[0]].admit(profile, row.segment, *choice[1:])
                yield from growing[choice[0]].take_memberships()
            else:
                yield from _Growing(newcomer, profile, row.segment, setup).finish(group)
    for candidate in growing:
        yield from candidate.finish(group)


def _choose(
    newcomer: Candidate, index: CandidateIndex, group: str, setup: Setup
) -> tuple[int, float, str] | None:
    """The position of the candidate to join, the score and the reason."""
    if group.startswith(_MUST_LINK):
        allowed = (i for i, other in enumerate(index.candidates) if not _cannot_link(newcomer, other))
        position = next(allowed, None)
        return None if position is None else (position, 1.0, "must-link correction")
    enough = setup.least_logit if len(index.candidates) == 1 else inf
    best, best_rank = None, -inf
    for position in index.likeliest(newcomer):
        other = index.candidates[position]
        if newcomer.marks and newcomer.is_barred_from(other):
            continue
        match = "catalogue" if group.startswith(_LISTED) else same_name_match(newcomer, other)
        verdict = setup.scorer.compare(match, newcomer, other, enough=enough)
        # Where the evidence is even, the namesake that is written about most is the likeliest.
        rank = verdict.logit + log(other.size)
        if verdict.logit >= setup.least_logit and rank > best_rank:
            best, best_rank = (position, verdict), rank
    if best is None:
        return None
    position, verdict = best
    return (
        position,
        round(probability(verdict.logit), 3),
        explain(verdict, newcomer, index.candidates[position]),
    )


def _cannot_link(a: Candidate, b: Candidate) -> bool:
    return any((rule, not side) in b.marks for rule, side in a.marks)


def _keep_entry_for_one(candidates: list[Candidate], entry: str, setup: Setup) -> None:
    """Of several namesakes, the catalogue means the one that its description fits, or else the largest."""
    best = max(candidates, key=lambda candidate: (setup.catalogue.fit(entry, candidate), candidate.size))
    for candidate in candidates:
        if candidate is not best:
            candidate.iris = frozenset()
