"""Groups the phrases of one story into concepts, as the annotators of NewsWCL50 did."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kgpipe.link.concepts import encoder
from kgpipe.link.concepts.heads import find_head
from kgpipe.link.concepts.lemmas import content_words
from kgpipe.link.concepts.nations import nation_named_in

# Chosen on topics 0 to 2 of NewsWCL50.
_PHRASE_WEIGHT = 0.6
_HEAD_WEIGHT = 0.2
_SAME_HEAD_WEIGHT = 0.2
_SAME_NATION_BONUS = 0.2
_MIN_SIMILARITY = 0.27
# A distance so great that no average over a block's pairs brings it below the threshold.
_NEVER = 1e12


class Phrase(NamedTuple):
    """What concept mode sees of a mention. Mentions with one phrase are always in one concept."""

    words: tuple[str, ...]  # without stop words and punctuation
    head_lemma: str
    nation: str  # the one country that it names, or empty

    @property
    def text(self) -> str:
        return " ".join(self.words)


def phrase_of(words: Sequence[str]) -> Phrase:
    return Phrase(
        tuple(content_words(words) or words), find_head(words).lemma.lower(), nation_named_in(words)
    )


def group_phrases(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """Average-linkage clustering of the distinct phrases, in time and memory quadratic in their number."""
    distinct = sorted(set(phrases))
    if len(distinct) < 2:
        return [distinct] if distinct else []
    tree = linkage(squareform(_distances(distinct), checks=False), method="average")
    groups = defaultdict(list)
    for phrase, label in zip(distinct, fcluster(tree, 1 - _MIN_SIMILARITY, "distance"), strict=True):
        groups[label].append(phrase)
    return list(groups.values())


def _distances(phrases: list[Phrase]) -> np.ndarray:
    heads = np.array([phrase.head_lemma for phrase in phrases])
    nations = np.array([phrase.nation for phrase in phrases])
    both_national = np.outer(nations != "", nations != "")
    same_nation = nations[:, None] == nations
    similarity = (
        _PHRASE_WEIGHT * _cosines([phrase.text for phrase in phrases])
        + _HEAD_WEIGHT * _cosines([phrase.head_lemma for phrase in phrases])
        + _SAME_HEAD_WEIGHT * (heads[:, None] == heads)
        + _SAME_NATION_BONUS * (both_national & same_nation)
    )
    return np.where(both_national & ~same_nation, _NEVER, np.maximum(1 - similarity, 0))


def _cosines(texts: list[str]) -> np.ndarray:
    vectors = np.array([encoder.embed(text) for text in texts], dtype=np.float64)
    return vectors @ vectors.T
