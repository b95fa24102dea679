"""Finds claims whose evidence only contains the two names."""

import re
from collections.abc import Sequence

from kgpipe.records import Mention, Span

_REFERS_BACK = re.compile(
    r"\b(?i:he|she|his|hers?|him|they|their|them|my|me|we|our|you|your|both|couple|pair)\b|\bI\b"
    r"|\b[Tt]he (?:[\w.-]+ ){0,3}"
    r"(?:[\w-]{2,}(?:er|or|ist|ian|ent|ant|man|ive|old)|chief|coach|star|C[EFOT]O)\b"
    r"|\A\W*(?:[A-Z][a-z]+ed|Born|An?)\b"  # an opening without a subject, as in a résumé
    r"|\A\s*[•*-] |\A[^:]{1,40}: | \| |\t"  # an item or a row, which belongs to its heading
)


def is_bystander(
    text: str, evidence: Sequence[Span], person: Sequence[Mention], other: Sequence[Mention]
) -> bool:
    """Whether the other end comes only in later sentences, in which nothing can stand for the person."""

    def naming(mentions: Sequence[Mention]) -> list[Span]:
        return [span for span in evidence if any(span.start <= m.start < span.end for m in mentions)]

    own, others = naming(person), naming(other)
    if not own or not others or max(own) >= min(others):
        return False
    return not any(_REFERS_BACK.search(text[start:end]) for start, end in others)
