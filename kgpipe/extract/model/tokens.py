"""From a text to the encoder's input. Training and prediction share this code."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np
from tokenizers import Tokenizer

from kgpipe.extract.model.windows import MAX_NAMES, MAX_TOKENS, Outline, cut_windows
from kgpipe.records import Span
from kgpipe.text.cohesion import cohesion, opens_with_pronoun
from kgpipe.text.sentences import segment
from kgpipe.text.words import Word

WORD_SHAPES = 9  # 0 stands for a token that starts no word
_MAX_TOKENS_IN_WORD = 32
_MIN_WORDS_IN_CAPITALS = 4  # a shorter line in capitals may be acronyms


@dataclass(frozen=True)
class Window:
    words: list[Word]
    first_word: int  # its place among the text's words
    token_ids: np.ndarray  # [tokens], the special ones included
    shapes: np.ndarray  # [tokens]
    word_tokens: np.ndarray  # [words], each word's first token
    word_sentences: np.ndarray  # [words], counted from the window's first sentence
    sentences: list[Span]


def word_shape(form: str) -> int:
    """What an uncased encoder cannot see, and a hint at years."""
    if form.isdigit():
        return 1 if len(form) == 4 else 2
    if not form[0].isalnum():
        return 3
    if not form.isalpha():
        return 4
    if form.islower():
        return 5
    if form.istitle():
        return 6
    return 7 if form.isupper() else 8


def _lowered(sentence: list[Word]) -> list[str]:
    """Lower-cases a sentence in capitals. Neither form marks names, and encoders know lower case better."""
    forms = [word.form for word in sentence]
    if "".join(forms).isupper() and sum(map(str.isalpha, forms)) >= _MIN_WORDS_IN_CAPITALS:
        return [form.lower() for form in forms]
    return forms


class WindowTokenizer:
    def __init__(self, tokenizer: Tokenizer, lowers_capitals: bool = False) -> None:
        self._lowers_capitals = lowers_capitals
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self._opening, self._closing = tokenizer.encode("").ids
        self._encode_word = lru_cache(maxsize=1 << 16)(self._encode_new_word)
        self.marker = self._encode_word("*", True)[0][0]

    def _encode_new_word(self, form: str, spaced: bool) -> tuple[list[int], int]:
        ids = self.tokenizer.encode(" " + form if spaced else form, add_special_tokens=False).ids
        # The tokenizer drops a few characters, such as U+FFFD, but every word needs a token.
        return ids[:_MAX_TOKENS_IN_WORD] or self._encode_word("?", spaced)[0], word_shape(form)

    def windows(self, text: str) -> list[Window]:
        words: list[Word] = []
        forms: list[str] = []
        sentence_starts, paragraph_starts = [], []
        for paragraph in segment(text):
            if words and (words[-1].form[-1].isalnum() or words[-1].form == ")"):
                # A zero-width full stop keeps a heading or a list item from running into the next line.
                words.append(Word(".", words[-1].end, words[-1].end))
                forms.append(".")
            paragraph_starts.append(len(words))
            for sentence in paragraph:
                sentence_starts.append(len(words))
                words.extend(sentence)
                forms.extend(
                    _lowered(sentence) if self._lowers_capitals else (word.form for word in sentence)
                )
        previous_ends = [-1] + [word.end for word in words]
        encoded = [
            self._encode_word(form, word.start != end)
            for form, word, end in zip(forms, words, previous_ends, strict=False)
        ]
        token_offsets = [0, *accumulate(len(ids) for ids, _ in encoded)]
        sentence_of_word = np.searchsorted(sentence_starts, np.arange(len(words)), side="right")

        def window(part: range) -> Window:
            first, last = part.start, part.stop
            token_ids = [token for ids, _ in encoded[first:last] for token in ids]
            word_tokens = np.array(token_offsets[first:last]) - token_offsets[first] + 1
            shapes = np.zeros(len(token_ids) + 2, np.int64)
            shapes[word_tokens] = [shape for _, shape in encoded[first:last]]
            word_sentences = sentence_of_word[first:last] - sentence_of_word[first]
            ends = (first + np.bincount(word_sentences).cumsum()).tolist()
            return Window(
                words=words[first:last],
                first_word=first,
                token_ids=np.array([self._opening, *token_ids, self._closing], np.int64),
                shapes=shapes,
                word_tokens=word_tokens,
                word_sentences=word_sentences,
                sentences=[
                    Span(words[start].start, words[end - 1].end)
                    for start, end in zip([first, *ends], ends, strict=False)
                ],
            )

        # A name starts at every other word at most, so a text this short needs no outline.
        if token_offsets[-1] <= MAX_TOKENS and len(words) <= 2 * MAX_NAMES:
            return [window(range(len(words)))] if words else []
        outline = _outline(words, token_offsets, paragraph_starts, sentence_starts)
        return [window(part) for part in cut_windows(outline)]


def _outline(words: list[Word], tokens: list[int], paragraphs: list[int], sentences: list[int]) -> Outline:
    named = [word.form[0].isupper() or word.form[0].isdigit() for word in words]
    names = [0, *accumulate(now and not before for before, now in pairwise([False, *named]))]
    anaphoric = {start for start in paragraphs if opens_with_pronoun(words, start)}
    return Outline(tokens, names, paragraphs, sentences, cohesion(words, sentences), anaphoric)
