"""The table by which Zhukova, Hamborg and Gipp (2022) compare cross-document corpora."""

from collections.abc import Sequence
from statistics import fmean

from kgpipe.evaluation.chains import (
    ChainMention,
    gold_chains,
    group_mentions,
    phrasing_diversity,
    same_lemma_chains,
    unique_head_lemmas,
)
from kgpipe.evaluation.metrics.coreference import score_coreference

WITHOUT_SINGLETONS = "_without_singletons"


def chain_statistics(mentions: Sequence[ChainMention]) -> dict[str, float]:
    """Counts, then each measure with and without singletons. A measure of no chains is 0."""
    chains = gold_chains(mentions)
    longer = [chain for chain in chains if len(chain) > 1]
    events = sum(mention.is_event for mention in mentions)
    counts = {
        "topics": len({mention.topic for mention in mentions}),
        "subtopics": len({mention.subtopic for mention in mentions}),
        "documents_with_mentions": len({mention.doc_id for mention in mentions}),
        "mentions": len(mentions),
        "event_mentions": events,
        "entity_mentions": len(mentions) - events,
        "heads_found_by_rule": sum(not mention.head_given for mention in mentions),
        "chains": len(chains),
        "singletons": len(chains) - len(longer),
    }
    without = {name + WITHOUT_SINGLETONS: value for name, value in _measures(longer).items()}
    return counts | _measures(chains) | without


def _measures(chains: list[list[ChainMention]]) -> dict[str, float]:
    sizes = [len(chain) for chain in chains]
    diversities = [phrasing_diversity(chain) for chain in chains]
    subtopics = group_mentions((mention for chain in chains for mention in chain), lambda m: m.subtopic)
    return {
        "average_chain_size": _mean(sizes),
        "unique_head_lemmas": _mean([unique_head_lemmas(chain) for chain in chains]),
        "phrasing_diversity": _mean(diversities, weights=sizes),
        "phrasing_diversity_unweighted": _mean(diversities),
        "same_lemma_conll_f1": 100 * _mean([_baseline(mentions) for mentions in subtopics]),
    }


def _baseline(mentions: list[ChainMention]) -> float:
    # The published baseline tells "President" from "president", though its count of lemmas does not.
    return score_coreference(gold_chains(mentions), same_lemma_chains(mentions, fold_case=False)).conll_f1


def _mean(values: Sequence[float], weights: Sequence[float] | None = None) -> float:
    return fmean(values, weights) if values else 0.0
