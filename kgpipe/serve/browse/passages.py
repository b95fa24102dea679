"""Cuts a document's text into pieces for display, so that no reader has to count offsets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kgpipe.records import Span

GAP = " … "


@dataclass(frozen=True)
class Piece:
    text: str
    role: str | None = None  # "subject" or "object" in a mention; "gap" for text left out
    evidence: bool = False


def highlighted(
    text: str, evidence: Sequence[Span], mentions: Mapping[str, Sequence[Span]], context: int
) -> list[Piece]:
    """The evidence with `context` characters around it, and at least one mention of each role."""
    anchors = list(evidence)
    for spans in mentions.values():
        if spans and not any(_within(span, evidence) for span in spans):
            anchors.append(_nearest(spans, evidence))
    pieces = []
    shown_to = 0
    for window in _windows(text, anchors, context):
        if text[shown_to : window.start].strip():
            pieces.append(Piece(GAP, "gap"))
        roles = {
            position: role
            for role, spans in mentions.items()
            for span in spans
            if span.start < window.end and span.end > window.start
            for position in range(*span)
        }
        edges = {edge for spans in (evidence, *mentions.values()) for span in spans for edge in span}
        cuts = sorted({*window} | {edge for edge in edges if window.start < edge < window.end})
        pieces += [
            Piece(text[start:end], roles.get(start), _within(Span(start, end), evidence))
            for start, end in pairwise(cuts)
        ]
        shown_to = window.end
    if text[shown_to:].strip():
        pieces.append(Piece(GAP, "gap"))
    return pieces


def quotation(text: str, evidence: Sequence[Span], longest_sentence: int = 600) -> str:
    """The evidence on one line."""
    parts = []
    previous_end = None
    for start, end in sorted(evidence):
        if previous_end is not None:
            parts.append(GAP if text[previous_end:start].strip() else " ")
        parts.append(
            text[start:end]
            if end - start <= longest_sentence
            else text[start : start + longest_sentence] + "…"
        )
        previous_end = end
    return " ".join("".join(parts).split())


def _within(span: Span, others: Sequence[Span]) -> bool:
    return any(other.start <= span.start and span.end <= other.end for other in others)


def _nearest(spans: Sequence[Span], evidence: Sequence[Span]) -> Span:
    """Prefers a mention before the evidence, where a pronoun would look for it."""
    start = min((span.start for span in evidence), default=0)
    return min(spans, key=lambda span: (span.start > start, abs(span.start - start)))


def _windows(text: str, anchors: Sequence[Span], context: int) -> list[Span]:
    windows: list[Span] = []
    for anchor in sorted(anchors):
        start, end = max(0, anchor.start - context), min(len(text), anchor.end + context)
        # Cut between words, where there are any.
        if start > 0 and (space := text.find(" ", start, anchor.start)) >= 0:
            start = space + 1
        if end < len(text) and (space := text.rfind(" ", anchor.end, end)) >= 0:
            end = space
        if windows and start <= windows[-1].end + 1:
            windows[-1] = Span(windows[-1].start, max(end, windows[-1].end))
        else:
            windows.append(Span(start, end))
    return windows
