"""Step 1: the profiles that share a name are divided into senses, one for each namesake.

The most informative profiles found the senses. The rest only choose among them, as they stream by, so a
name in a million documents takes bounded memory and linear time, and their order cannot matter.
"""

import heapq
import marshal
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from math import inf, log
from zlib import crc32

from kgpipe.link.entities import Tally
from kgpipe.link.matching.blocks import block_messages, same_name_match
from kgpipe.link.matching.candidates import Sense, commonest
from kgpipe.link.matching.index import Crowd
from kgpipe.link.matching.scorer import explain, probability
from kgpipe.link.matching.setup import Setup
from kgpipe.link.messages import ROWS, SENSE, Message, tagged
from kgpipe.link.profiles.profile import Profile
from kgpipe.link.profiles.traits import APART, STATED

FOUNDERS = 2000
_STATED_VOTES = 3  # "is a company" says more of a kind than the model's type does
_CHUNK = 1000
_HELD_ROWS = 20_000
_MUST_LINK, _LISTED, _NAMED, _ALONE = "!", "@", "=", "?"

Row = tuple[str, int, str, float, str]  # a member, with the score and the reason of its joining


def route(profiles: Iterable[Profile], setup: Setup) -> Iterator[Message]:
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
        # Corrected profiles must be founders. The checksum makes founders a fair sample of the rest.
        information = sum(
            [strength for slot, _, strength in profile.traits if slot not in ("setting", APART)]
        )
        corrected = len(marks) + setup.rules.names_document(profile.doc_id)
        rank = (-corrected, -information, crc32(profile.doc_id.encode()), profile.doc_id, profile.cluster)
        yield "namesakes", group, marshal.dumps((rank, tuple(profile), marks, entry))


class _Growing:
    """A sense while it takes in members."""

    def __init__(self, sense: Sense, profile: Profile) -> None:
        self.sense = sense
        self.tally = Tally({}, {}, {}, {})
        self.rows: list[Row] = []
        self.count(profile)

    def count(self, profile: Profile) -> None:
        names, forms, types, kinds = self.tally
        names[profile.forms[0]] = names.get(profile.forms[0], 0) + 1
        for form in profile.forms[1:]:
            forms[form] = forms.get(form, 0) + 1
        types[profile.type] = types.get(profile.type, 0) + 1
        is_stated = ("sort", profile.kind, STATED) in profile.traits
        kinds[profile.kind] = kinds.get(profile.kind, 0) + (_STATED_VOTES if is_stated else 1)
        if kinds[profile.kind] > kinds[self.sense.kind]:
            self.sense.kind, self.sense.shape, self.sense.type = profile.kind, profile.shape, profile.type

    def announce(self, group: str) -> Iterator[Message]:
        sense = self.sense
        digest = blake2b(f"{sense.anchor[1]} {sense.anchor[0]}".encode(), digest_size=10).hexdigest()
        sense.id = f"{sense.size:04x}{digest}"
        if len(self.tally.names) > 1:
            sense.key = commonest(self.tally.names)[1]
        packed = sense.pack()
        yield "settle", sense.id, tagged(SENSE, (packed, tuple(self.tally)))
        yield from self.release()
        if not group.startswith(_ALONE):
            yield from block_messages(sense, packed, self.tally)

    def release(self) -> Iterator[Message]:
        if self.rows:
            yield "settle", self.sense.id, tagged(ROWS, (self.sense.id, self.rows))
            self.rows = []


def split_namesakes(group: str, values: Iterable[bytes], setup: Setup) -> Iterator[Message]:
    """`values` is read twice."""
    founders = heapq.nsmallest(FOUNDERS, map(marshal.loads, values))
    crowd = Crowd()
    growing: list[_Growing] = []
    for _, fields, marks, entry in founders:
        profile = Profile._make(fields)
        newcomer = Sense(profile, marks, [entry] if entry else ())
        if choice := _choose(newcomer, crowd, group, setup):
            chosen = growing[choice[0]]
            chosen.rows.append((*newcomer.anchor, *choice[1:]))
            chosen.sense.absorb(newcomer)
            chosen.count(profile)
        else:
            crowd.senses.append(newcomer)
            growing.append(_Growing(newcomer, profile))
    if group.startswith(_LISTED):
        _keep_entry_for_one(crowd.senses, group.removeprefix(_LISTED), setup)
    for sense in growing:
        yield from sense.announce(group)
    if len(founders) == FOUNDERS:
        rest = (value for value in map(marshal.loads, values) if value[0] > founders[-1][0])
        yield from _assign_rest(rest, crowd, growing, group, setup)


def _assign_rest(
    rest: Iterable[tuple], crowd: Crowd, growing: list[_Growing], group: str, setup: Setup
) -> Iterator[Message]:
    held = 0
    for _, fields, marks, _ in rest:
        profile = Profile._make(fields)
        newcomer = Sense(profile, marks)
        choice = _choose(newcomer, crowd, group, setup)
        if choice is None or not newcomer.marks <= growing[choice[0]].sense.marks:
            yield from _Growing(newcomer, profile).announce(group)
            continue
        chosen = growing[choice[0]]
        chosen.rows.append((*newcomer.anchor, *choice[1:]))
        held += 1
        for full in growing if held % _HELD_ROWS == 0 else [chosen] if len(chosen.rows) >= _CHUNK else []:
            yield from full.release()
    for sense in growing:
        yield from sense.release()


def _choose(newcomer: Sense, crowd: Crowd, group: str, setup: Setup) -> tuple[int, float, str] | None:
    """The position of the sense to join, the score and the reason."""
    if group.startswith(_MUST_LINK):
        allowed = (i for i, sense in enumerate(crowd.senses) if not _cannot_link(newcomer, sense))
        position = next(allowed, None)
        return None if position is None else (position, 1.0, "must-link correction")
    enough = setup.least_logit if len(crowd.senses) == 1 else inf
    best, best_rank = None, -inf
    for position in crowd.candidates(newcomer):
        sense = crowd.senses[position]
        if newcomer.marks and newcomer.is_barred_from(sense):
            continue
        match = "catalogue" if group.startswith(_LISTED) else same_name_match(newcomer, sense)
        verdict = setup.scorer.compare(match, newcomer, sense, enough=enough)
        # Where the evidence is even, the namesake that is written about most is the likeliest.
        rank = verdict.logit + log(sense.size)
        if verdict.logit >= setup.least_logit and rank > best_rank:
            best, best_rank = (position, verdict), rank
    if best is None:
        return None
    position, verdict = best
    return position, round(probability(verdict.logit), 3), explain(verdict, newcomer, crowd.senses[position])


def _cannot_link(a: Sense, b: Sense) -> bool:
    return any((rule, not side) in b.marks for rule, side in a.marks)


def _keep_entry_for_one(senses: list[Sense], entry: str, setup: Setup) -> None:
    """Of several namesakes, the catalogue means the one that its description fits, or else the largest."""
    best = max(senses, key=lambda sense: (setup.catalogue.fit(entry, sense), sense.size))
    for sense in senses:
        if sense is not best:
            sense.iris = frozenset()
