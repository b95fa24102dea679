"""A built graph as a corpus: each entity is a chain of its mentions."""

from functools import lru_cache

from kgpipe.evaluation.chains import ChainMention
from kgpipe.link.concepts.heads import find_head
from kgpipe.link.concepts.lemmas import tokenize
from kgpipe.serve.graph import Graph

_COLUMNS = ("doc_id", "start", "end", "text", "entity_id")


def graph_mentions(graph: Graph) -> list[ChainMention]:
    """The whole graph is one subtopic. Dates and numbers belong to no entity, and are left out."""
    mentions = []
    for batch in graph.table("mentions", _COLUMNS).drop_null().to_batches():
        for doc_id, start, end, text, entity_id in zip(*batch.to_pydict().values(), strict=True):
            words, head, head_lemma = _analyse(text)
            mentions.append(
                ChainMention(doc_id, "", "", 0, start, end, words, entity_id, "", head, head_lemma)
            )
    return mentions


@lru_cache(maxsize=100_000)
def _analyse(text: str) -> tuple[tuple[str, ...], str, str]:
    words = tokenize(text) or (text,)
    position, head_lemma = find_head(words)
    return words, words[position], head_lemma
