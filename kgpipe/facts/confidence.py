"""A fact's confidence, from the confidence of each document that states it.

Documents are not independent trials: one model reads them all, and misreads like wording alike. So
the best document sets the confidence, and the others can remove only part of the doubt that it leaves.
"""

from collections.abc import Iterable

from kgpipe.facts.signatures import independence

DECIMALS = 6

_REMOVABLE_DOUBT = 0.5
_WEIGHT_OF_A_FURTHER_DOCUMENT = 0.5
# Later ones would change next to nothing, and the bound keeps the work linear.
_MOST_WITNESSES = 16


def combined_confidence(documents: Iterable[tuple[float, bytes]]) -> float:
    """Takes each document's confidence and signature, in any order."""
    (best, first_signature), *others = sorted(documents, reverse=True)
    witnesses = [first_signature]
    doubt_kept = 1.0
    for confidence, signature in others:
        if weight := independence(signature, witnesses):
            doubt_kept *= 1 - _WEIGHT_OF_A_FURTHER_DOCUMENT * weight * confidence
            witnesses.append(signature)
            if len(witnesses) == _MOST_WITNESSES:
                break
    return max(best, round(best + (1 - best) * _REMOVABLE_DOUBT * (1 - doubt_kept), DECIMALS))
