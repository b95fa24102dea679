"""Corpora whose people, organisations and places have gold links: DWIE, Wiki-Fair, and small cases."""

import gzip
import json
import zlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.labelled.docred import join_tokens
from kgpipe.records import Span

_DWIE_TYPES = frozenset({"type::person", "type::organization", "type::location"})
_WIKI_FAIR_TYPES = frozenset({"Q215627", "Q43229", "Q27096213"})  # person, organization, geographic entity
_LAYOUTS = "DWIE with its links, Wiki-Fair's JSON Lines, or a corpus in the layout of ECB+"


@dataclass(frozen=True)
class LinkedDocument:
    doc_id: str
    text: str
    entities: dict[str, list[Span]]  # the mentions of each link


def read_linked(path: Path) -> list[LinkedDocument]:
    """`path` is a file, perhaps gzipped, or a folder of them."""
    files = sorted(path.glob("*.json*")) if path.is_dir() else [path]
    documents = []
    for file in files:
        for number, record in enumerate(_records(file)):
            try:
                if "documents" in record:
                    documents += _parse_case(record)
                else:
                    parse = _parse_wiki_fair if "text" in record else _parse_dwie
                    parse = _parse_dwie_spans if "relations" in record and "text" in record else parse
                    documents.append(LinkedDocument(f"{file.name}:{number}", *parse(record)))
            except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
                raise KgpipeError(
                    f"Document {number + 1} of {file} lacks or misuses a field ({error}). Give {_LAYOUTS}."
                ) from error
    if not any(document.entities for document in documents):
        raise KgpipeError(f"{path} links no person, organisation or place. Give {_LAYOUTS}.")
    return documents


def by_case(documents: list[LinkedDocument]) -> list[list[LinkedDocument]]:
    """The documents of each small case."""
    return [list(case) for _, case in groupby(documents, lambda d: d.doc_id.rpartition("/")[0])]


def _records(file: Path) -> list[Any]:
    try:
        data = file.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        text = data.decode(json.detect_encoding(data)).strip()
        if text.startswith("["):
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise KgpipeError(f"{file} cannot be read: {error}. Give {_LAYOUTS}.") from error


def _parse_case(record: dict[str, Any]) -> list[LinkedDocument]:
    """A few texts, and groups of (text number, name): one entity within a group, and another in each."""
    documents = [
        LinkedDocument(f"{record['name']}/{i}", text, {}) for i, text in enumerate(record["documents"])
    ]
    for group, members in enumerate(record["entities"]):
        for number, name in members:
            start = documents[number].text.index(name)
            documents[number].entities.setdefault(f"{record['name']}/{group}", []).append(
                Span(start, start + len(name))
            )
    return documents


def _parse_dwie(record: dict[str, Any]) -> tuple[str, dict[str, list[Span]]]:
    text = ""
    places: list[list[Span]] = []
    for sentence in record["sents"]:
        places.append([])
        breaks = [i + 1 for i, token in enumerate(sentence) if "\n" in token]
        for start, end in zip([0, *breaks], [*breaks, len(sentence)], strict=True):
            line, (spans,) = join_tokens([sentence[start:end]])
            places[-1] += [Span(len(text) + span.start, len(text) + span.end) for span in spans]
            text += line + "\n"
    entities = defaultdict(list)
    for mentions, link in zip(record["vertexSet"], record["links"], strict=True):
        if link and mentions[0]["type"] in _DWIE_TYPES:
            for mention in mentions:
                tokens, (start, end) = places[mention["sent_id"]], mention["pos"]
                entities[link].append(Span(tokens[start].start, tokens[end - 1].end))
    return text, dict(entities)


def _parse_dwie_spans(record: dict[str, Any]) -> tuple[str, dict[str, list[Span]]]:
    entities = defaultdict[str, list[Span]](list)
    for entity in record["entities"]:
        if entity["link"] and not _DWIE_TYPES.isdisjoint(f"type::{name}" for name in entity["types"]):
            entities[entity["link"]] += map(Span._make, entity["mentions"])
    return record["text"], dict(entities)


def _parse_wiki_fair(record: dict[str, Any]) -> tuple[str, dict[str, list[Span]]]:
    text = record["text"]
    entities = defaultdict(list)
    for label in record["labels"]:
        span = Span(*label["span"])
        # A label with a parent is another reading of that parent's span.
        is_main = label.get("parent") is None and not label.get("optional")
        is_name = label["entity_id"].startswith("Q") and not text[span.start : span.end].islower()
        if is_main and is_name and not _WIKI_FAIR_TYPES.isdisjoint(label["type"].split("|")):
            entities[label["entity_id"]].append(span)
    return text, dict(entities)
