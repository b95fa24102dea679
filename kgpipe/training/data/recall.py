"""Estimates the recall of incomplete labels, by comparing relation frequencies with complete ones."""

from collections import Counter
from collections.abc import Sequence

from kgpipe.errors import KgpipeError
from kgpipe.training.data.datasets import Documents

_PRIOR_FACTS = 5  # pseudo-counts that smooth a rare relation's recall towards the overall one
_LOWEST, _HIGHEST = 0.05, 0.9


def count_recall(documents: Documents, relations: Sequence[str]) -> list[float]:
    """The share for each relation, and last for all of them. Both sets must be of one kind of text."""
    true, true_mentions = _count(documents, complete=True)
    listed, listed_mentions = _count(documents, complete=False)
    scale = listed_mentions / true_mentions
    overall = listed.total() / scale / true.total()
    shares = [
        (listed[name] / scale + _PRIOR_FACTS * overall) / (true[name] + _PRIOR_FACTS) for name in relations
    ]
    return [min(max(share, _LOWEST), _HIGHEST) for share in (*shares, overall)]


def _count(documents: Documents, complete: bool) -> tuple[Counter[str], int]:
    """Facts by relation, and mentions."""
    labelled = {
        document.text: document
        for data, own in documents.items()
        if data.complete == complete and not data.teacher
        for document in own
        if document.relations is not None
    }.values()
    facts = Counter(relation.predicate for document in labelled for relation in document.relations or ())
    if not facts:
        raise KgpipeError(
            "count_recall compares complete labels with incomplete ones, but the recipe has no relations "
            f"in data with complete = {str(complete).lower()} and no teacher."
        )
    return facts, sum(len(document.mentions) for document in labelled)
