"""A candidate entity: the profiles of one name that seem to be one thing, summed up in bounded space."""

import marshal
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from kgpipe.link.profiles.marks import Mark, are_kept_apart
from kgpipe.link.profiles.profile import Profile
from kgpipe.link.profiles.traits import Trait

Member = tuple[str, int, str]  # doc_id, cluster, name
Traits = dict[str, dict[str, float]]  # slot, value, summed strength
K = TypeVar("K", str, tuple[str, str])

# Further members only count: by now the candidate is known well enough, and each then costs the same.
_TRAIT_SOURCES = 32
_CONTEXT_SOURCES = 8
_PROMINENT = 0.25  # a value with less than this share of the strongest one's strength is taken for noise
_ALWAYS = 3  # an index always gives its first candidates, which are the best known
_BY_CLUES = 3
_PER_CLUE = 4


class Context(NamedTuple):
    documents: set[str]
    neighbours: set[str]
    words: set[str]
    topic: dict[str, float]  # each term's share of the documents


class Candidate:
    def __init__(self, profile: Profile, marks: Iterable[Mark] = ()) -> None:
        self.id = ""  # given when the candidate is complete; a larger candidate has a greater one
        self.anchor: Member = (profile.doc_id, profile.cluster, profile.forms[0][0])
        self.key, self.shape, self.kind = profile.key, profile.shape, profile.kind
        self.type = profile.type
        self.size = 1
        self.marks, self.iris = frozenset(marks), frozenset[str]()
        self.traits: Traits = {}
        _add_traits(self.traits, profile.traits)
        self.sources = [(profile.doc_id, profile.neighbours, profile.words, profile.topic)]
        self._prominent: Traits | None = self.traits
        self._context: Context | None = None

    def absorb(self, other: "Candidate") -> None:
        if self.size < _TRAIT_SOURCES or other.size > 1:
            for slot, values in other.traits.items():
                _add_traits(self.traits, ((slot, value, strength) for value, strength in values.items()))
            self._prominent = None
        if len(self.sources) < _CONTEXT_SOURCES:
            self.sources = (self.sources + other.sources)[:_CONTEXT_SOURCES]
            self._context = None
        self.size += other.size
        if other.marks or other.iris:
            self.marks, self.iris = self.marks | other.marks, self.iris | other.iris

    @property
    def prominent_traits(self) -> Traits:
        if self._prominent is None:
            self._prominent = {}
            for slot, values in self.traits.items():
                least = _PROMINENT * max(values.values())
                self._prominent[slot] = {value: s for value, s in values.items() if s >= least}
        return self._prominent

    def share_of(self, slot: str, value: str) -> float:
        """A trait's mean strength over the members that were read for traits."""
        return self.prominent_traits.get(slot, {}).get(value, 0.0) / min(self.size, _TRAIT_SOURCES)

    @property
    def context(self) -> Context:
        if self._context is None and len(self.sources) == 1:
            doc_id, neighbours, words, topic = self.sources[0]
            named = set(neighbours.split("|")) if neighbours else set()
            self._context = Context({doc_id}, named, set(words.split()), dict.fromkeys(topic.split(), 1.0))
        elif self._context is None:
            documents, all_neighbours, all_words, topics = zip(*self.sources, strict=True)
            terms = Counter(" ".join(topics).split())
            self._context = Context(
                set(documents),
                set("|".join(all_neighbours).split("|")) - {""},
                set(" ".join(all_words).split()),
                {term: count / len(topics) for term, count in terms.items()},
            )
        return self._context

    def differs_in_kind(self, other: "Candidate") -> str | None:
        """The two kinds. A text may have put one of them right where the model typed both alike."""
        if self.kind == other.kind or self.type == other.type:
            return None
        return "/".join(sorted((self.kind, other.kind)))

    def is_barred_from(self, other: "Candidate") -> bool:
        """By the user's word: a cannot-link, or two entries of the catalogue."""
        if self.iris and other.iris and self.iris.isdisjoint(other.iris):
            return True
        return bool(self.marks) and are_kept_apart(self.marks, other.marks)

    def pack(self) -> bytes:
        named = self.id, self.anchor, self.key, self.shape, self.kind, self.type
        return marshal.dumps((named, self.size, self.marks, self.iris, self.sources, self.prominent_traits))

    @classmethod
    def unpack(cls, packed: bytes) -> "Candidate":
        candidate = cls.__new__(cls)
        named, candidate.size, candidate.marks, candidate.iris, candidate.sources, candidate.traits = (
            marshal.loads(packed)
        )
        candidate.id, candidate.anchor, candidate.key, candidate.shape, candidate.kind, candidate.type = named
        candidate._prominent, candidate._context = candidate.traits, None
        return candidate


class CandidateIndex:
    """Selects the candidates worth scoring in a large block, so that it costs linear time."""

    def __init__(self, candidates: Iterable[Candidate] = ()) -> None:
        self.candidates = list(candidates)
        self._by_clue: dict[str, list[int]] = defaultdict(list)
        self._indexed = 0

    def likeliest(self, candidate: Candidate) -> Iterable[int]:
        """Positions in `candidates`, which may grow between calls."""
        if len(self.candidates) <= _ALWAYS + _BY_CLUES:
            return range(len(self.candidates))
        for position in range(max(self._indexed, _ALWAYS), len(self.candidates)):
            for clue in _clues(self.candidates[position]):
                if len(sharing := self._by_clue[clue]) < _PER_CLUE:
                    sharing.append(position)
        self._indexed = len(self.candidates)
        shared = Counter([position for clue in _clues(candidate) for position in self._by_clue.get(clue, ())])
        ranked = sorted([(-count, position) for position, count in shared.items()])
        return [*range(_ALWAYS), *(position for _, position in ranked[:_BY_CLUES])]


def _clues(candidate: Candidate) -> set[str]:
    """From its first profile alone, so that they are the same whenever the candidate is indexed."""
    doc_id, neighbours, words, topic = candidate.sources[0]
    clues = {doc_id, *neighbours.split("|"), *words.split(), *topic.split()[:8], *candidate.key.split()}
    return clues - {""}


def commonest(counts: dict[K, int]) -> K:
    """A tie is broken by the keys, so that the order of counting does not matter."""
    if len(counts) == 1:
        return next(iter(counts))
    return min(counts, key=lambda key: (-counts[key], key))


def _add_traits(traits: Traits, added: Iterable[Trait]) -> None:
    for slot, value, strength in added:
        values = traits.setdefault(slot, {})
        values[value] = values.get(value, 0.0) + strength
