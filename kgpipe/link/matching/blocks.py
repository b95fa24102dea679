"""Step 2: candidates with different names meet in blocks, and the likeliest pairs become edges.

A candidate enters the block of its own name, and that of each shorter one. Only those under their own name
look for a match, so Serena and Venus Williams are never compared, and a bare "Williams" takes one at most.
"""

import heapq
from collections.abc import Iterable, Iterator
from math import exp, inf

from kgpipe.link.matching.candidates import Candidate, CandidateIndex, Member
from kgpipe.link.matching.description import Votes
from kgpipe.link.matching.rows import (
    ONE_READING,
    STATEMENT,
    BlockEntry,
    Edge,
    InBlock,
    Neighbour,
    Summary,
    ToScore,
)
from kgpipe.link.matching.scorer import Verdict, explain, probability
from kgpipe.link.matching.setup import Setup
from kgpipe.link.names.institutions import split_owner
from kgpipe.link.names.keys import FUNCTION_WORDS, UNNAMED, read_name
from kgpipe.link.names.lexicon import gazetteer
from kgpipe.link.names.variants import names_clash, sound_of, spelling_match, variants
from kgpipe.link.profiles.traits import STATED

BLOCK_SIZE = 5000  # a block keeps so many of the largest under their own name, and as many others
_MAX_NAMES = 4
_MAX_ALIASES = 8
_ALIAS_SHARE = 0.1  # a rarer alias is more often a mistake of coreference
_WITNESSES = 8
_NAME, _SOUND, _ENTRY, _OWNED, _PAIR = "=", "~", "@", "^", "&"
_SHAPES_BY_DOUBT = ("description", "generic", "acronym", "word", "bare", "term", "words", "full", "place")


def same_name_match(a: Candidate, b: Candidate) -> str:
    return "same_" + (a.shape if a.shape == b.shape else min(a.shape, b.shape, key=_SHAPES_BY_DOUBT.index))


def blocks_of(
    candidate: Candidate, votes: Votes, aliases: dict[str, list[tuple[float, Member]]]
) -> Iterator[InBlock]:
    """`aliases` has the members that a document pairs with each unlike name, and how firmly it does."""
    for key, found in aliases.items():
        found = sorted(found, reverse=True)
        match = "stated_alias" if found[0][0] == STATED else "alias"
        block, members = _PAIR + "|".join(sorted((key, candidate.key))), [member for _, member in found]
        yield InBlock(block, candidate.id, match, len(found), tuple(members[:_WITNESSES]))
    attested: dict[str, int] = {}
    short_names: dict[str, str] = {}
    if votes.forms:
        named = {f: n for f, n in votes.forms.items() if read_name(f[0], candidate.kind).shape not in UNNAMED}
        attested, least = dict(_by_key(named)[:_MAX_ALIASES]), _ALIAS_SHARE * candidate.size
        short_names = {key: "short_form" for key, count in attested.items() if count >= least}
    blocks = [_ENTRY + iri for iri in sorted(candidate.iris)] if candidate.iris else []
    for key, _ in _by_key(votes.names)[:_MAX_NAMES]:
        blocks.append(_NAME + key)
        if candidate.shape not in ("description", "place"):
            short_names |= variants(key, candidate.kind)
        if candidate.shape != "description" and len(key) > 3:
            blocks.append(_SOUND + sound_of(key))
        owned = split_owner(key) if candidate.kind != "person" else None
        # A continent has no government, so its bodies' names are proper: Council of Europe, European Council.
        if owned and gazetteer().places[owned[0]].countries:
            blocks.append(f"{_OWNED}{owned[0]}|{sorted(set(owned[1].split()) - FUNCTION_WORDS)}")
    for block in dict.fromkeys(blocks):
        yield InBlock(block, candidate.id)
    for key, match in short_names.items():
        if _NAME + key not in blocks:
            yield InBlock(_NAME + key, candidate.id, match, attested.get(key, 0))


def _by_key(counts: dict[tuple[str, str], int]) -> list[tuple[str, int]]:
    totals: dict[str, int] = {}
    for (_, key), count in counts.items():
        totals[key] = totals.get(key, 0) + count
    return (
        sorted(totals.items(), key=lambda item: (-item[1], item[0])) if len(totals) > 1 else [*totals.items()]
    )


