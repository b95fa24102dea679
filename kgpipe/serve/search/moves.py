"""Where a walk can go from the passages that it has visited, and the features by which each move is scored.

A move reaches a passage by the question's words alone, or over a bridge: a name or an entity that the
passage shares with one already visited. Words of the question count until a visited passage has them.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tantivy import Occur, Query

from kgpipe.link.concepts.encoder import embed_passage
from kgpipe.serve.search.candidates import Candidate, Question, idf
from kgpipe.serve.search.entity_index import Statement
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.terms import STOP_TERMS, name_phrase, phrase, terms_of
from kgpipe.serve.search.text_index import Address, any_of, phrase_query

_BY_WORDS, _BY_TITLE, _BY_WORDS_LEFT, _BY_BRIDGE, _BY_BRIDGES = 30, 10, 10, 3, 15  # candidates fetched
_BY_MEANING = 15
_SIMILARITY_SCALE = 4  # so that a cosine spreads as the other features do
_MOST_BRIDGES = 50  # from one passage
_MOST_TITLE_TERMS = 40
_CONTEXT = 40  # characters before a mention

PASSAGE_FEATURES = (
    "bm25",
    "bm25_of_words_left",
    "bm25_of_best",
    "words_left",
    "pairs_left",
    "title_words_left",
    "title_asked",
    "opening_asked",
    "name_asked",
    "share_of_title_asked",
    "length",
    "similarity",  # this and the next are 0 without an embedder
    "similarity_of_words_left",
)
BRIDGE_FEATURES = (
    "bridge",
    "rarity",
    "is_title",
    "is_opening",
    "is_topic",
    "rarity_of_topic",
    "in_title",
    "title_explained",
    "title_in_source",
    "is_topic_of_source",
    "is_asked",
    "is_repeated",
    "words_before",
    "words_in_sentence",
    "words_left_in_sentence",
    "has_fact",
    "fact_asked",
)
STOP_FEATURES = ("stop", "stop_words_left", "stop_depth")


class Bridge(NamedTuple):
    source: Candidate
    name: str  # as a phrase of terms
    entity: int | None  # None for a title in which no entity was found
    title: str  # that title, as it is written
    fact: Statement | None
    features: dict[str, float]


class Move(NamedTuple):
    target: Candidate
    bridge: Bridge | None = None


class Moves:
    def __init__(self, question: str, index: Index, breadth: int = 0) -> None:
        self.question = Question(question, index.text)
        self._index, self._text = index, index.text
        self._candidates: dict[Address, Candidate] = {}
        self._from = cache(self._find_moves)
        self._embed = cache(embed_passage)
        terms = self.question.terms
        self._first = self._fetch(_words(terms), max(_BY_WORDS, breadth))
        self._first += self._fetch(_words(terms, "title"), _BY_TITLE)
        if index.vectors:
            nearest = index.vectors.nearest(self._embed(self.question.text), max(_BY_MEANING, breadth))
            self._first += self._read(nearest)
        self._first = _unique(self._first)
        asked = {name for candidate in self._first for name in candidate.asked}
        whole = (name for name in sorted(asked) if not any(name in other for other in asked - {name}))
        self.names_asked = {name: self._rarity(name) for name in whole}

    def after(self, visited: Sequence[Candidate]) -> tuple[list[Move], np.ndarray]:
        """The moves, and a row of features for each. After the first move, a last row is for stopping."""
        found = [self._from(source) for source in visited]
        targets = _unique([*self._first, *(target for near, _ in found for target in near)])
        targets = [target for target in targets if target not in visited]
        rows = {target: row for row, target in enumerate(targets)}
        left = self.question.weights * math.prod(1 - source.holds for source in visited)
        features = self._passage_features(targets, visited, left)
        moves = [Move(target) for target in targets]
        if not visited:
            return moves, features
        bridged = [pair for _, pairs in found for pair in pairs if pair[0].target in rows]
        moves += [move for move, _ in bridged]
        table = np.zeros((len(moves) + 1, len(PASSAGE_FEATURES + BRIDGE_FEATURES + STOP_FEATURES)))
        first, last = len(PASSAGE_FEATURES), -len(STOP_FEATURES)
        table[:-1, :first] = features[[rows[move.target] for move in moves]]
        if bridged:
            table[len(targets) : -1, first:last] = [values for _, values in bridged]
        table[-1, last:] = 1, left.sum(), len(visited) - 1
        return moves, table

    def _passage_features(
        self, targets: Sequence[Candidate], visited: Sequence[Candidate], left: np.ndarray
    ) -> np.ndarray:
        if not targets:
            return np.zeros((0, len(PASSAGE_FEATURES)))

        def each(name: str) -> np.ndarray:
            return np.array([getattr(target, name) for target in targets])

        # A name of the question is open until a passage about it has been visited.
        closed = {name for source in visited for name in (source.title, source.opening)}
        rarity = {name: value for name, value in self.names_asked.items() if name not in closed}
        unseen = [name for name in rarity if not any(name in source.phrase for source in visited)]
        asked = " ".join(name for source in visited for name in source.asked)
        bm25 = each("bm25")
        columns = {
            "bm25": bm25 @ self.question.weights,
            "bm25_of_words_left": bm25 @ left,
            "bm25_of_best": bm25 @ left / max((bm25 @ left).max(), 0.05),
            "words_left": each("holds") @ left,
            "pairs_left": each("holds_in_pairs") @ left,
            "title_words_left": each("title_holds") @ left,
            "title_asked": [rarity.get(target.title, 0) for target in targets],
            "opening_asked": [rarity.get(target.opening, 0) for target in targets],
            "name_asked": [
                max((rarity[name] for name in unseen if name in target.phrase), default=0) ** 2
                for target in targets
            ],
            "share_of_title_asked": [self._share(t.title, self.question.phrase) ** 2 for t in targets],
            "length": np.log(each("length") + 1) - 4,
            "similarity": self._similarities(self.question.text, targets),
            "similarity_of_words_left": self._similarities(self.question.without(asked), targets),
        }
        return np.array([columns[name] for name in PASSAGE_FEATURES], dtype=float).T

    def _find_moves(self, source: Candidate) -> tuple[list[Candidate], list[tuple[Move, list[float]]]]:
        """The passages near one, and each move to them over a bridge."""
        left = _words(term for term, has in zip(self.question.terms, source.holds, strict=True) if not has)
        bridges = list(self._bridges(source))
        queries = [self._bridge_query(bridge) for bridge in bridges]
        near = self._fetch(left, _BY_WORDS_LEFT)
        for query in queries:
            near += self._fetch(Query.boolean_query([(Occur.Must, query), (Occur.Should, left)]), _BY_BRIDGE)
        any_bridge = Query.disjunction_max_query(queries)
        near += self._fetch(Query.boolean_query([(Occur.Must, any_bridge), (Occur.Must, left)]), _BY_BRIDGES)
        # A title may stand in the text where the model found no mention, or one with other bounds.
        rare = sorted(source.counts.keys() - STOP_TERMS, key=lambda term: (self._text.frequency(term), term))
        rare = [term for term in rare if self._text.frequency(term) > 1][:_MOST_TITLE_TERMS]
        near += self._fetch(_words(rare, "title"), _BY_TITLE)
        near = _unique(near)

        moves = []
        for target in _unique([*self._first, *near]):
            if target is source:
                continue
            shared = [b for b in bridges if b.entity in target.entities or b.name in target.phrase]
            title = target.title
            if title and title in source.phrase and not any(title in bridge.name for bridge in shared):
                shared.append(self._bridge(source, title, None, target.passage.heading))
            if target.passage.doc_id == source.passage.doc_id:  # its title is in all of its passages
                shared = [b for b in shared if b.name != title and b.entity not in source.topics]
            moves += [(Move(target, bridge), self._bridge_features(bridge, target)) for bridge in shared]
        return near, moves

    def _bridges(self, source: Candidate) -> Iterator[Bridge]:
        """One for each entity, by its longest name here. The rarest come first."""
        longest: dict[int | None, str] = {}
        for mention, name in zip(source.mentions, source.names, strict=True):
            if len(name) > len(longest.get(mention.entity, "")):
                longest[mention.entity] = name
        entities = {source.title: None} | {name: entity for entity, name in longest.items()}
        entities.pop("", None)
        for name in sorted(entities, key=self._text.frequency)[:_MOST_BRIDGES]:
            yield self._bridge(source, name, entities[name], source.passage.heading)

    def _bridge(self, source: Candidate, name: str, entity: int | None, title: str) -> Bridge:
        question = self.question
        outside = question.weights * (1 - question.holds(name))
        before = " ".join(
            source.text_of(max(mention.start - _CONTEXT, source.passage.start), mention.start)
            for mention in source.mentions_of(entity, name)
        )
        # Words that say how the bridge is related, and not the names that the question began with.
        relating = 1 - question.holds(" ".join(name for name in source.asked))
        sentences = [question.holds(source.sentences[span]) for span in source.sentences_with(entity, name)]
        facts = [fact for fact in source.statements if entity in (fact.subject, fact.object)]
        asked = [float(question.holds(self._label(fact)).any()) * fact.confidence for fact in facts]
        of_topic = [bool({fact.subject, fact.object} & source.topics - {entity}) for fact in facts]
        best = max(
            range(len(facts)), key=lambda n: (asked[n], of_topic[n], facts[n].confidence), default=None
        )
        features = {
            "bridge": 1.0,
            "rarity": self._rarity(name, entity),
            "is_topic_of_source": float(name == source.title or entity in source.topics),
            "is_asked": self._share(name, question.phrase) ** 2,
            "words_before": min(
                1.0, question.holds(phrase(terms_of(before))) @ (relating * np.sign(outside))
            ),
            "words_in_sentence": max((holds @ outside for holds in sentences), default=0)
            / (source.holds @ outside or 1),
            "has_fact": max((fact.confidence for fact in facts), default=0),
            "fact_asked": max(asked, default=0),
        }
        return Bridge(source, name, entity, title, None if best is None else facts[best], features)

    def _bridge_features(self, bridge: Bridge, target: Candidate) -> list[float]:
        is_title, is_opening = bridge.name == target.title, bridge.name == target.opening
        is_topic = is_title or is_opening or bridge.entity in target.topics
        left = self.question.weights * (1 - bridge.source.holds)
        in_sentence = 0.0
        if target.holds @ left:
            spans = target.sentences_with(bridge.entity, bridge.name)
            in_sentence = max((self.question.holds(target.sentences[s]) @ left for s in spans), default=0)
        features = bridge.features | {
            "is_title": is_title,
            "is_opening": is_opening,
            "is_topic": is_topic,
            "rarity_of_topic": is_topic * bridge.features["rarity"],
            "in_title": bridge.name in target.title,
            "title_explained": self._share(target.title, bridge.name + self.question.phrase) ** 2,
            "title_in_source": self._share(target.title, bridge.source.phrase) ** 2,
            "is_repeated": math.log(max(target.phrase.count(bridge.name), 1)),
            "words_left_in_sentence": in_sentence,
        }
        return [features[name] for name in BRIDGE_FEATURES]

    def _bridge_query(self, bridge: Bridge) -> Query:
        names = {bridge.name}
        entities, number = self._index.entities, bridge.entity
        if number is not None and entities.entity(number, "doc_count") > 1:
            others = map(name_phrase, [entities.entity(number, "name"), *entities.entity(number, "aliases")])
            names.update(other for other in others if other not in bridge.name)  # a part is too ambiguous
        return Query.disjunction_max_query(
            [any_of([phrase_query(name), phrase_query(name, "title")]) for name in sorted(names)]
        )

    def _label(self, fact: Statement) -> str:
        return name_phrase(self._index.snapshot.schema.relations[fact.predicate].label)

    def _rarity(self, name: str, entity: int | None = None) -> float:
        """From 1 for a name in one passage, to 0 for a hub."""
        count = self._text.frequency(name)
        if entity is not None:
            count = max(count, int(self._index.entities.array("entities", "doc_count")[entity]))
        return 1 - math.log(max(count, 1)) / math.log(max(self._text.size, 1_000))

    def _share(self, name: str, words: str) -> float:
        """How much of a name, by the rarity of its terms, is among the words."""
        terms = name.split()
        if not any(held := [f" {term} " in words for term in terms]):
            return 0.0
        weights = [idf(self._text, term) for term in terms]
        return sum(weight for weight, has in zip(weights, held, strict=True) if has) / sum(weights)

    def _similarities(self, text: str, targets: Sequence[Candidate]) -> np.ndarray:
        if self._index.vectors is None:
            return np.zeros(len(targets))
        addresses = [target.address for target in targets]
        return _SIMILARITY_SCALE * self._index.vectors.similarities(self._embed(text), addresses)

    def _fetch(self, query: Query, limit: int) -> list[Candidate]:
        return self._read(self._text.best(query, limit))

    def _read(self, addresses: list[Address]) -> list[Candidate]:
        for address in addresses:
            if address not in self._candidates:
                self._candidates[address] = Candidate(address, self.question, self._index)
        return [self._candidates[address] for address in addresses]


def _words(terms: Iterable[str], field: str = "words") -> Query:
    return any_of(phrase_query(term, field) for term in terms)


def _unique(candidates: Iterable[Candidate]) -> list[Candidate]:
    return list(dict.fromkeys(candidates))
