"""Augments labelled documents, so that a model learns from context and does not memorise names."""

import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from kgpipe.evaluation.extraction import sentence_spans
from kgpipe.labelled.document import LabelledDocument
from kgpipe.records import Mention, Relation, Span
from kgpipe.schema import Schema
from kgpipe.training.recipe import Dataset

_NAME_WORD = re.compile(r"\b[A-Z][a-z]{3,}\b")
_COMMON_FROM = 6  # documents; a word in so many, such as "Bank", says what sort of thing is named
_ANAPHOR = re.compile(r"\b(?:s?he|his|her|him|they|their|its?|we|our|I|my|the (?:company|firm))\b", re.I)
_DONORS_TRIED = 10

Edit = tuple[int, int, str]  # a span, and the text that replaces it


class Augmenter:
    def __init__(
        self, dataset: Dataset, documents: Sequence[LabelledDocument], schema: Schema, seed: int
    ) -> None:
        self._dataset, self._documents, self._schema = dataset, documents, schema
        self._random = random.Random(seed + zlib.crc32(dataset.path.encode()))

    def vary(self, document: LabelledDocument) -> LabelledDocument:
        if self._random.random() < self._dataset.spliced:
            document = self._splice(document)
        if self._random.random() < self._dataset.renamed:
            document = self._rename(document)
        if self._random.random() < self._dataset.lower_case:
            capitals = re.finditer("[A-Z]+", document.text)
            document = edit(document, [(*match.span(), match[0].lower()) for match in capitals])
        return document

    @cached_property
    def _rare_words(self) -> dict[str, list[str]]:
        """By type, the words of names that say nothing of what is named."""
        counts = Counter(word for doc in self._documents for word in set(re.findall(r"\w+", doc.text)))
        words = defaultdict(set)
        for document in self._documents:
            for mention, match in self._name_words(document):
                if counts[match[0]] < _COMMON_FROM and not counts[match[0].lower()]:
                    words[mention.type].add(match[0])
        return {name: sorted(found) for name, found in words.items()}

    @cached_property
    def _all_rare_words(self) -> frozenset[str]:
        return frozenset().union(*self._rare_words.values())

    def _name_words(self, document: LabelledDocument) -> Iterable[tuple[Mention, re.Match[str]]]:
        """Of people and organisations. Given names are left out, since pronouns go by their sex."""
        for mention in document.mentions:
            kind = self._schema.types[mention.type].kind
            matches = list(_NAME_WORD.finditer(document.text, mention.start, mention.end))
            if kind == "organization":
                yield from ((mention, match) for match in matches[:1])
            elif kind == "person":
                yield from ((mention, match) for match in matches[-1:] if match.start() > mention.start)

    def _rename(self, document: LabelledDocument) -> LabelledDocument:
        places = [m.text for m in document.mentions if self._schema.types[m.type].kind == "place"]
        new = {
            match[0]: self._random.choice(self._rare_words[mention.type])
            for mention, match in self._name_words(document)
            if match[0] in self._all_rare_words
            and mention.type in self._rare_words
            and not any(match[0] in place for place in places)
        }
        words = _NAME_WORD.finditer(document.text)
        return edit(document, [(*match.span(), new[match[0]]) for match in words if match[0] in new])

    def _splice(self, host: LabelledDocument) -> LabelledDocument:
        """Inserts the opening of a donor document that shares no name with `host`, and so no relation."""
        known = _name_stems(host.mentions)
        for _ in range(_DONORS_TRIED):
            donor = self._random.choice(self._documents)
            sentences = sentence_spans(donor.text)[: self._random.randint(1, 2)]
            donor = opening(donor, sentences[-1].end if sentences else 0)
            if not donor.mentions or _ANAPHOR.search(donor.text, 0, donor.mentions[0].start):
                continue  # a reader would take its "he" for someone in the host
            if known.isdisjoint(_name_stems(donor.mentions)):
                places = [
                    start
                    for start, end in sentence_spans(host.text)
                    if not _ANAPHOR.search(host.text, start, end)
                    and not any(mention.start < start < mention.end for mention in host.mentions)
                ]
                return insert(host, donor, self._random.choice([*places, len(host.text)]))
        return host


