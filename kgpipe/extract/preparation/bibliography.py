"""In a bibliography, "Ashdown, Miriam" is one person."""

import re
from collections.abc import Iterator

import regex

from kgpipe.extract.preparation.rewriting import Edit, Piece
from kgpipe.records import Span

_WORD = r"\p{Lu}[\p{L}\p{M}'’-]{1,30}+"
_GIVEN = rf"{_WORD}(?: {_WORD})?(?: \p{{Lu}}\.)*+|\p{{Lu}}\.(?:[ -]?\p{{Lu}}\.)*+"
_INVERTED = rf"((?:(?:de|van|von|der) ){{0,2}}{_WORD}), ({_GIVEN})"
_AUTHORS = regex.compile(
    rf"(?m)^(?:[-*•] +|\[?\d{{1,3}}[.\]] +)?(?:{_INVERTED}(?:[,;] (?:and |& )?| (?:and|&) )?)++"
    r"(?=(?<=\.) |(?<=, |and |& )\S|[.:] | \()(?=.{0,400}?\b(?:1[5-9]|20)\d\d)"
)
_YEAR_FOLLOWS = re.compile(r"[.,]? \((?:1[5-9]|20)\d\d[a-z]?[),]|\. (?:1[5-9]|20)\d\d[a-z]?\. ")
_HEADING = re.compile(
    r"(?im)^[#\d. ]*(?:references|(?:\w+ )?bibliography|works cited|sources|further reading)\W{0,3}$"
)


def uninverted_names(text: str) -> Iterator[Edit]:
    entries = list(_AUTHORS.finditer(text))
    if not entries:
        return
    heading = _HEADING.search(text)
    # Without a heading, "Paris, France. In 1990..." must not pass for an entry.
    names = set(regex.findall(rf"\b(?=({_WORD} {_WORD}))", text))
    for entry in entries:
        is_listed = heading is not None and heading.end() <= entry.start()
        is_cited = _YEAR_FOLLOWS.match(text, entry.end()) or entry.captures(2)[0].endswith(".")
        for surname, given in zip(entry.spans(1), entry.spans(2), strict=True):
            name = f"{text[slice(*given)]} {text[slice(*surname)]}"
            if is_listed or is_cited or name in names:
                yield Edit(surname[0], given[1], [Piece(name, Span(surname[0], given[1]))])
