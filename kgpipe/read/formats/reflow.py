"""Printed lines back into paragraphs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SENTENCE_END = re.compile(r"""(?:\w\w|[^\w\s])[.!?:]["'”’)\]]*\Z""")  # not an initial
_PAGE_NUMBER = re.compile(r"[-– ]*(?:page )?\d{1,3}(?: ?(?:of|/) ?\d{1,4})?[-– ]*", re.IGNORECASE)


def reflow(pages: Sequence[str]) -> str:
    """A paragraph may run over a page's end, so page numbers and running heads go first."""
    paged = [
        [" ".join(line.split()) for line in page.translate(_LIGATURES).strip().splitlines()] for page in pages
    ]
    lines = _without_margins([page for page in paged if page])
    lengths = sorted(len(line) for line in lines if line)
    if not lengths:
        return ""
    width = lengths[len(lengths) * 4 // 5]
    compounds = set(re.findall(r"\b\w++-\w+", "\n".join(lines)))
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line:
            continue
        if not following or _ends_paragraph(line, following, width):
            pieces += [line, "\n\n"]
        elif line[-1] in "-\xad" and line[-2:-1].isalnum():
            word = re.split(r"\W", line[:-1])[-1] + "-" + re.split(r"\W", following, maxsplit=1)[0]
            is_compound = line[-1] == "-" and (
                word in compounds or not (line[-2] + following[0]).islower() or line[-2].isdigit()
            )
            pieces.append(line if is_compound else line[:-1])
        else:
            pieces += [line, " "]
    return "".join(pieces).rstrip()


def _ends_paragraph(line: str, following: str, width: int) -> bool:
    if following[0] in "•◦▪‣":
        return True
    if following[0].islower():
        return False
    # The next word would have fitted, so the line ended for another reason.
    room = len(line) + len(following.partition(" ")[0])
    return room < (0.85 if _SENTENCE_END.search(line[-12:]) else 0.6) * width


def _without_margins(pages: list[list[str]]) -> list[str]:
    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line)

    counts = Counter(edge for page in pages for edge in {shape(page[0]), shape(page[-1])})

    def is_margin(line: str, page: list[str]) -> bool:
        repeats = counts[shape(line)] >= max(3, 0.4 * len(pages)) and len(page) > 3 and not line.endswith(".")
        return repeats or (len(page) > 1 and _PAGE_NUMBER.fullmatch(line) is not None)

    return [
        line
        for page in pages
        for line in page[is_margin(page[0], page) : len(page) - is_margin(page[-1], page)]
    ]
