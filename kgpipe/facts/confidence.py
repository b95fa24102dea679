"""A fact's confidence and weight, from the confidence of each document that states it.

Documents are not independent trials: one model reads them all, and misreads like wording alike. So the best
document sets the confidence, and all the others together can raise its odds only as far as the best of them.
"""

from collections.abc import Iterable
from typing import NamedTuple

from kgpipe.facts.signatures import independence

DECIMALS = 6

_MOST_GAIN_IN_ODDS = 1.5
_WEIGHT_OF_A_FURTHER_DOCUMENT = 0.5
# Later ones would change next to nothing, and the bound keeps the work linear.
_MOST_WITNESSES = 16


class Support(NamedTuple):
    confidence: float
    weight: float  # about how many independent documents state it clearly


def combined_support(documents: Iterable[tuple[float, bytes]]) -> Support:
    """Takes each document's confidence and signature, in any order."""
    (best, first_signature), *others = sorted(documents, reverse=True)
    witnesses, weight, second, doubt_kept = [first_signature], best**2, 0.0, 1.0
    for confidence, signature in others:
        if len(witnesses) == _MOST_WITNESSES:
            weight += confidence**2
        elif share := independence(signature, witnesses):
            weight += share * confidence**2
            second = max(second, share * confidence)
            doubt_kept *= 1 - _WEIGHT_OF_A_FURTHER_DOCUMENT * share * confidence
            witnesses.append(signature)
    raised = best * (1 + _MOST_GAIN_IN_ODDS * second * (1 - doubt_kept))
    return Support(max(best, round(raised / (raised + 1 - best), DECIMALS)), weight)


def after_denial(support: Support, denial: Support) -> Support:
    share = denial.weight / (denial.weight + support.weight)
    return Support(round(support.confidence * (1 - share * denial.confidence), DECIMALS), support.weight)