def select_blocks(_: Setup, block: str, rows: Iterable[InBlock]) -> Iterator[ToScore]:
    """Most blocks have no pair to score, so candidates, which are large, are sent only to those that do."""
    has_own = block[0] == _PAIR
    for count, row in enumerate(rows, 1):
        if (has_own := has_own or not row.match) and count > 1:
            yield from (ToScore(each.candidate_id, each[:]) for each in rows)
            return


def enter_blocks(
    _: Setup, candidate_id: str, summaries: Iterable[Summary], wanted: Iterable[ToScore]
) -> Iterator[BlockEntry]:
    (summary,) = summaries
    for row in wanted:
        yield BlockEntry._make((*row.in_block, summary.packed))


def find_edges(setup: Setup, block: str, entries: Iterable[BlockEntry]) -> Iterator[Edge | Neighbour]:
    if block.startswith(_PAIR):
        yield from _alias_edges(heapq.nlargest(BLOCK_SIZE, entries), setup)
        return
    if block.startswith(_ENTRY):  # those that match one entry are one thing
        largest, *others = (entry.candidate_id for entry in heapq.nlargest(BLOCK_SIZE, entries))
        for other in others:
            yield from with_neighbours(Edge(other, largest, 1.0, inf, "same catalogue entry"))
        return
    own = heapq.nlargest(BLOCK_SIZE, (entry for entry in entries if not entry.match))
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


def _alias_edges(entries: list[BlockEntry], setup: Setup) -> Iterator[Edge | Neighbour]:
    """Between candidates of two unlike names, which have a document in common that takes them for one."""
    larger: dict[str, tuple[BlockEntry, Member]] = {}
    for entry in entries:
        rare = Candidate.unpack(entry.packed)
        own = next((member for member in entry.witnesses if member[0] in larger), None)
        other, witness = larger[own[0]] if own else (None, None)
        larger = {member[0]: (entry, member) for member in entry.witnesses} | larger
        if not (own and other and witness) or rare.key == (common := Candidate.unpack(other.packed)).key:
            continue
        attested = min(entry.attested, other.attested)
        verdict = setup.scorer.compare(entry.match, rare, common, attested)
        if verdict.logit >= setup.least_logit and not rare.is_barred_from(common):
            basis = STATEMENT if entry.match == "stated_alias" else ONE_READING if attested == 1 else ""
            edge = _edge(rare, common, verdict, probability(verdict.logit), setup)
            yield from with_neighbours(edge._replace(clusters=(*own, *witness), basis=basis))


def _peer_match(block: str, a: Candidate, b: Candidate) -> str | None:
    if block.startswith(_OWNED):
        return None if a.key == b.key else "same_owner"
    if block.startswith(_SOUND):
        return None if a.key == b.key else spelling_match(a.key, b.key)
    return same_name_match(a, b)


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
    yield from with_neighbours(_edge(candidate, best, verdict, odds / (1 + odds), setup))


def _edge(source: Candidate, target: Candidate, verdict: Verdict, score: float, setup: Setup) -> Edge:
    allowance = verdict.logit - setup.scorer.objection(source, target) - setup.least_logit
    return Edge(source.id, target.id, round(score, 3), allowance, explain(verdict, source, target))


def with_neighbours(edge: Edge) -> tuple[Edge, Neighbour, Neighbour]:
    return edge, Neighbour(edge.source, edge.target), Neighbour(edge.target, edge.source)


def _may_match(match: str, short: Candidate, long: Candidate) -> bool:
    if short.is_barred_from(long):
        return False
    if match.startswith("same_"):
        return True
    if match == "acronym" and short.shape != "acronym" and len(short.key) < 4:
        return False
    owned = split_owner(long.key) if match == "owned" and "owner" not in short.traits else None
    if owned and gazetteer().places[owned[0]].is_region:  # the Iowa Democratic Party is a branch
        return False
    kinds = {short.kind, long.kind}
    return kinds != {"person", "place"} and not names_clash(short.key, long.key, kinds == {"person"})


def _are_rivals(a: Candidate, b: Candidate, setup: Setup) -> bool:
    """Two candidates that may well be one entity themselves do not make a name ambiguous."""
    if a.is_barred_from(b):
        return True
    if a.key == b.key:
        return setup.scorer.compare(same_name_match(a, b), a, b).logit < setup.least_logit
    if (owned := split_owner(a.key)) and (other_owned := split_owner(b.key)):
        return owned[0] != other_owned[0]
    if a.kind == b.kind == "person":
        return names_clash(a.key, b.key, people=True)
    return not (
        a.key in variants(b.key, b.kind) or b.key in variants(a.key, a.kind) or spelling_match(a.key, b.key)
    )
