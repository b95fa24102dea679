"""Passages that are labelled with claims."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kgpipe.errors import KgpipeError
from kgpipe.extract.claims.passages import ClaimTokenizer, Passage
from kgpipe.records import Mention

FALSE, OPEN = "false", "open"  # an open claim is taught neither way
HOLDS = "holds"  # stated or ended
_MAX_TOKENS = 260


class NamedRelation(NamedTuple):
    says: list[str]
    symmetric: bool
    bundled: bool


class Label(NamedTuple):
    status: str
    sentences: list[int]  # any of them states it


@dataclass(frozen=True)
class Example:
    passage: Passage
    claims: dict[str, dict[tuple[int, int], Label]]  # by a relation's name or wording, then by its ends
    complete: frozenset[str]  # the relations in which a claim that is not listed is false

    def true_claims(self) -> list[tuple[str, int, int]]:
        """Denied and uncertain ones too."""
        return [
            (relation, *ends)
            for relation, labels in self.claims.items()
            for ends, label in labels.items()
            if label.status not in (FALSE, OPEN)
        ]

    def label(self, relation: str, subject: int, target: int) -> Label:
        return self.claims.get(relation, {}).get((subject, target), Label(FALSE, []))


def read_relations(path: Path) -> dict[str, NamedRelation]:
    return {name: NamedRelation(**fields) for name, fields in json.loads(_read(path)).items()}


def read_examples(
    path: Path, tokenizer: ClaimTokenizer, relations: Mapping[str, NamedRelation]
) -> list[Example]:
    examples = (_example(json.loads(line), tokenizer, relations) for line in _read(path).splitlines())
    return [
        e for e in examples if len(set(e.passage.clusters)) > 1 and len(e.passage.tokens.ids) <= _MAX_TOKENS
    ]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise KgpipeError(f"Cannot read {path}: {error.strerror}. See labels/README.md.") from error


def _example(
    record: dict[str, Any], tokenizer: ClaimTokenizer, relations: Mapping[str, NamedRelation]
) -> Example:
    text = record["text"]
    mentions = [Mention(start, end, text[start:end], *rest) for start, end, *rest in record["mentions"]]
    passage = tokenizer.passage(tokenizer.sentences(text, mentions))
    clusters, starts = set(passage.clusters), [span.start for span in passage.sentences]
    naming = {cluster: set(passage.sentences_naming(cluster).tolist()) for cluster in clusters}
    claims: defaultdict[str, dict[tuple[int, int], Label]] = defaultdict(dict)
    for subject, relation, target, status, offsets in record["claims"]:
        if {subject, target} <= clusters:
            stating = (
                np.searchsorted(starts, offsets, side="right") - 1
                if offsets
                else naming[subject] & naming[target]
            )
            claims[relation][subject, target] = label = Label(status, sorted(stating))
            if relation in relations and relations[relation].symmetric:
                claims[relation].setdefault((target, subject), label)
    return Example(passage, dict(claims), frozenset(record["complete"]))
