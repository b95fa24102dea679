"""Pools all claims about one pair of entities, or about one entity's literals, into facts that agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kgpipe.facts.amounts import stored_datatype
from kgpipe.facts.confidence import Support, after_denial, combined_support
from kgpipe.facts.conflicts import contradict, literal_value
from kgpipe.facts.literals import CALENDAR_TYPES
from kgpipe.facts.periods import pooled_period
from kgpipe.facts.rivals import CLEAR, MOST_RIVALS, outweighs
from kgpipe.facts.rows import End, Fact, LinkedClaim, Policy, Triple, fact_id
from kgpipe.records import ASSERTED
from kgpipe.text.printing import value_in_words

_DETAILS = {
    "denied": "the text denies it",
    "uncertain": "the text only asks, supposes or plans it, or merely names both",
    "other_language": "the document is not in the model's language",
    "wrong_type": "the relation does not hold between things of these types",
    "corrected": "a correction says that it is wrong",
}
_EVEN = 1.1  # the ratio of weights within which nothing tells two facts apart


@dataclass(slots=True)
class Pooled:
    triple: Triple
    object: End | None
    support: Support
    evidence: list[LinkedClaim]  # each turned into this triple
    doc_ids: set[str]  # of its weak claims too
    is_confirmed: bool
    ended: bool
    valid_from: str | None
    valid_to: str | None
    conflict: bool = False

    def fact(self, policy: Policy) -> Fact:
        dates = [claim.date for claim in self.evidence if claim.date]
        datatype, currency = stored_datatype(self.triple[4])
        return Fact(
            fact_id(self.triple),
            *self.triple[:2],
            policy.schema.relations[self.triple[1]].label,
            *self.triple[2:4],
            datatype,
            self.support.confidence,
            len({claim.doc_id for claim in self.evidence}),
            self.conflict,
            min(dates, default=None),
            max(dates, default=None),
            self.ended,
            self.valid_from,
            self.valid_to,
            currency,
        )


class Pool:
    def __init__(self, policy: Policy, claims: Iterable[LinkedClaim]) -> None:
        self._policy, self._relations = policy, policy.schema.relations
        self._claims = list(claims)
        self._causes: dict[Triple, tuple[str, Triple | None]] = {}  # of a triple's defeat, with its rival
        self._reasons: dict[tuple[str, Triple], str] = {}  # by document
        self._joined: dict[Triple, Triple] = {}  # coarse dates, with the finer ones that took them in
        self._doubts: defaultdict[Triple, dict[str, LinkedClaim]] = defaultdict(dict)
        self._thresholds: dict[Triple, float] = {}  # the lowest among the relations that entail it
        stating, confirmed = self._sort_claims()
        found = (self._pool(triple, own, confirmed.get(triple)) for triple, own in stating.items())
        self.facts = list(filter(None, found))
        if len(self.facts) > 1:
            self.facts.sort(
                key=lambda f: (not f.is_confirmed, -f.support.weight, f.triple[1], repr(f.triple))
            )
            self._drop_excluded()
            self._join_dates()

    def withheld(self) -> Iterator[tuple[Any, ...]]:
        """Rows of `withheld`, for the claims over the threshold that are evidence of nothing."""
        used = {
            (c.doc_id, c.subject_cluster, c.object_cluster, f.triple) for f in self.facts for c in f.evidence
        }
        for claim in self._claims:
            if claim.confidence < self._policy.threshold(claim.predicate) or not claim.doc_id:
                continue
            triple = self._joined.get(triple := claim.triple, triple)
            if (claim.doc_id, claim.subject_cluster, claim.object_cluster, triple) in used:
                continue
            reason = self._fault(claim) or self._reasons.get((claim.doc_id, triple), "contradicted")
            cause, rival = self._causes.get(triple, ("its two ends are one entity", None))
            rival = self._joined.get(rival, rival) if rival and reason == "contradicted" else None
            yield withheld_row(
                claim[3:7],
                claim[9:11],
                reason,
                _DETAILS.get(reason, cause),
                (
                    claim.triple[0],
                    claim.triple[2],
                    claim.object_value,
                    stored_datatype(claim.object_datatype)[1],
                ),
                rival and fact_id(rival),
            )

    def _fault(self, claim: LinkedClaim) -> str | None:
        if claim.status not in ASSERTED:
            return claim.status
        return None if self._fits(claim) else "wrong_type"

    def _fits(self, claim: LinkedClaim) -> bool:
        if claim.object:
            return self._policy.schema.allows(claim.subject.type, claim.predicate, claim.object.type)
        domain = self._relations[claim.predicate].domain  # linking cannot have changed a literal's type
        return not domain or claim.subject.type in domain

    def _sort_claims(self) -> tuple[dict[Triple, list[LinkedClaim]], dict[Triple, LinkedClaim]]:
        """For each triple, the claims that entail it; and the triples that the user vouches for."""
        confirmed = {c.triple: c for claim in self._claims if not claim.doc_id for c in self._entailed(claim)}
        stating: dict[Triple, list[LinkedClaim]] = {triple: [] for triple in confirmed}
        for claim in self._claims:
            triple = claim.triple
            if triple[0] == triple[2] or not claim.doc_id or claim.status == "corrected":
                continue
            if triple in confirmed or not self._fault(claim):
                least = self._policy.threshold(claim.predicate)
                for implied in self._entailed(claim):
                    stating.setdefault(entailed := implied.triple, []).append(implied)
                    self._thresholds[entailed] = min(least, self._thresholds.get(entailed, 1))
            elif claim.status in ("denied", "uncertain"):
                doubts = self._doubts[triple]
                doubts[claim.doc_id] = max(claim, doubts.get(claim.doc_id, claim), key=_strength)
        return stating, confirmed

    def _entailed(self, claim: LinkedClaim) -> Iterator[LinkedClaim]:
        yield claim
        for predicate, is_reversed in self._policy.logic.entailed[claim.predicate][1:]:
            implied = claim._replace(predicate=predicate, pair="")  # no pair marks it as implied
            if is_reversed and claim.object:
                implied = implied._replace(
                    subject=claim.object,
                    object=claim.subject,
                    subject_cluster=claim.object_cluster,
                    object_cluster=claim.subject_cluster,
                )
            if (claim.object or not is_reversed) and self._fits(implied):
                yield implied

    def _pool(
        self, triple: Triple, claims: list[LinkedClaim], confirmation: LinkedClaim | None
    ) -> Pooled | None:
        is_confirmed, target = confirmation is not None, (confirmation or claims[0]).object
        least, relation = self._thresholds.get(triple, 0), self._relations[triple[1]]
        doubts = self._doubts_of(claims[0]) if self._doubts and not is_confirmed else {}
        best: dict[str, LinkedClaim] = {}  # a document counts once, however many of its claims entail it
        for claim in claims:
            if (doubt := doubts.get(claim.doc_id)) and doubt.confidence >= claim.confidence:
                self._reasons[claim.doc_id, triple] = doubt.status
            elif claim.doc_id not in best or _strength(claim) > _strength(best[claim.doc_id]):
                best[claim.doc_id] = claim
        if not best and not is_confirmed:
            return None
        support = Support(1.0, len(best) + 1) if is_confirmed else _support(best.values())
        if support.confidence < least:
            return None
        claims = [claim for claim in claims if claim.doc_id in best]
        evidence = [claim for claim in claims if claim.confidence >= least] or claims
        ended, *period = (False, None, None) if relation.is_permanent else pooled_period(evidence)
        if relation.event:  # though a state that implies it may end
            ended, period[1] = False, None
        denials = [d for d in doubts.values() if d.status == "denied" and d.doc_id not in best and not ended]
        if denials and (support := after_denial(support, _support(denials))).confidence < least:
            self._causes[triple] = "another document denies it", None
            return None
        is_denied = any(denial.confidence >= least for denial in denials)
        return Pooled(
            triple,
            target,
            support,
            _distinct(evidence),
            set(best),
            is_confirmed,
            ended,
            period[0],
            period[1],
            is_denied,
        )

    def _doubts_of(self, claim: LinkedClaim) -> dict[str, LinkedClaim]:
        """By document. To deny what a claim implies is to deny the claim."""
        found = (doubt for c in self._entailed(claim) for doubt in self._doubts.get(c.triple, {}).values())
        return {doubt.doc_id: doubt for doubt in sorted(found, key=_strength)}

    def _drop_excluded(self) -> None:
        kept: list[Pooled] = []
        leading: defaultdict[str, list[Pooled]] = defaultdict(list)  # the best few of each relation
        for fact in self.facts:
            rivals = [other for group in leading.values() for other in group if self._are_rivals(other, fact)]
            if winner := next((other for other in rivals if _defeats(other, fact)), None):
                label = self._relations[winner.triple[1]].label
                cause = "another value is" if fact.triple[2] is None else f"it excludes “{label}”, which is"
                self._causes[fact.triple] = f"{cause} better supported", winner.triple
                continue
            for other in rivals:
                other.conflict = fact.conflict = True
            kept.append(fact)
            if len(group := leading[fact.triple[1]]) < MOST_RIVALS:
                group.append(fact)
        self.facts = kept

    def _are_rivals(self, one: Pooled, other: Pooled) -> bool:
        (subject, predicate, target, *value), relation = one.triple, self._relations[one.triple[1]]
        if target is None:
            is_single = predicate == other.triple[1] and relation.single_valued
            return is_single and contradict(literal_value(*value), literal_value(*other.triple[3:]))
        if not self._policy.logic.excludes(predicate, other.triple[1], subject != other.triple[0]):
            return False
        is_timeless = relation.is_permanent or self._relations[other.triple[1]].is_permanent
        return is_timeless or not (one.ended or other.ended)

    def _join_dates(self) -> None:
        """A coarse date becomes evidence of the best supported finer one, whose confidence stays its own."""
        finer: dict[tuple[str, str], Pooled] = {}
        dates = [fact for fact in self.facts if fact.triple[4] in CALENDAR_TYPES]
        for fact in sorted(dates, key=lambda fact: -len(fact.triple[3] or "")):
            predicate, value = fact.triple[1], fact.triple[3] or ""
            if heir := finer.get((predicate, value)):
                heir.evidence = _distinct(heir.evidence + fact.evidence)
                self._joined[fact.triple] = heir.triple
            else:
                for length in (4, 7):
                    finer.setdefault((predicate, value[:length]), fact)
        self.facts = [fact for fact in self.facts if fact.triple not in self._joined]


def withheld_row(
    where: Sequence[Any],
    found: Sequence[Any],
    reason: str,
    detail: str,
    ends: Sequence[Any],
    rival_id: str | None,
) -> tuple[Any, ...]:
    """`where` is a document, a cluster, a predicate and a cluster; `found` a confidence and spans; `ends` the
    subject's id, and the object's id, value and currency.
    """
    return *where, *found, reason, detail, *ends[:2], ends[2] and value_in_words(*ends[2:]), rival_id


def _defeats(one: Pooled, other: Pooled) -> bool:
    """`one` is the better supported."""
    if one.is_confirmed or other.is_confirmed:
        return not other.is_confirmed
    if one.triple[2] is None:
        return outweighs(one.support.weight, other.support)
    # A model that hesitates between two relations in one document is commoner than sources that disagree.
    is_even = other.support.confidence >= CLEAR or one.support.weight < _EVEN * other.support.weight
    return other.doc_ids <= one.doc_ids or not is_even or one.support.weight >= 2 * other.support.weight


def _support(claims: Iterable[LinkedClaim]) -> Support:
    return combined_support([(claim.confidence, claim.signature) for claim in claims])


def _strength(claim: LinkedClaim) -> tuple[Any, ...]:
    return claim.confidence, claim.pair, claim.signature, claim.status, repr(claim[10:])


def _distinct(claims: list[LinkedClaim]) -> list[LinkedClaim]:
    """One for each pair of a document's clusters. What the model found goes before what it implies."""
    if len(claims) < 2:
        return claims
    ordered = sorted(claims, key=lambda claim: (bool(claim.pair), _strength(claim)))
    return list({(c.doc_id, c.subject_cluster, c.object_cluster): c for c in ordered}.values())