def _name_stems(mentions: Iterable[Mention]) -> set[str]:
    """Short enough that a country and its nationality mostly share one."""
    return {word[:3] for m in mentions for word in re.findall(r"[A-Z]\w+", m.text.replace(".", ""))}


def edit(document: LabelledDocument, edits: Sequence[Edit]) -> LabelledDocument:
    """Shifts the labels too. Edits are in order, and one that changes the length cuts no label."""
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [document.text[done:start], new]
        done = end
    text = "".join([*pieces, document.text[done:]])
    growth = [(start, end, len(new) - end + start) for start, end, new in edits if len(new) != end - start]

    def moved(start: int, end: int) -> Span:
        return Span(
            start + sum(more for _, last, more in growth if last <= start),
            end + sum(more for first, _, more in growth if first < end),
        )

    return _moved(document, text, moved)


def opening(document: LabelledDocument, end: int) -> LabelledDocument:
    """The text up to `end`. A relation that it is not known to state becomes undecided."""
    mentions = tuple(mention for mention in document.mentions if mention.end <= end)
    clusters = {mention.cluster for mention in mentions}
    whole = not document.text[end:].strip()
    kept, undecided = [], {(s, p, o) for s, p, o in document.undecided if {s, o} <= clusters}
    for relation in document.relations or ():
        if {relation.subject_cluster, relation.object_cluster} <= clusters:
            is_inside = relation.spans and all(span.end <= end for span in relation.spans)
            if whole or (is_inside and relation.status == "stated"):  # a later sentence may give a status
                kept.append(relation)
            else:
                undecided.add((relation.subject_cluster, relation.predicate, relation.object_cluster))
    return replace(
        document,
        text=document.text[:end],
        mentions=mentions,
        relations=None if document.relations is None else tuple(kept),
        undecided=frozenset(undecided),
    )


def insert(host: LabelledDocument, donor: LabelledDocument, at: int) -> LabelledDocument:
    def gap(left: str, right: str) -> str:
        return " " if left.endswith(".") and right[:1].isupper() else "\n\n"

    at_end = at == len(host.text)
    before, after = (gap(host.text, donor.text), "") if at_end else ("", gap(donor.text, host.text[at:]))
    host = edit(host, [(at, at, before + donor.text + after)])
    shift, first = at + len(before), 1 + max((mention.cluster for mention in host.mentions), default=0)
    donor = _moved(donor, host.text, lambda start, end: Span(start + shift, end + shift))
    mentions = [replace(mention, cluster=mention.cluster + first) for mention in donor.mentions]
    relations: list[Relation] = [
        replace(r, subject_cluster=r.subject_cluster + first, object_cluster=r.object_cluster + first)
        for r in donor.relations or ()
    ]
    limits = [names for names in (host.labelled_in, donor.labelled_in) if names is not None]
    return replace(
        host,
        mentions=tuple(sorted([*host.mentions, *mentions], key=lambda m: (m.start, -m.end))),
        relations=None
        if None in (host.relations, donor.relations)
        else (*(host.relations or ()), *relations),
        labelled_in=frozenset.intersection(*limits) if limits else None,
        undecided=host.undecided | {(s + first, p, o + first) for s, p, o in donor.undecided},
        has_statuses=all(part.has_statuses or not part.relations for part in (host, donor)),
    )


def _moved(document: LabelledDocument, text: str, moved: Callable[[int, int], Span]) -> LabelledDocument:
    spans = (moved(mention.start, mention.end) for mention in document.mentions)
    mentions = tuple(
        replace(mention, start=start, end=end, text=text[start:end])
        for mention, (start, end) in zip(document.mentions, spans, strict=True)
    )
    relations = document.relations and tuple(
        replace(relation, spans=tuple(moved(*span) for span in relation.spans))
        for relation in document.relations
    )
    return replace(document, text=text, mentions=mentions, relations=relations)
