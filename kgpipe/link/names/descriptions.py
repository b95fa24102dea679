"""Reads the one-line descriptions that catalogues give: "county seat of Mobile County, Alabama"."""

import re

from kgpipe.link.names.folding import fold, tidy
from kgpipe.link.names.lexicon import Locality, Place, gazetteer, localities, noun_kinds

_END_OF_HEAD = re.compile(
    r"[,;(:]|\s(?:of|in|on|at|for|from|by|with|to|and|that|which|who|near|between|about|[a-z]{3,}ed)\s"
)
_CAPITALISED = re.compile(r"[A-Z][\w.']*(?: (?:of |and |the )*[A-Z][\w.']*)*")
_LONGEST_PLACE = 5  # words


def head_noun(description: str) -> str:
    words = fold(_END_OF_HEAD.split(f"{description} ", maxsplit=1)[0]).split()
    return words[-1] if words else ""


def kind_described(description: str) -> str:
    """Empty if the description does not say."""
    return noun_kinds().get(head_noun(description), "")


def places_named(text: str) -> list[Place]:
    """The countries, regions and nationalities in a text, in their order."""
    known, found = gazetteer(), []
    for run in _CAPITALISED.findall(tidy(text)):
        words, start = fold(run).split(), 0
        while start < len(words):
            for end in range(min(len(words), start + _LONGEST_PLACE), start, -1):
                name = " ".join(words[start:end])
                if place := known.places.get(name) or known.demonyms.get(name):
                    found.append(place)
                    break
            start = end
    return found


def towns_named(text: str) -> list[Locality]:
    """Of each name, the best known."""
    return [town for run in _CAPITALISED.findall(tidy(text)) for town in localities().get(fold(run), ())[:1]]
