"""A labelled document as the model sees it: windows, with a label for each word and each pair."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.layout import WordSpan
from kgpipe.extract.model.tokens import Window, WindowTokenizer
from kgpipe.labelled.document import LabelledDocument, Triple
from kgpipe.records import ASSERTED, STATUSES

NO_TAG = -100  # cross-entropy's ignore_index


class Facts(NamedTuple):
    triples: np.ndarray  # [facts, 3]: subject cluster, object cluster, relation
    confidences: np.ndarray  # [facts], below 1 for a teacher's
    evidence: np.ndarray  # [facts, sentences]
    statuses: np.ndarray  # [facts, statuses], true for each that the labels allow
    undecided: np.ndarray  # [n, 3], as `triples`


@dataclass(frozen=True)
class LabelledWindow:
    window: Window
    mentions: list[WordSpan]
    clusters: np.ndarray  # [mentions], numbered in order of first mention
    facts: Facts
    labelled: np.ndarray  # [relations], true for those that were looked for
    labelled_types: np.ndarray  # [types]
    complete: bool  # whether a relation that is not listed is false

    @property
    def tags(self) -> np.ndarray:
        """[tokens]: O, or B or I of a type, on each word's first token."""
        word_tokens = self.window.word_tokens
        tags = np.full(len(self.window.token_ids), NO_TAG, np.int64)
        tags[word_tokens] = 0
        for mention in self.mentions:
            tags[word_tokens[mention.start : mention.end]] = 2 + 2 * mention.type
            tags[word_tokens[mention.start]] = 1 + 2 * mention.type
        return tags


def make_examples(
    document: LabelledDocument, complete: bool, tokenizer: WindowTokenizer, config: ModelConfig
) -> Iterator[LabelledWindow]:
    labelled = np.array([document.rules_on(None, name, None) for name in config.relations])
    labelled &= document.relations is not None
    labelled_types = np.array([name not in document.unlabelled_types for name in config.types])
    for window in tokenizer.windows(document.text):
        starts, ends = [word.start for word in window.words], [word.end for word in window.words]
        mentions: list[WordSpan] = []
        numbers: dict[int, int] = {}
        clusters = []
        for mention in document.mentions:
            first, last = bisect_right(ends, mention.start), bisect_left(starts, mention.end)
            # BIO tags cannot nest, so of two overlapping mentions the earlier and longer one stays.
            if first < last and (not mentions or mentions[-1].end <= first):
                mentions.append(WordSpan(first, last, config.types.index(mention.type)))
                clusters.append(numbers.setdefault(mention.cluster, len(numbers)))
        facts = _facts(document, numbers, window, config)
        yield LabelledWindow(
            window, mentions, np.array(clusters, np.int64), facts, labelled, labelled_types, complete
        )


def _facts(
    document: LabelledDocument, clusters: Mapping[int, int], window: Window, config: ModelConfig
) -> Facts:
    def numbered(triples: list[Triple]) -> np.ndarray:
        rows = [(clusters[s], clusters[o], config.relations.index(p)) for s, p, o in triples]
        return np.array(rows, np.int64).reshape(-1, 3)

    inside = [r for r in document.relations or () if {r.subject_cluster, r.object_cluster} <= clusters.keys()]
    triples = [(r.subject_cluster, r.predicate, r.object_cluster) for r in inside]
    undecided = [(s, p, o) for s, p, o in sorted(document.undecided) if s in clusters and o in clusters]
    allowed = [(r.status,) if document.has_statuses or r.status != "stated" else ASSERTED for r in inside]
    statuses = np.array([[status in own for status in STATUSES] for own in allowed], bool)
    starts, ends = zip(*window.sentences, strict=True)
    evidence = np.zeros((len(inside), len(starts)), bool)
    for row, relation in enumerate(inside):
        for span in relation.spans:
            evidence[row, bisect_right(ends, span.start) : bisect_left(starts, span.end)] = True
    confidences = np.array([relation.confidence for relation in inside], np.float32)
    return Facts(
        numbered(triples), confidences, evidence, statuses.reshape(-1, len(STATUSES)), numbered(undecided)
    )
