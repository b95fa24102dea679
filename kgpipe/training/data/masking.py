"""Masks words in training, so that over many epochs a model learns from context and not from names."""

from dataclasses import replace

import numpy as np

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.tokens import WindowTokenizer
from kgpipe.training.data.examples import LabelledWindow


def mask_token(tokenizer: WindowTokenizer) -> int:
    for name in ("[MASK]", "<mask>"):
        if (token := tokenizer.tokenizer.token_to_id(name)) is not None:
            return token
    raise KgpipeError("masked_words needs an encoder with a [MASK] or <mask> token. Leave that key out.")


def mask_words(
    example: LabelledWindow, share: float, token: int, random: np.random.Generator
) -> LabelledWindow:
    """A masked word keeps its shape, its length in tokens and its labels."""
    window = example.window
    token_ids = window.token_ids.copy()
    lengths = np.diff(window.word_tokens, append=len(token_ids) - 1)
    token_ids[1:-1][np.repeat(random.random(len(lengths)) < share, lengths)] = token
    return replace(example, window=replace(window, token_ids=token_ids))
