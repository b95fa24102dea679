"""A text with edits, and the way back from an extraction of it to one of the original."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from kgpipe.extract.decoding.candidates import MAX_EVIDENCE
from kgpipe.extract.model.tokens import Window, WindowTokenizer
from kgpipe.records import Extraction, Mention, Relation, Span
from kgpipe.text.words import Word


class Piece(NamedTuple):
    text: str
    source: Span | None = None  # what it copies or respells; None for words of ours, which name nothing
    evidence: tuple[Span, ...] = ()  # what to cite for it, if it does not stand in its source's place


class Edit(NamedTuple):
    start: int
    end: int
    pieces: Sequence[Piece] = ()


# The model relates whatever shares a window, so no window crosses this.
PASSAGE_BREAK = Piece("\n\n\x1e\n\n")


def copied(text: str, source: Span, *evidence: Span) -> Piece:
    return Piece(text[source.start : source.end], source, evidence)


class Rewriting:
    def __init__(self, text: str, pieces: Sequence[Piece] = (), original: "Rewriting | None" = None) -> None:
        self.text, self._pieces, self._original = text, pieces, original
        self._starts = [0, *accumulate(len(piece.text) for piece in pieces)]

    def edited(self, edits: Iterable[Edit]) -> "Rewriting":
        """Of edits that overlap, the first counts."""
        pieces, done = [], 0
        for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
            if start >= done:
                pieces += [copied(self.text, Span(done, start)), *replacement]
                done = end
        if not pieces:
            return self
        pieces = [piece for piece in (*pieces, copied(self.text, Span(done, len(self.text)))) if piece.text]
        return Rewriting("".join(piece.text for piece in pieces), pieces, self)

    def windows(self, tokenizer: WindowTokenizer) -> list[Window]:
        windows, offset = [], 0
        for passage in self.text.split(PASSAGE_BREAK.text) if self._original else [self.text]:
            windows += [
                _shifted(window, offset) if offset else window for window in tokenizer.windows(passage)
            ]
            offset += len(passage) + len(PASSAGE_BREAK.text)
        return windows

    def restored(self, extraction: Extraction) -> Extraction:
        """`extraction` is of `self.text`."""
        if self._original is None:
            return extraction
        mentions, numbers = self._mentions(extraction.mentions, self._original.text)
        titles = {
            (span, numbers[title.cluster]): title
            for title in sorted(extraction.job_titles, key=lambda title: title.confidence)
            if title.cluster in numbers and (span := self._source(title.start, title.end))
        }
        return self._original.restored(
            replace(
                extraction,
                mentions=mentions,
                relations=self._relations(extraction.relations, numbers),
                withheld=self._relations(extraction.withheld, numbers),
                job_titles=tuple(
                    replace(titles[span, bearer], start=span.start, end=span.end, cluster=bearer)
                    for span, bearer in sorted(titles)
                ),
            )
        )

    def _mentions(self, found: Sequence[Mention], text: str) -> tuple[tuple[Mention, ...], dict[int, int]]:
        """With each cluster's new number. All copies of a name are one mention, and their clusters one."""
        placed = [(span, m) for m in found if (span := self._source(m.start, m.end))]
        parents = {mention.cluster: mention.cluster for _, mention in placed}

        def root(cluster: int) -> int:
            while parents[cluster] != cluster:
                parents[cluster] = parents[parents[cluster]]
                cluster = parents[cluster]
            return cluster

        kept: list[tuple[Span, Mention]] = []
        for span, mention in sorted(placed, key=lambda pair: (pair[0].start, -pair[0].end)):
            if not kept or span.start >= kept[-1][0].end:
                kept.append((span, mention))
            elif span == kept[-1][0]:
                parents[root(mention.cluster)] = root(kept[-1][1].cluster)
        numbers = {cluster: n for n, cluster in enumerate(dict.fromkeys(root(m.cluster) for _, m in kept))}
        types: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for _, mention in placed:
            types[root(mention.cluster)][mention.type] += 1
        mentions = tuple(
            Mention(start, end, text[start:end], types[cluster].most_common(1)[0][0], numbers[cluster])
            for (start, end), mention in kept
            for cluster in [root(mention.cluster)]
        )
        return mentions, {cluster: numbers[root(cluster)] for cluster in parents if root(cluster) in numbers}

    def _relations(self, found: Sequence[Relation], numbers: dict[int, int]) -> tuple[Relation, ...]:
        best = {}
        for relation in sorted(found, key=lambda relation: relation.confidence):
            subject, target = numbers.get(relation.subject_cluster), numbers.get(relation.object_cluster)
            if subject is not None and target is not None and subject != target:
                best[subject, relation.predicate, target] = replace(
                    relation,
                    subject_cluster=subject,
                    object_cluster=target,
                    spans=self._cited(relation.spans),
                )
        return tuple(best[key] for key in sorted(best))

    def _parts(self, start: int, end: int) -> Iterator[Piece]:
        """The pieces in this range, with their sources cut down to it."""
        for index in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)):
            piece, offset = self._pieces[index], self._starts[index]
            first, last = max(start - offset, 0), min(end - offset, len(piece.text))
            part = piece.text[first:last]
            if piece.source and piece.source.end - piece.source.start == len(piece.text):
                first += piece.source.start + len(part) - len(part.lstrip())
                piece = piece._replace(source=Span(first, first + len(part.strip())))
            if part.strip():
                yield piece._replace(text=part)

    def _source(self, start: int, end: int) -> Span | None:
        parts = [part for part in self._parts(start, end) if part.source]
        if any(part.evidence for part in parts):  # copies from different places make no one name
            parts = parts[:1]
        if not any(character.isalnum() for part in parts for character in part.text):
            return None
        return _hull([part.source for part in parts if part.source])

    def _cited(self, sentences: Sequence[Span]) -> tuple[Span, ...]:
        spans = []
        for sentence in sentences:
            parts = list(self._parts(*sentence))
            in_place = [part.source for part in parts if part.source and not part.evidence]
            elsewhere = [span for part in parts for span in part.evidence]
            spans += _merged([_hull(in_place), *elsewhere], gap=1) if in_place else elsewhere
        merged = _merged(spans, gap=-1)
        while len(merged) > MAX_EVIDENCE:  # the two nearest become one
            first = min(
                range(len(merged) - 1), key=[b.start - a.end for a, b in pairwise(merged)].__getitem__
            )
            merged[first : first + 2] = [_hull(merged[first : first + 2])]
        return tuple(merged)


def _merged(spans: Sequence[Span], gap: int) -> list[Span]:
    """In order, with those joined that lie at most `gap` apart."""
    merged: list[Span] = []
    for span in sorted(spans):
        merged.append(_hull([merged.pop(), span]) if merged and span.start <= merged[-1].end + gap else span)
    return merged


def _hull(spans: Sequence[Span]) -> Span:
    return Span(min(span.start for span in spans), max(span.end for span in spans))


def _shifted(window: Window, offset: int) -> Window:
    return replace(
        window,
        words=[Word(form, start + offset, end + offset) for form, start, end in window.words],
        sentences=[Span(start + offset, end + offset) for start, end in window.sentences],
    )
