"""The plain text of the public corpora, into which the labels of `real/` point."""

import gzip
import json
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kgpipe.labelled.docred import join_tokens

_PLAIN = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "`": "'"}


def read_source(name: str, data: Path) -> dict[str, str]:
    """Texts by document id."""
    match name:
        case "wikinews":
            return {story["id"]: story["text"] for story in _records(data / "text/wikinews.jsonl.gz")}
        case "meantime":  # a headline, a date, and the story
            stories = _records(data / "meantime/documents.jsonl.gz")
            return {story["id"]: _prose(story["sents"], headings=2) for story in stories}
        case "gum":
            documents = _records(data / "gum/coref.jsonl.gz")
            return {document["title"]: _prose(document["sents"]) for document in documents}
        case "core":
            passages = enumerate(_records(data / "core/train.jsonl.gz"))
            return {str(number): _prose(passage["sents"]) for number, passage in passages}
        case "ecbplus":
            return _ecbplus(data / "ecbplus/ecbplus.tar.xz")
    raise ValueError(f"there is no corpus called {name}")


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def _prose(sentences: Iterable[Sequence[str]], headings: int = 0) -> str:
    """A sentence that ends with no stop, such as a heading, gets a paragraph to itself."""
    text = ""
    for number, tokens in enumerate(sentences):
        sentence, _ = join_tokens([[_PLAIN.get(token, token) for token in tokens]])
        text += sentence + (" " if number >= headings and sentence.endswith((*'.!?"”',)) else "\n\n")
    return text.strip()


def _ecbplus(path: Path) -> dict[str, str]:
    documents: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.endswith(".conll") and (file := archive.extractfile(member)):
                for row in (line.split("\t") for line in file.read().decode().splitlines()):
                    if len(row) == 5:
                        documents[row[0]][row[1]].append(row[3])
    return {
        name: _prose(tokens for tokens in sentences.values() if tokens[0] not in ("http", "https"))
        for name, sentences in documents.items()
    }
