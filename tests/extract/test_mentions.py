from itertools import pairwise, product

import numpy as np
import pytest

from kgpipe.extract.decoding.mentions import decode_mentions


def decode(tokenizer, text, probabilities):
    (window,) = tokenizer.windows(text)
    logits = np.zeros((len(window.token_ids), len(probabilities[0])))
    logits[window.word_tokens] = np.log(probabilities)
    return [mention[:3] for mention in decode_mentions(window, logits)]


@pytest.mark.parametrize("seed", range(20))
def test_mentions_are_those_of_the_likeliest_valid_tagging(tokenizer, seed):
    tags = np.random.default_rng(seed).dirichlet([1, 1, 1], 6)
    valid = (path for path in product(range(3), repeat=6) if (0, 2) not in pairwise((0, *path)))
    best = max(valid, key=lambda path: tags[range(6), path].prod())
    expected = [
        (start, next(end for end in range(start + 1, 7) if (*best, 0)[end] != 2), 0)
        for start in range(6)
        if best[start] == 1
    ]
    assert decode(tokenizer, "b c d e f g", tags) == expected


def test_doubt_about_the_type_does_not_split_a_name(tokenizer):
    tags = [[0.34, 0.35, 0.005, 0.3, 0.005], [0.38, 0.005, 0.24, 0.005, 0.37]]
    assert decode(tokenizer, "Acme Oslo", tags) == [(0, 2, 1)]


def test_a_mention_does_not_run_from_a_heading_into_the_text(tokenizer):
    inside = [0.01, 0.09, 0.9]
    assert decode(tokenizer, "History\n\nAda", [inside] * 3) == [(0, 1, 0), (2, 3, 0)]


def test_a_mention_does_not_end_on_what_joins_it_to_the_next_word(tokenizer):
    outside, begin, inside = np.eye(3) + 0.01
    assert decode(tokenizer, "Acme - Oslo and * Lima", [begin, inside, begin, inside, begin, outside]) == [
        (0, 1, 0),
        (2, 3, 0),
    ]


def test_an_article_alone_is_no_mention(tokenizer):
    _, begin, inside = np.eye(3) + 0.01
    assert decode(tokenizer, "The Hague The a An", [begin, inside, begin, begin, begin]) == [
        (0, 2, 0),
        (4, 5, 0),
    ]
