"""Coreference chains, and the measures of their lexical diversity in Zhukova, Hamborg and Gipp (2022)."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from kgpipe.link.concepts.lemmas import STOP_WORDS, is_punctuation

_EVENT_TYPES = ("ACTION", "NEG", "EVENT", "MISC")


@dataclass(frozen=True, slots=True)
class ChainMention:
    doc_id: str
    topic: str
    subtopic: str
    sentence: int
    start: int  # in tokens of the sentence; for a built graph, in code points of the document
    end: int  # excluded
    words: tuple[str, ...]
    chain: str
    type: str  # empty where the corpus gives none
    head: str
    head_lemma: str
    head_given: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def is_event(self) -> bool:
        return self.type == "ACT" or self.type.startswith(_EVENT_TYPES)


def group_mentions(
    mentions: Iterable[ChainMention], key: Callable[[ChainMention], Hashable]
) -> list[list[ChainMention]]:
    groups = defaultdict(list)
    for mention in mentions:
        groups[key(mention)].append(mention)
    return list(groups.values())


def gold_chains(mentions: Iterable[ChainMention]) -> list[list[ChainMention]]:
    return group_mentions(mentions, lambda mention: mention.chain)


def same_lemma_chains(mentions: Iterable[ChainMention], fold_case: bool = True) -> list[list[ChainMention]]:
    """The baseline of Cybulska and Vossen (2014): mentions corefer if their heads have one lemma."""
    return group_mentions(
        mentions, lambda mention: mention.head_lemma.lower() if fold_case else mention.head_lemma
    )


def unique_head_lemmas(chain: Iterable[ChainMention]) -> int:
    return len(same_lemma_chains(chain))


def phrasing_diversity(chain: Sequence[ChainMention]) -> float:
    """The paper's PD_c = (sum of |U_h| / |P_h|) * (sum of |U_h|) / |M_c|, over the chain's head words h.

    A mention of stop words alone, such as a pronoun, is no phrase, and counts only in |M_c|.
    """
    if len(chain) == 1:
        return 1.0
    phrases = defaultdict(list)
    for mention in chain:
        if phrase := _phrase(mention):
            phrases[mention.head].append(phrase)
    variety = sum(len(set(group)) / len(group) for group in phrases.values())
    return variety * sum(len(set(group)) for group in phrases.values()) / len(chain)


def _phrase(mention: ChainMention) -> frozenset[str]:
    # The published figures drop stop words in lower case only: "The memo" and "the memo" are two phrases.
    return frozenset(word for word in mention.words if word not in STOP_WORDS and not is_punctuation(word))
