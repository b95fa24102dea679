"""Which of two records is the later, and whether their texts are about the same things."""

import re
import zlib
from array import array
from datetime import UTC, datetime
from typing import NamedTuple

from kgpipe.text.sentences import SENTENCE_OPENERS

_NUMBERED = re.compile(r"[vr]?(\d{1,30}(?:\.\d{1,30})*)", re.ASCII | re.IGNORECASE)
_SKETCHED_CHARACTERS = 4_000
_SKETCH_SIZE = 32
# Of the names in the text that has fewer. Stories on one subject share some, and a correction nearly all.
_RELATED = 0.34
_CORRECTED = 0.6


class Revision(NamedTuple):
    """Each is empty where the record does not give it. Times are ISO 8601."""

    version: str = ""
    updated: str = ""
    date: str = ""


def compare(ours: Revision, theirs: Revision) -> int:
    """Above 0 if ours is later, by the first field that both have and that tells them apart; else 0."""
    return (
        _compare_versions(ours.version, theirs.version)
        or _compare_times(ours.updated, theirs.updated)
        or _compare_times(ours.date, theirs.date)
    )


def _compare_versions(*versions: str) -> int:
    """2.10 comes after 2.9. A word or a hash has no order."""
    numbered = [match[1] for match in map(_NUMBERED.fullmatch, versions) if match]
    if len(numbered) < 2:
        return 0
    ours, theirs = ([*map(int, re.sub(r"(\.0+)+\Z", "", number).split("."))] for number in numbered)
    return (ours > theirs) - (ours < theirs)


def _compare_times(ours: str, theirs: str) -> int:
    """At the coarser one's precision. A time with no zone is taken to be in UTC."""
    if (length := min(len(ours), len(theirs))) <= len("YYYY-MM-DD"):
        return (ours[:length] > theirs[:length]) - (ours[:length] < theirs[:length])
    a, b = (time.replace(tzinfo=time.tzinfo or UTC) for time in map(datetime.fromisoformat, (ours, theirs)))
    return (a > b) - (a < b)


def sketch(text: str) -> bytes:
    """The least hashes of the names and numbers in the text's opening; of all words, if it has no case."""
    words = set(re.findall(r"\w\w+", text[:_SKETCHED_CHARACTERS]))
    names = {word for word in words - SENTENCE_OPENERS if word[0].isdigit() or word.lower() not in words}
    hashes = {zlib.crc32(word.lower().encode()) for word in (names if len(names) > 1 else words)}
    return array("I", sorted(hashes)[:_SKETCH_SIZE]).tobytes()


def are_related(ours: bytes, theirs: bytes) -> bool:
    return _overlap(ours, theirs) >= _RELATED


def is_correction(ours: bytes, theirs: bytes) -> bool:
    return _overlap(ours, theirs) >= _CORRECTED


def _overlap(*sketches: bytes) -> float:
    lists = [array("I", data) for data in sketches]
    # A full sketch says nothing of the hashes beyond its last.
    limit = min((hashes[-1] for hashes in lists if len(hashes) == _SKETCH_SIZE), default=1 << 32)
    ours, theirs = ({value for value in hashes if value <= limit} for hashes in lists)
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 1.0
