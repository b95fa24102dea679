"""A question, and the passages that have been read for it."""

import math
import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

import numpy as np

from kgpipe.errors import KgpipeError
from kgpipe.records import Span
from kgpipe.serve.search.entity_index import Mention, Statement
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.terms import STOP_TERMS, name_phrase, phrase, terms_of
from kgpipe.serve.search.text_index import Address, TextIndex

LONGEST_QUESTION = 2_000  # characters
_MOST_TERMS = 40
_K1, _B, _USUAL_LENGTH = 1.2, 0.5, 120  # of BM25
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")


def idf(index: TextIndex, words: str) -> float:
    frequency = index.frequency(words)
    return math.log(1 + (max(index.size - frequency, 0) + 0.5) / (frequency + 0.5))


def check_question(text: str) -> None:
    if not any(map(str.isalnum, text)):
        raise KgpipeError("The question is empty. Ask in words, such as: Where was Marie Curie born?")
    if len(text) > LONGEST_QUESTION:
        raise KgpipeError(
            f"The question has {len(text):,} characters, and the most is {LONGEST_QUESTION:,}. "
            "Ask it in a sentence or two, or as several questions."
        )


class Question:
    def __init__(self, text: str, index: TextIndex) -> None:
        check_question(text)
        self.text = text.encode(errors="replace").decode()  # a command line may hold any bytes
        sequence = terms_of(self.text)
        self.phrase = phrase(sequence)
        telling = [term for term in sequence if term not in STOP_TERMS] or sequence
        rarity = {term: idf(index, term) for term in telling if index.frequency(term)}
        self.terms = sorted(rarity, key=lambda term: -rarity[term])[:_MOST_TERMS]
        self.idf = np.array([rarity[term] for term in self.terms])
        self.weights = self.idf / (self.idf.sum() or 1)
        self.pairs = [
            (phrase(list(pair)), self.holds(phrase(list(pair))))
            for pair in dict.fromkeys(pairwise(sequence))
            if not STOP_TERMS.issuperset(pair)
        ]

    def without(self, names: str) -> str:
        """The question's words, but for those whose terms are in these phrases."""
        return " ".join(word for word in re.findall(r"\w+", self.text) if phrase(terms_of(word)) not in names)

    def holds(self, words: str) -> np.ndarray:
        """For each of the question's terms, whether a phrase has it."""
        return np.array([f" {term} " in words for term in self.terms], dtype=float)


class Candidate:
    """A passage, with what it has of one question."""

    def __init__(self, address: Address, question: Question, index: Index) -> None:
        self.address = address
        self.passage = passage = index.text.passage(address)
        self._entities = index.entities
        self._place = passage.doc_id, passage.start, passage.end
        terms = terms_of(passage.indexed_text)
        self.phrase, self.length, self.counts = phrase(terms), len(terms), Counter(terms)
        counts = np.array([self.counts[term] for term in question.terms], dtype=float)
        self.bm25 = counts / (counts + _K1 * (1 - _B + _B * len(terms) / _USUAL_LENGTH))
        self.holds = np.sign(counts)
        self.holds_in_pairs = np.zeros(len(counts))
        for pair, holds in question.pairs:
            if pair in self.phrase:
                np.maximum(self.holds_in_pairs, holds, out=self.holds_in_pairs)

        self.mentions = index.entities.mentions(*self._place)
        self.names = [name_phrase(self.text_of(mention.start, mention.end)) for mention in self.mentions]
        self.entities = {mention.entity for mention in self.mentions}
        self.title = name_phrase(_QUALIFIER.sub("", passage.heading))
        self.title_holds = question.holds(name_phrase(passage.heading))
        # What the passage is about: its title, and the name that it opens with.
        has_heading = passage.heading and passage.text.startswith(passage.heading)
        body = passage.start + (len(passage.heading) if has_heading else 0)
        first = next((n for n, mention in enumerate(self.mentions) if mention.start >= body), None)
        is_opening = first is not None and self.mentions[first].start - body < 12
        self.opening = self.names[first] if first is not None and is_opening else ""
        self.topics = {
            mention.entity
            for n, (mention, name) in enumerate(zip(self.mentions, self.names, strict=True))
            if name == self.title or (n == first and is_opening)
        }
        self.asked = {name for name in (self.title, *self.names) if name and name in question.phrase}

    def text_of(self, start: int, end: int) -> str:
        return self.passage.text[start - self.passage.start : end - self.passage.start]

    @cached_property
    def sentences(self) -> dict[Span, str]:
        """Each with its terms."""
        spans = self._entities.sentences(*self._place)
        return {span: phrase(terms_of(self.text_of(*span))) for span in spans}

    @cached_property
    def statements(self) -> list[Statement]:
        return self._entities.statements(*self._place)

    def mentions_of(self, entity: int | None, name: str) -> list[Mention]:
        pairs = zip(self.mentions, self.names, strict=True)
        return [mention for mention, other in pairs if mention.entity == entity or other == name]

    def sentences_with(self, entity: int | None, name: str) -> list[Span]:
        starts = [mention.start for mention in self.mentions_of(entity, name)]
        return [
            span
            for span, words in self.sentences.items()
            if name in words or any(span.start <= start < span.end for start in starts)
        ]
