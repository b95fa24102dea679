"""Mends the ends of names that a model cuts short: the "Jr." of a son, the "++" of C++, "Curie, Marie"."""

import re
from dataclasses import replace

from kgpipe.link.names.folding import fold
from kgpipe.link.names.keys import core_of
from kgpipe.link.names.lexicon import vocabulary
from kgpipe.link.profiles.demonyms import renumbered
from kgpipe.records import Extraction, Mention
from kgpipe.schema import Schema

_GENERATION = re.compile(r",?\s(?:Jr|Sr|Jnr|Snr)\b")
_INITIAL = re.compile(r" [A-Z]\.\Z")
_SYMBOLS = re.compile(r"(?:\+\+|#)(?![\w+#])")
_STRAY_ENDING = re.compile(r"(?<=\w)\s+(?:in|at|on|for|from|to)$")
_ENTRY_END = re.compile(r"(?: [A-Z])?(?:\.| \()")  # of a name in a bibliography


def mend_spans(text: str, extraction: Extraction, schema: Schema) -> Extraction:
    mentions: list[Mention] = []
    absorbed: dict[int, int] = {}
    for previous, mention in zip((None, *extraction.mentions), extraction.mentions, strict=False):
        kind = schema.types[mention.type].kind
        if mentions and kind == "person" and _continues(text, mentions[-1], mention):
            absorbed[mention.cluster] = mentions[-1].cluster
            mentions[-1] = _ending_at(text, mentions[-1], max(mention.end, mentions[-1].end))
            continue
        if previous and previous.end <= mention.start < mentions[-1].end:
            mentions[-1] = _ending_at(text, mentions[-1], previous.end)  # the suffix is another mention's
        if suffix := (_GENERATION if kind == "person" else _SYMBOLS).match(text, mention.end):
            mention = _ending_at(text, mention, suffix.end())
        elif kind in ("organization", "place") and (stray := _STRAY_ENDING.search(mention.text)):
            mention = _ending_at(text, mention, mention.start + stray.start())
        mentions.append(mention)
    if not absorbed:
        return replace(extraction, mentions=tuple(mentions))
    left = {mention.cluster for mention in mentions}
    return renumbered(extraction, mentions, {old: new for old, new in absorbed.items() if old not in left})


def _ending_at(text: str, mention: Mention, end: int) -> Mention:
    return replace(mention, end=end, text=text[mention.start : end])


def _continues(text: str, previous: Mention, mention: Mention) -> bool:
    if previous.type != mention.type:
        return False
    if previous.end > mention.start:
        return bool(_GENERATION.fullmatch(f" {mention.text.rstrip('.')}"))
    if text[previous.end : mention.start] == " ":  # one name, taken for two
        return bool(fold(previous.text) in vocabulary().given_names or _INITIAL.search(previous.text))
    written = text[previous.start : mention.end]
    opens_line = text[max(0, previous.start - 1) : previous.start] in "\n"
    is_pair = text[previous.end : mention.start] == ", " and " " not in previous.text
    is_entry = opens_line and is_pair and _ENTRY_END.match(text, mention.end)
    return bool(is_entry) and "," not in core_of(written, "person")
