"""Concept mode on gold mentions."""

from collections.abc import Sequence

from kgpipe.evaluation.chains import ChainMention, group_mentions
from kgpipe.link.concepts.grouping import group_phrases, phrase_of


def concept_chains(mentions: Sequence[ChainMention]) -> list[list[ChainMention]]:
    """Groups one topic as a build groups one story. It reads only the words: no gold head, type or chain."""
    phrases = {mention.words: phrase_of(mention.words) for mention in mentions}
    concept = {
        phrase: number for number, group in enumerate(group_phrases(phrases.values())) for phrase in group
    }
    return group_mentions(mentions, lambda mention: concept[phrases[mention.words]])
