"""Scores against corpora that have relations of their own, to which ours are mapped."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kgpipe.evaluation.metrics.confidence import auroc, calibration_error
from kgpipe.evaluation.metrics.scores import Score
from kgpipe.labelled.document import Triple
from kgpipe.records import Extraction, Span


class Judgement(NamedTuple):
    """Whether a predicted fact is right, or whether a gold one, which has no confidence, was found."""

    relation: str
    matched: bool
    confidence: float | None = None


@dataclass(frozen=True)
class MappedDocument(ABC):
    doc_id: str
    text: str

    @abstractmethod
    def judge(self, extraction: Extraction) -> Iterator[Judgement]: ...


def mapped_relations(extraction: Extraction, mapping: Mapping[str, str]) -> dict[Triple, float]:
    """With their best confidence. `mapping` lists ours for each of theirs, with `~` where the ends swap."""
    theirs = {predicate: name for name, predicates in mapping.items() for predicate in predicates.split()}
    mapped = {}
    for relation in sorted(extraction.relations, key=lambda relation: relation.confidence):
        if name := theirs.get(relation.predicate):
            mapped[relation.subject_cluster, name, relation.object_cluster] = relation.confidence
        if name := theirs.get(f"~{relation.predicate}"):
            mapped[relation.object_cluster, name, relation.subject_cluster] = relation.confidence
    return mapped


def overlapping_clusters(extraction: Extraction, span: Span) -> set[int]:
    return {m.cluster for m in extraction.mentions if m.start < span.end and span.start < m.end}


def score_mapped(
    documents: Sequence[MappedDocument], extractions: Iterable[Extraction]
) -> dict[str, float | None]:
    by_relation: defaultdict[str, Score] = defaultdict(Score)
    judged = []
    for document, extraction in zip(documents, extractions, strict=True):
        for relation, matched, confidence in document.judge(extraction):
            if confidence is None:
                by_relation[relation] += Score(0, 0, matched, 1)
            else:
                by_relation[relation] += Score(matched, 1, 0, 0)
                judged.append((confidence, matched))
    total = sum(by_relation.values(), Score())
    shares = {"precision": total.precision, "recall": total.recall, "f1": total.f1}
    shares |= {f"{name.lower()}_f1": score.f1 for name, score in sorted(by_relation.items())}
    return {
        "documents": len(documents),
        **{name: round(100 * share, 2) for name, share in shares.items()},
        "calibration_error": calibration_error(judged),
        "auroc": auroc(judged),
    }
