"""Selects the paragraphs of long, unlabelled texts that a teacher model should label."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from kgpipe.labelled.document import LabelledDocument

_MIN_WORDS, _MAX_WORDS = 60, 300
_LOWER_CASE_SHARE = 0.6  # lists, tables and references fall short of it
_EVEN_SHARES = 3  # times an even share that one text may supply, so that no few subjects dominate


def choose_passages(documents: Sequence[LabelledDocument], count: int) -> list[LabelledDocument]:
    """The paragraphs of prose that are densest in names, the densest first."""
    most = math.ceil(_EVEN_SHARES * count / max(1, len(documents)))
    scored = []
    for document in documents:
        paragraphs = dict.fromkeys(part.strip() for part in re.split(r"\n\s*\n", document.text))
        prose = [(_name_density(text), text, document.doc_id) for text in paragraphs if _is_prose(text)]
        scored.extend(sorted(prose, reverse=True)[:most])
    return [
        LabelledDocument(doc_id, text, (), None) for _, text, doc_id in sorted(scored, reverse=True)[:count]
    ]


def _is_prose(text: str) -> bool:
    words = text.split()
    return (
        _MIN_WORDS <= len(words) <= _MAX_WORDS
        and text.endswith(".")
        and sum(map(str.islower, words)) > _LOWER_CASE_SHARE * len(words)
    )


def _name_density(text: str) -> float:
    """Different capitalised words that follow a lower-case one within a sentence, for each word."""
    words = text.split()
    names = {
        word for last, word in pairwise(words) if word[0].isupper() and last.islower() and last[-1] != "."
    }
    return len(names) / len(words)
