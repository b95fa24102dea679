"""The prose of an RTF file."""

import re
from html import escape

from striprtf.striprtf import rtf_to_text

from kgpipe.read.formats.markup.blocks import prose_of
from kgpipe.read.formats.markup.html_tree import parse_html
from kgpipe.read.records.documents import Prose
from kgpipe.text.decoding import decode, replace_surrogates

# The library returns bare text, so formatting passes through it as these characters.
_PLAIN, _UNSEEN, _RAISED, _CELL, _BREAK = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_TOKEN = re.compile(
    r"\\[\\{}]|[{}]|\\(strike|striked|v|deleted|super|nosupersub|plain|cell|line)(?![a-z])(\d*) ?"
)
_PICTURE = re.compile(rb"[0-9a-fA-F\r\n]{500,}")


def read_rtf(data: bytes) -> Prose:
    groups: list[frozenset[str]] = [frozenset()]  # for each open one, the formatting in force

    def marked(token: re.Match[str]) -> str:
        word, before = token[1], groups[-1]
        if word in ("cell", "line"):
            return _CELL if word == "cell" else _BREAK
        if token[0] == "{":
            groups.append(before)
        elif token[0] == "}" and len(groups) > 1:
            groups.pop()
        elif word == "plain":
            groups[-1] = frozenset()
        elif word:
            is_off = token[2] == "0" or word == "nosupersub"
            groups[-1] = before - {word.replace("nosupersub", "super")} if is_off else before | {word}
        if groups[-1] == before:
            return token[0]
        return token[0] + (_UNSEEN if groups[-1] - {"super"} else _RAISED if groups[-1] else _PLAIN)

    # The library would add each link's target to the text.
    markup = re.sub('(?i)HYPERLINK(?= +["\\\\])', "", decode(_PICTURE.sub(b"", data)))
    text = escape(replace_surrogates(rtf_to_text(_TOKEN.sub(marked, markup), errors="replace")))
    text = re.sub(
        f"{_UNSEEN}[^{_PLAIN}{_RAISED}]*", lambda unseen: re.sub(f"[^\n{_CELL}]", "", unseen[0]), text
    )
    text = re.sub(f"{_RAISED}([^{_PLAIN}{_CELL}\n]*)", r"<sup>\1</sup>", text)
    lines = re.sub(f"[{_PLAIN}{_RAISED}]", "", text).replace(_BREAK, "<br>").split("\n")
    page = "".join(f"<p>{line.rstrip(_CELL + ' ').replace(_CELL, ' | ')}</p>" for line in lines)
    return Prose(prose_of(parse_html(page)))
