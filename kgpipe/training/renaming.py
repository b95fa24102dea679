"""Copies of labelled documents in which entities bear the names of others, for a teacher to relate.

A student that sees a sentence with one set of names learns the names. With many, it learns the sentence.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from kgpipe.records import Mention
from kgpipe.tag.tokens import word_shape
from kgpipe.training.labelled import LabelledDocument

_RENAMED_SHARE = 0.6
_COMMON_FROM = 5  # documents; a country should not stand in for a village


class _Entity(NamedTuple):
    names: tuple[str, ...]  # the longest first
    likeness: Hashable  # entities that agree in this can stand in for each other


def renamed_copies(documents: Sequence[LabelledDocument], copies: int) -> list[LabelledDocument]:
    """They keep mentions and clusters, but no relations, which new names may have made false."""
    counts = Counter(name for document in documents for name in {m.text for m in document.mentions})
    entities = [_entities(document, counts) for document in documents]
    stand_ins = defaultdict(list)
    for of_document in entities:
        for entity in of_document.values():
            stand_ins[entity.likeness].append(entity.names)
    renamed = []
    for copy in range(copies):
        chance = random.Random(copy)
        for document, of_document in zip(documents, entities, strict=True):
            taken = {mention.text for mention in document.mentions}
            new_names: dict[tuple[int, str], str] = {}
            for cluster, entity in of_document.items():
                names = chance.choice(stand_ins[entity.likeness])
                if chance.random() < _RENAMED_SHARE and taken.isdisjoint(names):
                    taken.update(names)
                    new_names |= {(cluster, old): new for old, new in zip(entity.names, names, strict=True)}
            renamed.append(_rename(document, new_names))
    return renamed


def _entities(document: LabelledDocument, counts: Counter[str]) -> dict[int, _Entity]:
    """Those whose mentions touch no other's, by cluster."""
    mentions, roles = defaultdict(list), defaultdict(set)
    for mention in document.mentions:
        mentions[mention.cluster].append(mention)
    for relation in document.relations or ():
        roles[relation.object_cluster].add(relation.predicate)
    for index, mention in enumerate(document.mentions):
        for later in document.mentions[index + 1 :]:
            if later.start >= mention.end:
                break
            mentions.pop(mention.cluster, None)
            mentions.pop(later.cluster, None)
    entities = {}
    for cluster, (first, *others) in mentions.items():
        names = sorted({m.text for m in (first, *others)}, key=lambda name: (-len(name), name))
        likeness = (
            first.type,
            frozenset(roles[cluster]),
            _word_before(document.text, first.start),
            counts[first.text] >= _COMMON_FROM,
            word_shape(first.text.partition(" ")[0] or " "),
            tuple(shorter in longer for longer, shorter in pairwise(names)),
        )
        entities[cluster] = _Entity(tuple(names), likeness)
    return entities


def _word_before(text: str, offset: int) -> str:
    """Of a name or a word with punctuation, only the punctuation."""
    *_, word = ["", *text[max(0, offset - 30) : offset].split()]
    return word if word.islower() and word.isalpha() else word[-1:] * (not word[-1:].isalnum())


def _rename(document: LabelledDocument, new_names: dict[tuple[int, str], str]) -> LabelledDocument:
    text, shift = document.text, 0
    mentions: list[Mention] = []
    for mention in document.mentions:
        name = new_names.get((mention.cluster, mention.text), mention.text)
        start = mention.start + shift
        text = text[:start] + name + text[mention.end + shift :]
        shift += len(name) - len(mention.text)
        mentions.append(replace(mention, start=start, end=start + len(name), text=name))
    return LabelledDocument(document.doc_id, text, tuple(mentions), None)
