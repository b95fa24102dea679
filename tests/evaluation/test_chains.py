import itertools

import pytest

from kgpipe.evaluation.chains import ChainMention, phrasing_diversity, same_lemma_chains
from kgpipe.evaluation.concepts import concept_chains
from kgpipe.evaluation.metrics.chain_statistics import chain_statistics

_POSITIONS = itertools.count()


def mention(text, chain="c", subtopic="s"):
    """The last word is the head, and its own lemma."""
    words, start = tuple(text.split()), next(_POSITIONS)
    return ChainMention("d", "t", subtopic, 0, start, start + 1, words, chain, "", words[-1], words[-1])


@pytest.mark.parametrize(
    ("texts", "diversity"),
    [
        (["he"], 1),
        (["Duarte", "Duarte"], 1 / 2 * 1 / 2),
        (["the mayor", "a , mayor"], 1 / 2 * 1 / 2),
        (["tall young mayor", "young tall mayor"], 1 / 2 * 1 / 2),
        (["Duarte", "mayor", "leader"], 3 * 3 / 3),
        (["Duarte", "Duarte", "Ines Duarte", "mayor"], (2 / 3 + 1) * 3 / 4),
        (["Duarte", "she"], 1 * 1 / 2),
    ],
)
def test_phrasing_diversity(texts, diversity):
    assert phrasing_diversity([mention(text) for text in texts]) == pytest.approx(diversity)


def test_the_baseline_is_scored_in_each_subtopic_and_averaged():
    # "bank" is two things, but in different subtopics. In the second, the baseline also joins a singleton.
    first = [mention("bank", "river", "a"), mention("bank", "river", "a")]
    second = [mention("bank", "firm", "b"), mention("bank", "firm", "b"), mention("bank", "lone", "b")]
    statistics = chain_statistics(first + second)
    muc, b_cubed, ceaf = 2 / 3, 2 * (5 / 9) / (1 + 5 / 9), 2 * 0.8 / 3
    assert statistics["same_lemma_conll_f1"] == pytest.approx(50 * (1 + (muc + b_cubed + ceaf) / 3))
    assert statistics["same_lemma_conll_f1_without_singletons"] == pytest.approx(100)
    assert (statistics["mentions"], statistics["chains"], statistics["singletons"]) == (5, 3, 1)
    assert statistics["phrasing_diversity"] == pytest.approx((4 * 0.25 + 1) / 5)
    assert statistics["phrasing_diversity_unweighted"] == pytest.approx((2 * 0.25 + 1) / 3)


def test_case_counts_in_the_published_baseline_but_not_in_lemmas():
    mentions = [mention("Mayor"), mention("mayor")]
    assert len(same_lemma_chains(mentions)) == 1
    assert chain_statistics(mentions)["unique_head_lemmas"] == 1
    assert chain_statistics(mentions)["same_lemma_conll_f1"] < 50


def test_no_mentions_give_zeros():
    assert set(chain_statistics([]).values()) == {0}


def test_concept_mode_reads_words_and_not_gold_chains():
    quake, tremor, peru = mention("the quake", "a"), mention("an earthquake", "b"), mention("Peru", "a")
    assert concept_chains([quake, tremor, peru]) == [[quake, tremor], [peru]]
