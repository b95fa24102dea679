"""The terms by which text is indexed: stemmed, in lower case and without accents."""

from functools import lru_cache

import tantivy

from kgpipe.link.names.folding import tidy, unaccent

ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.remove_long(80))
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)
STOP_TERMS = frozenset(
    ANALYZER.analyze(
        """a about also an and any are as at be been both but by can could did do does for from had has have
        he her him his how i if in into is it its me of on or s she than that the their them there these they
        this those to was we were what when where which who whom whose why will with would you"""
    )
)


def normalise(text: str) -> str:
    """What the analyzer is given."""
    return text if text.isascii() else unaccent(tidy(text))


def terms_of(text: str) -> list[str]:
    return ANALYZER.analyze(normalise(text))


def phrase(terms: list[str]) -> str:
    """With a space at each end, so that `in` tests for whole terms."""
    return f" {' '.join(terms)} "


@lru_cache(maxsize=50_000)
def name_phrase(name: str) -> str:
    """Empty for a name that has only stop words."""
    terms = terms_of(name)
    if terms[:1] == ["the"]:
        del terms[0]
    if terms[-1:] == ["s"]:
        del terms[-1]
    return "" if STOP_TERMS.issuperset(terms) else phrase(terms)
