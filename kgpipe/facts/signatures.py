"""A few bytes that tell a copy of a text from an independent one, so that no text need be shuffled.

A claim's signature is a one-byte MinHash (Li and König 2010) of its document's word triples,
followed by a hash of each long sentence of its evidence. The first finds reprints and light edits;
the second finds a passage quoted inside another text.
"""

import re
import zlib
from collections.abc import Iterable

import numpy as np

from kgpipe.text.normalizing import normalize

SLOTS = 48
_WORDS_TOO_MANY_FOR_CHANCE = 12
# Estimated Jaccard similarities. Changing every fifth word of a text leaves about 0.25.
_UNRELATED, _COPY = 0.15, 0.3
_WORDS_AT_ONCE = 20_000
_WORD = re.compile(r"\w+")
_ACCENT = re.compile("[\u0300-\u036f]")


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser: the same on every platform and version, unlike a seeded generator."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


_MULTIPLIERS = _mix(np.arange(1, SLOTS + 1, dtype=np.uint64)) | np.uint64(1)


def document_signature(text: str) -> bytes:
    hashes = [zlib.crc32(word.encode()) for word in _words(text)]
    words = np.array(hashes + [0] * (3 - len(hashes)), dtype=np.uint64)
    triples = _mix(_mix(_mix(words[:-2]) + words[1:-1]) + words[2:])
    least = [
        (triples[start : start + _WORDS_AT_ONCE, None] * _MULTIPLIERS).min(axis=0)
        for start in range(0, len(triples), _WORDS_AT_ONCE)
    ]
    return _mix(np.min(least, axis=0)).astype(np.uint8).tobytes()


def sentence_signature(sentence: str) -> bytes:
    """Empty for a sentence so short that two writers might both have come to it."""
    words = _words(sentence)
    if len(words) < _WORDS_TOO_MANY_FOR_CHANCE:
        return b""
    return zlib.crc32(" ".join(words).encode()).to_bytes(4, "big")


def independence(signature: bytes, others: Iterable[bytes]) -> float:
    """From 0, for a copy of any of the others, to 1, for a text unrelated to them all."""
    slots = int.from_bytes(signature[:SLOTS], "big")
    sentences = _sentences(signature)
    most_shared = 0
    for other in others:
        if not sentences.isdisjoint(_sentences(other)):
            return 0.0
        differences = slots ^ int.from_bytes(other[:SLOTS], "big")
        most_shared = max(most_shared, differences.to_bytes(SLOTS, "big").count(0))
    return min(1.0, max(0.0, (_COPY - most_shared / SLOTS) / (_COPY - _UNRELATED)))


def _sentences(signature: bytes) -> set[bytes]:
    return {signature[start : start + 4] for start in range(SLOTS, len(signature), 4)}


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = _ACCENT.sub("", normalize("NFKD", text))
    return _WORD.findall(text.lower())
