"""Step 2: candidates with different names meet in blocks, and the likeliest pairs become edges.

A candidate enters the block of its own name, and that of each shorter one. Only those under their own name
look for a match, so Serena and Venus Williams are never compared, and a bare "Williams" takes one at most.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice
from math import exp

from kgpipe.link.matching.candidates import Candidate, CandidateIndex
from kgpipe.link.matching.description import Votes
from kgpipe.link.matching.rows import BlockEntry, Edge, Neighbour
from kgpipe.link.matching.scorer import Verdict, explain
from kgpipe.link.matching.setup import Setup
from kgpipe.link.names.variants import names_clash, sound_of, spelling_match, variants

BLOCK_SIZE = 5000  # a block keeps so many of the largest under their own name, and as many others
_MAX_NAMES = 4
_MAX_ALIASES = 8
_ALIAS_SHARE = 0.1  # a rarer alias is more often a mistake of coreference
_NAME, _SOUND, _ENTRY = "=", "~", "@"
_SHAPES_BY_DOUBT = ("description", "acronym", "word", "bare", "term", "words", "full", "place")


def same_name_match(a: Candidate, b: Candidate) -> str:
    return "same_" + (a.shape if a.shape == b.shape else min(a.shape, b.shape, key=_SHAPES_BY_DOUBT.index))


def block_entries(candidate: Candidate, packed: bytes, votes: Votes) -> Iterator[BlockEntry]:
    own_names, attested = _by_key(votes.names)[:_MAX_NAMES], dict(_by_key(votes.forms)[:_MAX_ALIASES])
    short_names = {key: "alias" for key, count in attested.items() if count >= _ALIAS_SHARE * candidate.size}
    blocks = [_ENTRY + iri for iri in sorted(candidate.iris)]
    for key, _ in own_names:
        blocks.append(_NAME + key)
        if candidate.shape not in ("description", "place"):
            short_names |= variants(key, candidate.kind)
        if candidate.shape != "description" and len(key) > 3:
            blocks.append(_SOUND + sound_of(key))
    for block in dict.fromkeys(blocks):
        yield BlockEntry(block, candidate.id, "", 0, packed)
    for key, match in short_names.items():
        if _NAME + key not in blocks:
            yield BlockEntry(_NAME + key, candidate.id, match, attested.get(key, 0), packed)


def _by_key(counts: dict[tuple[str, str], int]) -> list[tuple[str, int]]:
    totals: dict[str, int] = {}
    for (_, key), count in counts.items():
        totals[key] = totals.get(key, 0) + count
    return sorted(totals.items(), key=lambda item: (-item[1], item[0]))


def find_edges(setup: Setup, block: str, entries: Iterable[BlockEntry]) -> Iterator[Edge | Neighbour]:
    if len(list(islice(entries, 2))) < 2:
        return
    if not (own := heapq.nlargest(BLOCK_SIZE, (entry for entry in entries if not entry.match))):
        return
    shortened = heapq.nlargest(BLOCK_SIZE, (entry for entry in entries if entry.match))
    longer, larger = CandidateIndex(Candidate.unpack(entry.packed) for entry in shortened), CandidateIndex()
    for entry in own:
        candidate = Candidate.unpack(entry.packed)
        peers = [larger.candidates[i] for i in larger.likeliest(candidate)]
        matches = [(peer, _peer_match(block, candidate, peer), 0) for peer in peers]
        yield from _best_edge(candidate, matches, 0, setup)
        larger.candidates.append(candidate)
        matches = [
            (longer.candidates[i], shortened[i].match, shortened[i].attested)
            for i in longer.likeliest(candidate)
        ]
        yield from _best_edge(candidate, matches, len(shortened) - len(matches), setup)


def _peer_match(block: str, a: Candidate, b: Candidate) -> str | None:
    if block.startswith(_SOUND):
        return None if a.key == b.key else spelling_match(a.key, b.key)
    return "catalogue" if block.startswith(_ENTRY) else same_name_match(a, b)


def _best_edge(
    candidate: Candidate, matches: list[tuple], unseen: int, setup: Setup
) -> Iterator[Edge | Neighbour]:
    """The best candidate's odds are set against those of its rivals, and of none being right."""
    scored: list[tuple[Verdict, Candidate]] = [
        (setup.scorer.compare(match, candidate, other, attested), other)
        for other, match, attested in matches
        if match and _may_match(match, candidate, other)
    ]
    if not scored:
        return
    verdict, best = max(scored, key=lambda pair: pair[0].logit)
    if verdict.logit < setup.least_logit:
        return
    rivals = [exp(v.logit) for v, other in scored if other is not best and _are_rivals(best, other, setup)]
    odds = exp(verdict.logit) / (1 + sum(rivals) + unseen * min(rivals, default=0.0))
    if odds < exp(setup.least_logit):
        return
    allowance = verdict.logit - setup.scorer.objection(candidate, best) - setup.least_logit
    yield Edge(
        candidate.id, best.id, round(odds / (1 + odds), 3), allowance, explain(verdict, candidate, best)
    )
    yield Neighbour(candidate.id, best.id)
    yield Neighbour(best.id, candidate.id)


def _may_match(match: str, short: Candidate, long: Candidate) -> bool:
    if short.is_barred_from(long):
        return False
    if match == "catalogue" or match.startswith("same_"):
        return True
    if match == "acronym" and short.shape != "acronym" and len(short.key) < 4:
        return False
    kinds = {short.kind, long.kind}
    return kinds != {"person", "place"} and not names_clash(short.key, long.key, kinds == {"person"})


def _are_rivals(a: Candidate, b: Candidate, setup: Setup) -> bool:
    """Two candidates that may well be one entity themselves do not make a name ambiguous."""
    if a.is_barred_from(b):
        return True
    if a.key == b.key:
        return setup.scorer.compare(same_name_match(a, b), a, b).logit < setup.least_logit
    if a.kind == b.kind == "person":
        return names_clash(a.key, b.key, people=True)
    return not (
        a.key in variants(b.key, b.kind) or b.key in variants(a.key, a.kind) or spelling_match(a.key, b.key)
    )
