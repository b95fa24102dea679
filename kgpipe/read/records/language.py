"""Whether a text is mostly in another language than the model's.

Such a text gives no facts, so it takes running prose to say so: names, lists and tables are in no language.
"""

import re
from functools import cache
from math import ceil
from typing import Any

import regex

_SAMPLES = 7
_SAMPLE_CHARACTERS = 400
_LEAST_LETTERS = 16
# Words of a clause, and telling words of a sample. Without capitals, some of them are names.
_LEAST_WORDS, _LEAST_WORDS_WITHOUT_CAPITALS = (4, 6), (6, 12)
_LEAST_SHARE = 0.3  # of a sample's words; German capitalises its nouns
# Common in English and rare elsewhere, so most English text never loads the classifier and its 100 MB.
_ENGLISH = re.compile(
    r"the|of|and|with|that|from|which|were|his|she|they|this|it|born|has|have|been|who|their|would|you|its"
    r"|said|says|wrote|won|became|works|lives|died|[a-z]{4,}ed"
)
_ASIDE = re.compile(r"\([^()]*\)|\S*(?:://|@|www\.)\S*")  # a name in its own script; an address
_BREAK = re.compile(r"[,;:|\t\n，、]|[.!?]\s")
_UNSPACED = regex.compile(r"\p{Lo}{6}")  # a clause, in a script that has no spaces
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’-]*")
_LATIN = regex.compile(r"\p{Latin}")
_NAME_PARTICLES = frozenset(
    ("al", "bin", "da", "de", "del", "den", "der", "di", "dos", "du", "el", "ibn", "la", "le", "van", "von")
)


def is_other_language(text: str, language: str) -> bool:
    """True if most samples, taken from all over the text, are prose in another language."""
    language = language.lower().replace("_", "-").partition("-")[0]
    count = min(_SAMPLES, ceil(len(text) / _SAMPLE_CHARACTERS))
    length = min(_SAMPLE_CHARACTERS, len(text) // max(count, 1))
    starts = (index * len(text) // count for index in range(count))
    samples = [text[start : start + length] for start in starts]
    doubtful = [sample for sample in samples if language != "en" or not _is_plainly_english(sample)]
    return 2 * len(doubtful) > count and 2 * sum(_is_other(sample, language) for sample in doubtful) > count


def _is_plainly_english(sample: str) -> bool:
    words = sample.lower().split()
    return sum(bool(_ENGLISH.fullmatch(word)) for word in words) > 0.05 * len(words)


def _is_other(sample: str, language: str) -> bool:
    if not (prose := _ordinary_words(_ASIDE.sub(" ", sample))):
        return False
    scores = dict(_identifier().rank(prose))
    best = max(scores.values())
    return best > 0.25 and scores.get(language, 1.0) < 0.02 * best


def _ordinary_words(sample: str) -> str:
    """The words of clauses, less the names. Empty if they are too few to judge by."""
    clause_words, least = _LEAST_WORDS_WITHOUT_CAPITALS if sample.islower() else _LEAST_WORDS
    clauses = (c for c in _BREAK.split(sample) if len(c.split()) >= clause_words or _UNSPACED.search(c))
    words = [word for word in _WORD.findall(" ".join(clauses)) if not word[0].isupper()]
    telling = [word for word in words if word not in _NAME_PARTICLES]
    letters = "".join(telling)
    if 2 * len(_LATIN.findall(letters)) > len(letters):
        is_enough = len(telling) >= max(least, _LEAST_SHARE * len(_WORD.findall(sample)))
    else:
        is_enough = len(letters) >= _LEAST_SHARE * sum(map(str.isalpha, sample))
    return " ".join(words) if is_enough and len(letters) >= _LEAST_LETTERS else ""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
