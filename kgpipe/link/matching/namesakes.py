"""Step 1: the profiles that share a name are divided into candidate entities, one for each namesake.

The most informative profiles are the seeds, and form the candidates. The rest only choose among those, so a
name in a million documents takes bounded memory and linear time, and their order cannot matter.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from math import inf, log
from operator import attrgetter
from zlib import crc32

from kgpipe.link.catalogue.corrections import LinkRules
from kgpipe.link.catalogue.lookup import Filed, id_spellings, keys_to_look_up
from kgpipe.link.catalogue.matching import MATCHED, Listed, Named, is_forbidden, likeliest, match_entries
from kgpipe.link.matching.blocks import blocks_of, same_name_match
from kgpipe.link.matching.candidates import Candidate, CandidateIndex, Member, commonest
from kgpipe.link.matching.description import Votes
from kgpipe.link.matching.features import match_within_document, within_feature
from kgpipe.link.matching.rows import Considered, GroupedProfile, InBlock, Membership, Summary
from kgpipe.link.matching.scorer import explain, explain_within_document, probability
from kgpipe.link.matching.setup import Setup
from kgpipe.link.profiles.marks import are_kept_apart
from kgpipe.link.profiles.profile import Profile
from kgpipe.link.profiles.traits import ALIAS, APART, FORMER, STATED
from kgpipe.text.digests import hash_number

SEEDS = 2000
_STATED_VOTES = 3  # "is a company" says more of a kind than the model's type does
_MUST_LINK, _NAMED, _ALONE = "!", "=", "?"


def group_profiles(setup: Setup, segment: int, profiles: Iterable[Profile]) -> Iterator[GroupedProfile]:
    for profile in profiles:
        component, marks = setup.rules.apply(profile)
        if component is not None:
            group = f"{_MUST_LINK}{component}"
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
        yield GroupedProfile(group, rank, segment, tuple(profile), marks)


def wanted_keys(profiles: Iterable[GroupedProfile]) -> set[tuple[str, str]]:
    """The keys to look for in a catalogue, each with the group that has it."""
    named = ((row.group, Profile._make(row.profile)) for row in profiles if not row.group.startswith(_ALONE))
    return {(key, group) for group, p in named for key in keys_to_look_up(p.key, p.kind, p.forms)}


def pinned_entry(filed: Filed, rules: LinkRules) -> Iterator[Listed]:
    component, marks = rules.of_id(id_spellings(filed.entry.id))
    if component is not None:
        yield Listed(f"{_MUST_LINK}{component}", filed, marks, True)


class _Growing:
    """A candidate while it takes in members."""

    def __init__(self, candidate: Candidate, profile: Profile, segment: int, setup: Setup) -> None:
        self.candidate, self._setup = candidate, setup
        self.votes = Votes({}, {}, {}, {}, {})
        self.aliases: dict[str, list[tuple[float, Member]]] = {}
        self.segments = {segment: None}
        self.entries: list[tuple[str, str, str]] = []
        self.members: list[tuple] = [
            (segment, profile.doc_id, profile.cluster, (), self._other_names(profile))
        ]
        self.count(profile)

    def admit(self, profile: Profile, segment: int, score: float, reason: str) -> None:
        self.segments[segment] = None
        merge = profile.name, *self.candidate.anchor, score, reason
        self.members.append((segment, profile.doc_id, profile.cluster, merge, self._other_names(profile)))

    def _other_names(self, profile: Profile) -> tuple:
        """Why its cluster holds further names, the least certain first."""
        if len(profile.forms) == 1:
            return ()
        found = []
        for key, surface in {key: surface for surface, key in profile.forms[:0:-1]}.items():
            if key != profile.key:
                match = match_within_document(key, profile.key, profile.kind)
                score = round(probability(self._setup.scorer.weights[within_feature(match)]), 3)
                found.append((score, surface, explain_within_document(match)))
        if not found:
            return ()
        (score, surface, reason), *others = sorted(found)
        return surface, profile.name, score, reason + "".join(f"; “{name}”: {why}" for _, name, why in others)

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

    def named(self) -> Named:
        names, forms = sorted(self.votes.names), sorted(self.votes.forms)
        keys = keys_to_look_up(commonest(self.votes.names)[1], self.candidate.kind, [*names, *forms])
        keys |= {key: True for _, key in names}
        return Named(self.candidate, keys, [surface for surface, _ in (*names, *forms)])

    def finish(self, group: str) -> Iterator[Membership | Summary | InBlock]:
        yield from self.take_memberships()
        packed = self.candidate.pack(), self.votes.pack()
        yield Summary(self.candidate.id, *packed, tuple(self.segments), tuple(self.entries))
        if not group.startswith(_ALONE):
            yield from blocks_of(self.candidate, self.votes, self.aliases)


def split_namesakes(
    setup: Setup, group: str, profiles: Iterable[GroupedProfile], entries: Iterable[Listed]
) -> Iterator[Membership | Summary | InBlock | Considered]:
    listed = likeliest(entries)
    seeds = heapq.nsmallest(SEEDS, profiles, key=attrgetter("rank"))
    index = CandidateIndex()
    growing: list[_Growing] = []
    for row in seeds:
        profile = Profile._make(row.profile)
        newcomer = Candidate(profile, row.marks)
        if growing and (choice := _choose(newcomer, index, group, setup, listed)):
            chosen = growing[choice[0]]
            chosen.admit(profile, row.segment, *choice[1:])
            chosen.candidate.absorb(newcomer)
            chosen.count(profile)
        else:
            index.candidates.append(newcomer)
            growing.append(_Growing(newcomer, profile, row.segment, setup))
    if listed:
        yield from _give_entries(growing, listed, setup)
    if len(seeds) == SEEDS:
        for candidate in growing:
            yield from candidate.take_memberships()
        for row in (row for row in profiles if row.rank > seeds[-1].rank):
            profile = Profile._make(row.profile)
            newcomer = Candidate(profile, row.marks)
            choice = _choose(newcomer, index, group, setup, ())
            if choice and newcomer.marks <= growing[choice[0]].candidate.marks:
                growing[choice[0]].admit(profile, row.segment, *choice[1:])
                yield from growing[choice[0]].take_memberships()
            else:
                yield from _Growing(newcomer, profile, row.segment, setup).finish(group)
    for candidate in growing:
        yield from candidate.finish(group)


def _choose(
    newcomer: Candidate, index: CandidateIndex, group: str, setup: Setup, listed: Sequence[Listed]
) -> tuple[int, float, str] | None:
    """The position of the candidate to join, the score and the reason."""
    if group.startswith(_MUST_LINK):
        allowed = (
            i for i, other in enumerate(index.candidates) if not are_kept_apart(newcomer.marks, other.marks)
        )
        position = next(allowed, None)
        return None if position is None else (position, 1.0, "must-link correction")
    enough = setup.least_logit if len(index.candidates) == 1 else inf
    best, best_rank = None, -inf
    for position in index.likeliest(newcomer):
        other = index.candidates[position]
        if newcomer.marks and newcomer.is_barred_from(other):
            continue
        if any(row.marks and is_forbidden(newcomer, row) != is_forbidden(other, row) for row in listed):
            continue
        verdict = setup.scorer.compare(same_name_match(newcomer, other), newcomer, other, enough=enough)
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


def _give_entries(growing: list[_Growing], listed: list[Listed], setup: Setup) -> Iterator[Considered]:
    owners = {each.candidate: each for each in growing}
    for candidate, (status, score, reason, entry) in match_entries([g.named() for g in growing], listed):
        if status == MATCHED:
            owners[candidate].entries.append((entry.id, entry.name, entry.type))
        partition = hash_number(entry.id) % setup.partitions
        yield Considered(partition, entry.id, entry.name, status, score, reason, candidate.anchor[2])
