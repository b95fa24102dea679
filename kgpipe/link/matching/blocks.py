"""Step 2: senses with different names meet in blocks, and the likeliest pairs become edges.

A sense *bears* its own name and *offers* itself under each shorter one. Only bearers look for a match, so
Serena and Venus Williams are never compared, and a bare "Williams" takes one of them at most.
"""

import heapq
import marshal
from collections.abc import Iterable, Iterator
from itertools import islice
from math import exp

from kgpipe.link.entities import Tally
from kgpipe.link.matching.candidates import Sense
from kgpipe.link.matching.index import Crowd
from kgpipe.link.matching.scorer import Verdict, explain
from kgpipe.link.matching.setup import Setup
from kgpipe.link.messages import Message
from kgpipe.link.names.variants import names_clash, sound_of, spelling_match, variants

BLOCK_SIZE = 5000  # the largest bearers, and as many offers, that a block keeps
_MAX_NAMES = 4
_MAX_ALIASES = 8
_ALIAS_SHARE = 0.1  # a rarer alias is more often a mistake of coreference
_BEARER, _NAME, _SOUND, _ENTRY = "", "=", "~", "@"
_SHAPES_BY_DOUBT = ("description", "acronym", "word", "bare", "term", "words", "full", "place")


def same_name_match(a: Sense, b: Sense) -> str:
    return "same_" + (a.shape if a.shape == b.shape else min(a.shape, b.shape, key=_SHAPES_BY_DOUBT.index))


def block_messages(sense: Sense, packed: bytes, tally: Tally) -> Iterator[Message]:
    borne, attested = _by_key(tally.names)[:_MAX_NAMES], dict(_by_key(tally.forms)[:_MAX_ALIASES])
    offers = {key: "alias" for key, count in attested.items() if count >= _ALIAS_SHARE * sense.size}
    blocks = [_ENTRY + iri for iri in sorted(sense.iris)]
    for key, _ in borne:
        blocks.append(_NAME + key)
        if sense.shape not in ("description", "place"):
            offers |= variants(key, sense.kind)
        if sense.shape != "description" and len(key) > 3:
            blocks.append(_SOUND + sound_of(key))
    bearer = marshal.dumps((sense.id, _BEARER, 0, packed))
    for block in dict.fromkeys(blocks):
        yield "blocks", block, bearer
    for key, match in offers.items():
        if _NAME + key not in blocks:
            yield "blocks", _NAME + key, marshal.dumps((sense.id, match, attested.get(key, 0), packed))


def _by_key(counts: dict[tuple[str, str], int]) -> list[tuple[str, int]]:
    totals: dict[str, int] = {}
    for (_, key), count in counts.items():
        totals[key] = totals.get(key, 0) + count
    return sorted(totals.items(), key=lambda item: (-item[1], item[0]))


def find_edges(block: str, values: Iterable[bytes], setup: Setup) -> Iterator[Message]:
    if len(list(islice(values, 2))) < 2:
        return
    bearers: list[tuple] = []
    offers: list[tuple] = []
    for value in map(marshal.loads, values):
        kept = offers if value[1] else bearers
        (heapq.heappush if len(kept) < BLOCK_SIZE else heapq.heappushpop)(kept, value)
    if not bearers:
        return
    offers.sort(reverse=True)
    offered = Crowd(Sense.unpack(offer[-1]) for offer in offers)
    larger = Crowd()
    for *_, packed in sorted(bearers, reverse=True):
        sense = Sense.unpack(packed)
        peers = [larger.senses[i] for i in larger.candidates(sense)]
        yield from _best_edge(sense, [(peer, _peer_match(block, sense, peer), 0) for peer in peers], 0, setup)
        larger.senses.append(sense)
        longer = [(offered.senses[i], *offers[i][1:3]) for i in offered.candidates(sense)]
        yield from _best_edge(sense, longer, len(offers) - len(longer), setup)


def _peer_match(block: str, a: Sense, b: Sense) -> str | None:
    if block.startswith(_SOUND):
        return None if a.key == b.key else spelling_match(a.key, b.key)
    return "catalogue" if block.startswith(_ENTRY) else same_name_match(a, b)


def _best_edge(sense: Sense, candidates: list[tuple], unseen: int, setup: Setup) -> Iterator[Message]:
    """The best candidate's odds are set against those of its rivals, and of none being right."""
    scored: list[tuple[Verdict, Sense]] = [
        (setup.scorer.compare(match, sense, other, attested), other)
        for other, match, attested in candidates
        if match and _may_match(match, sense, other)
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
    allowance = verdict.logit - setup.scorer.objection(sense, best) - setup.least_logit
    edge = (round(odds / (1 + odds), 3), sense.id, best.id, allowance, explain(verdict, sense, best))
    yield "spread", sense.id, marshal.dumps((best.id, edge))
    yield "spread", best.id, marshal.dumps((sense.id, None))


def _may_match(match: str, short: Sense, long: Sense) -> bool:
    if short.is_barred_from(long):
        return False
    if match == "catalogue" or match.startswith("same_"):
        return True
    if match == "acronym" and short.shape != "acronym" and len(short.key) < 4:
        return False
    kinds = {short.kind, long.kind}
    return kinds != {"person", "place"} and not names_clash(short.key, long.key, kinds == {"person"})


def _are_rivals(a: Sense, b: Sense, setup: Setup) -> bool:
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
