"""A page's visible glyphs, joined into spans: runs of text on one baseline with no wide gap."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from kgpipe.read import limits
from kgpipe.read.faults import Fault
from kgpipe.text.decoding import replace_surrogates
from kgpipe.text.superscripts import CONTEXT, read_superscript

# Distances are in ems. y grows downwards.
_WIDE_GAP = 0.9
_WORD_GAP, _CERTAIN_WORD_GAP = 0.08, 0.3
_STAMP = 200  # characters; less text than this that runs across the page's own is a stamp or a label
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛^~",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0302\u0303",
        strict=True,
    )
)
_PLAIN = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_PLAIN |= dict.fromkeys([*range(32), 0xFFFE], "") | dict.fromkeys((0xF0B7, 0xF0A7), "•")  # Word's bullets


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    follows_mark: bool = False  # as a footnote or an affiliation does


class _Style(NamedTuple):
    turns: int | None  # of 90 degrees; None for slanted text
    size: float
    baseline: float
    is_invisible: bool


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    style: _Style
    follows_space: bool


def page_spans(page: pdfium.PdfPage, most_characters: int) -> list[list[Span]]:
    """For each direction in which text runs, the commonest first, its spans as they were drawn."""
    with closing(page.get_textpage()) as text_page:
        if text_page.count_chars() > most_characters:
            raise Fault(
                "too_large", f"the text is over the limit of {limits.TEXT_CHARACTERS:,} characters; split it"
            )
        glyphs = list(_glyphs(text_page, page.get_bbox()))
    # OCR lays invisible text over a scan.
    if 2 * sum(glyph.style.is_invisible for glyph in glyphs) < len(glyphs):
        glyphs = [glyph for glyph in glyphs if not glyph.style.is_invisible]
    by_direction = defaultdict(list)
    for glyph in _not_struck_out(glyphs, page):
        by_direction[glyph.style.turns].append(glyph)
    layers = sorted(by_direction.values(), key=len, reverse=True)
    return [
        _drawn_once([_span(run) for run in _runs(layer)])
        for layer in layers
        if layer is layers[0] or (len(layer) > _STAMP and layer[0].style.turns is not None)
    ]


def _glyphs(text_page: pdfium.PdfTextPage, visible: tuple[float, float, float, float]) -> Iterator[_Glyph]:
    handle, box = text_page.raw, raw.FS_RECTF()
    drawn_by, style, follows_space = None, None, False
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        character = "-" if code == 2 else chr(min(code, 0x10FFFF))  # 2 stands for a hyphen that ends a line
        if character.isspace():
            follows_space = True
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        if right < visible[0] or top < visible[1] or left > visible[2] or bottom > visible[3]:
            continue
        text_object = raw.FPDFText_GetTextObject(handle, index)
        if style is None or drawn_by != bytes(text_object):
            drawn_by, style = bytes(text_object), _style(handle, index, text_object)
        if style.turns:
            left, right = ((bottom, top), (-right, -left), (-top, -bottom))[style.turns - 1]
        yield _Glyph(character, left, right, style, follows_space)
        follows_space = False


def _style(handle: object, index: int, text_object: object) -> _Style:
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetCharOrigin(handle, index, x, y)
    turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    return _Style(
        round(turns) % 4 if abs(turns - round(turns)) < 0.1 else None,
        round(size, 1) or 1.0,
        (-y.value, x.value, y.value, -x.value)[round(turns) % 4],
        raw.FPDFTextObj_GetTextRenderMode(text_object) == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


def _not_struck_out(glyphs: list[_Glyph], page: pdfium.PdfPage) -> Iterator[_Glyph]:
    strokes = defaultdict[int, list[tuple[float, float]]](list)  # by height, from left to right
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < 2.5 and right - left > 8 and len(level := strokes[round(-(top + bottom) / 2)]) < 20:
            level.append((left, right))
    for style, group in groupby(glyphs, lambda glyph: glyph.style):
        heights = range(
            round(style.baseline - 0.42 * style.size), round(style.baseline - 0.18 * style.size) + 1
        )
        crossing = [stroke for y in heights[:50] if style.turns == 0 for stroke in strokes.get(y, ())]
        # A line that runs on far past the text is a rule, or a chart's grid.
        run = list(group)
        reach = 8 * style.size
        crossing = [s for s in crossing if s[0] > run[0].left - reach and s[1] < run[-1].right + reach]
        if not crossing:
            yield from run
            continue
        yield from (g for g in run if not any(a < (g.left + g.right) / 2 < b for a, b in crossing))


def _runs(glyphs: list[_Glyph]) -> Iterator[list[_Glyph]]:
    run = [glyphs[0]]
    for glyph in glyphs[1:]:
        last = run[-1]
        em = max(glyph.style.size, last.style.size)
        gap = glyph.left - last.right
        is_level = abs(glyph.style.baseline - last.style.baseline) < 0.65 * em
        overlap = min(glyph.right, last.right) - max(glyph.left, last.left)
        is_on_top = is_level and overlap > 0.5 * min(glyph.right - glyph.left, last.right - last.left) > 0
        if is_on_top and (glyph.text in _ACCENTS) != (last.text in _ACCENTS):
            accent, letter = (glyph, last) if glyph.text in _ACCENTS else (last, glyph)
            text = unicodedata.normalize("NFC", letter.text[:3].replace("ı", "i") + _ACCENTS[accent.text])
            run[-1] = letter._replace(text=text, follows_space=last.follows_space)
        elif is_on_top and glyph.text == last.text and glyph[1:4] != last[1:4]:
            continue  # drawn again, to look bold; the letters of a ligature share one box
        elif is_level and -1.2 * em < gap < _WIDE_GAP * em and glyph.right > run[0].left:
            run.append(glyph)
        else:
            yield run
            run = [glyph]
    yield run


def _span(run: list[_Glyph]) -> Span:
    styles = Counter(glyph.style for glyph in run)
    # The size of most of it; but in "A12", the larger.
    main = max(styles, key=lambda style: (styles[style] * style.size**6, style.size))
    spaced = [run[0].text]
    for last, glyph in pairwise(run):
        # A glyph that leans, such as an italic f, reaches into the space beside it.
        least = _WORD_GAP if glyph.style != last.style else -0.15
        is_apart = glyph.left - last.right > (least if glyph.follows_space else _CERTAIN_WORD_GAP) * main.size
        spaced.append(" " * is_apart + glyph.text)

    def is_raised(index: int) -> bool:
        style = run[index].style
        return style.size < 0.9 * main.size and main.baseline - style.baseline > 0.15 * main.size

    pieces: list[str] = []
    for raised, group in groupby(range(len(run)), is_raised):
        indices = list(group)
        piece = "".join(spaced[indices[0] : indices[-1] + 1])
        if raised:
            before = "".join(spaced[max(indices[0] - CONTEXT, 0) : indices[0]]) + " " * piece.startswith(" ")
            after = "".join(spaced[indices[-1] + 1 : indices[-1] + 1 + CONTEXT])
            piece = read_superscript(piece, before, after)
        pieces.append(piece)
    text = replace_surrogates(" ".join("".join(pieces).translate(_PLAIN).split()))
    if "" in pieces or " " in pieces:
        text = re.sub(r" (?=[,.;](?: |\Z))", "", text)
    return Span(
        text, run[0].left, max(glyph.right for glyph in run), main.baseline, main.size, not pieces[0].strip()
    )


def _drawn_once(spans: list[Span]) -> list[Span]:
    """A shadow, a false bold face or a second layer repeats text in almost the same place."""
    kept: list[Span] = []
    by_height: defaultdict[int, list[Span]] = defaultdict(list)
    for span in spans:
        height = round(span.baseline / 3)
        near = (other for step in (-1, 0, 1) for other in by_height[height + step][-50:])
        if span.text and not any(_repeats(span, other) for other in near):
            kept.append(span)
            by_height[height].append(span)
    return kept


def _repeats(span: Span, other: Span) -> bool:
    shift = 0.3 * span.size
    is_within = other.left - shift < span.left and span.right < other.right + shift
    return is_within and abs(span.baseline - other.baseline) < shift and span.text in other.text
