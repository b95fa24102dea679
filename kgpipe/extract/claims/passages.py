"""From a text and its mentions to the checker's input. Training and prediction share this code."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from kgpipe.records import Mention, Span
from kgpipe.text.sentences import segment

NO_ENTITY = -1
_PASSAGE_TOKENS = 170
_NAME_TOKENS = 6
_WORDING_TOKENS = 48  # between two names
_PLACEHOLDER = re.compile(r"(\{subject\}|\{object\})")
_PRONOUN = re.compile(r"\b(?:s?he|his|her|him|they|their|its)\b|^(?:it|the [a-z]+)\b", re.IGNORECASE)
_RETRACTION = re.compile(
    r"\b(?:den(?:y|ie|ial)|untrue|false|called off|fell through|cancel|abandon)", re.IGNORECASE
)
_AUTHOR = re.compile(r"\b(?:we|our|the (?:company|firm|group))\b", re.IGNORECASE)


class Tokens(NamedTuple):
    ids: np.ndarray
    entities: np.ndarray  # for each token, the cluster that it names


class Sentence(NamedTuple):
    span: Span
    ids: list[int]
    names: list[tuple[int, int, Mention]]  # each with its range of tokens


@dataclass(frozen=True)
class Passage:
    tokens: Tokens
    sentences: list[Span]
    token_sentences: np.ndarray
    mentions: list[Mention]  # in order of their clusters
    mention_tokens: np.ndarray  # [mentions, 2], a range each

    @property
    def clusters(self) -> np.ndarray:
        return np.array([mention.cluster for mention in self.mentions])

    def sentences_naming(self, cluster: int) -> np.ndarray:
        return np.unique(self.token_sentences[self.tokens.entities == cluster])

    def evidence(self, stating: int, subject: int, target: int) -> list[int]:
        """That sentence, and for an end that it does not name, the nearest that does, best an earlier one."""
        naming = (
            min(self.sentences_naming(end).tolist(), key=lambda n: (n > stating, abs(n - stating)))
            for end in (subject, target)
        )
        return sorted({stating, *naming})


class ClaimTokenizer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text
        self.tokenizer = tokenizer
        self._opening, self._closing = tokenizer.encode("").ids
        self._stop = tokenizer.encode("a.", add_special_tokens=False).ids[-1]
        self._ids = lru_cache(maxsize=1 << 14)(self._encode)

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(" ".join(text.split()), add_special_tokens=False).ids

    def sentences(self, text: str, mentions: Sequence[Mention]) -> list[Sentence]:
        """One that is longer than a passage comes in parts."""
        mentions = sorted(mentions, key=lambda mention: mention.start)
        starts, found = [mention.start for mention in mentions], []
        for words in (sentence for paragraph in segment(text) for sentence in paragraph):
            start, end = words[0].start, words[-1].end
            encoded = self.tokenizer.encode(re.sub(r"\s", " ", text[start:end]), add_special_tokens=False)
            all_ids, all_offsets = encoded.ids, encoded.offsets
            for first in range(0, len(all_ids), _PASSAGE_TOKENS):
                part = slice(first, first + _PASSAGE_TOKENS)
                ids, offsets = all_ids[part], all_offsets[part]
                lefts, rights = ([start + offset[side] for offset in offsets] for side in (0, 1))
                names = [
                    (bisect_right(rights, mention.start), bisect_left(lefts, mention.end), mention)
                    for mention in mentions[bisect_left(starts, lefts[0]) : bisect_left(starts, rights[-1])]
                ]
                # A full stop keeps a heading or a list item from running into the next line.
                stop = [self._stop] if text[rights[-1] - 1].isalnum() else []
                span = Span(lefts[0] + text[lefts[0]].isspace(), rights[-1])
                found.append(Sentence(span, ids + stop, [name for name in names if name[0] < name[1]]))
        return found

    def passage(self, sentences: Sequence[Sentence]) -> Passage:
        ids = [self._opening, *(token for sentence in sentences for token in sentence.ids), self._closing]
        lengths = [len(sentence.ids) for sentence in sentences]
        names = [
            (offset + first, offset + last, mention)
            for sentence, offset in zip(sentences, accumulate(lengths, initial=1), strict=False)
            for first, last, mention in sentence.names
        ]
        names.sort(key=lambda name: name[2].cluster)
        entities = np.full(len(ids), NO_ENTITY)
        for first, last, mention in names:
            entities[first:last] = mention.cluster
        return Passage(
            tokens=Tokens(np.array(ids), entities),
            sentences=[sentence.span for sentence in sentences],
            token_sentences=np.pad(np.repeat(np.arange(len(lengths)), lengths), 1, mode="edge"),
            mentions=[mention for _, _, mention in names],
            mention_tokens=np.array([name[:2] for name in names], int).reshape(-1, 2),
        )

    def passages(self, text: str, mentions: Sequence[Mention]) -> Iterator[Passage]:
        """Those that name two things. Each opens with the earlier sentences that its pronouns may need."""
        sentences = self.sentences(text, mentions)
        if sum(len(sentence.ids) for sentence in sentences) > _PASSAGE_TOKENS:
            # A quarter of news names nothing. Such a sentence seldom gives a fact, but may take one back.
            sentences = [s for s in sentences if s.names or _RETRACTION.search(text, *s.span)]
        organisations: Counter[int] = Counter()
        introductions: dict[int, int] = {}
        last_named = None
        for numbers in _runs([len(sentence.ids) for sentence in sentences]):
            own = [sentences[number] for number in numbers]
            clusters = {mention.cluster for sentence in own for _, _, mention in sentence.names}
            earlier = set()
            if last_named is not None and _PRONOUN.search(text[slice(*own[0].span)]):
                earlier.add(last_named)
            if organisations and _AUTHOR.search(text, own[0].span.start, own[-1].span.end):
                author = organisations.most_common(1)[0][0]
                if author not in clusters:
                    earlier.add(introductions[author])
            passage = self.passage([*(sentences[number] for number in sorted(earlier)), *own])
            if clusters and len(set(passage.clusters)) > 1:
                yield passage
            for number in numbers:
                for _, _, mention in sentences[number].names:
                    last_named = number
                    if mention.type == "ORG":
                        organisations[mention.cluster] += 1
                        introductions.setdefault(mention.cluster, number)

    def claim(self, says: str, passage: Passage, subject: int, target: int) -> Tokens:
        """Each end goes by its shortest name: the encoder is told which mentions are the same."""
        ends = []
        for cluster in (subject, target):
            names = (self._ids(mention.text) for mention in passage.mentions if mention.cluster == cluster)
            ends.append((min(names, key=len)[:_NAME_TOKENS], cluster))
        return self._filled(says, *ends)

    def with_evidence(self, claim: Tokens, passage: Passage, sentences: Sequence[int]) -> Tokens:
        """As an entailment model reads a premise and a hypothesis."""
        kept = np.isin(passage.token_sentences, sentences)
        kept[[0, -1]] = True
        return Tokens(
            np.concatenate([passage.tokens.ids[kept], claim.ids[1:], [self._closing]]),
            np.concatenate([passage.tokens.entities[kept], claim.entities[1:], [NO_ENTITY]]),
        )

    def pattern(self, says: str) -> Passage:
        """A wording as a passage about X and Y, in that order."""
        ids, entities = self._filled(says, (self._ids("X"), 0), (self._ids("Y"), 1))
        places = [np.flatnonzero(entities == end) for end in (0, 1)]
        return Passage(
            tokens=Tokens(np.append(ids, self._closing), np.append(entities, NO_ENTITY)),
            sentences=[Span(0, len(says))],
            token_sentences=np.zeros(len(ids) + 1, int),
            mentions=[Mention(0, 0, name, "", end) for end, name in enumerate("XY")],
            mention_tokens=np.array([(place[0], place[-1] + 1) for place in places]),
        )

    def _filled(self, says: str, subject: tuple[list[int], int], target: tuple[list[int], int]) -> Tokens:
        ids, entities = [self._opening], [NO_ENTITY]
        ends = {"{subject}": subject, "{object}": target}
        for part in _PLACEHOLDER.split(says.strip().removesuffix(".")):
            tokens, entity = ends.get(part) or (self._ids(part)[:_WORDING_TOKENS], NO_ENTITY)
            ids += tokens
            entities += [entity] * len(tokens)
        return Tokens(np.array(ids), np.array(entities))


def _runs(lengths: Sequence[int]) -> Iterator[range]:
    """Consecutive sentences that fit a passage."""
    start = size = 0
    for number, length in enumerate(lengths):
        if size and size + length > _PASSAGE_TOKENS:
            yield range(start, number)
            start, size = number, 0
        size += length
    if lengths:
        yield range(start, len(lengths))
