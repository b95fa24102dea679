"""Labels from a teacher model: for text that has none, and for the gaps in incomplete ones."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgpipe.evaluation.extraction import as_built
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import ModelInfo
from kgpipe.labelled.document import LabelledDocument, Triple
from kgpipe.records import Extraction, Mention, Relation, Span
from kgpipe.schema import Schema
from kgpipe.training.data.examples import make_examples

_DOCUMENTS_PER_FILE = 64
_FLOOR = 0.04  # a student learns from near misses that no graph would keep
_PRIOR_FACTS = 5  # pseudo-counts that smooth a rare relation's recall towards the overall one
_HIGHEST_RECALL = 0.9


def teach(
    documents: Sequence[LabelledDocument],
    teacher: ModelInfo,
    load: Callable[[], Predictor],
    store: Path,
    schema: Schema | None = None,
) -> list[LabelledDocument]:
    """Keeps the existing labels, and adds the teacher's relations as soft labels if `schema` has them."""
    extractions = _stored_extractions(documents, teacher, load, store)
    proposed = [
        _in_own_clusters(document, as_built(extraction, teacher.schema, 0))
        for document, extraction in zip(documents, extractions, strict=True)
    ]
    recall = label_recall(documents, proposed)
    titles = frozenset(name for name, type_ in teacher.schema.types.items() if type_.kind == "job_title")
    shared = {name for name in teacher.config.relations if schema is None or name in schema.relations}
    taught = []
    for document, proposal in zip(documents, proposed, strict=True):
        known = {_triple(relation): relation for relation in document.relations or ()}
        for relation in (r for r in proposal.relations or () if r.predicate in shared):
            looked_for = document.relations is not None and document.rules_on(*_triple(relation))
            missed = 1 - recall[relation.predicate] if looked_for else 1
            # Bayes: the higher the labels' recall, the less likely a fact that they omit.
            true_and_missed = relation.confidence * missed
            confidence = true_and_missed / (true_and_missed + 1 - relation.confidence)
            known.setdefault(_triple(relation), replace(relation, confidence=confidence))
        taught.append(
            replace(
                proposal,
                relations=tuple(known.values()),
                labelled_in=None if document.labelled_in is None else document.labelled_in.union(shared),
                has_statuses=document.has_statuses or (teacher.config.statuses and not document.relations),
                # An extraction keeps job titles apart from its mentions.
                unlabelled_types=document.unlabelled_types | (frozenset() if document.mentions else titles),
            )
        )
    return taught


def label_recall(
    documents: Sequence[LabelledDocument], proposed: Sequence[LabelledDocument]
) -> defaultdict[str, float]:
    """For each relation, the share of true facts that the labels list, if the teacher is calibrated."""
    listed: defaultdict[str, float] = defaultdict(float)
    expected: defaultdict[str, float] = defaultdict(float)
    for document, proposal in zip(documents, proposed, strict=True):
        if document.relations is not None:
            known = set(map(_triple, document.relations))
            for relation in (r for r in proposal.relations or () if document.rules_on(*_triple(r))):
                listed[relation.predicate] += relation.confidence * (_triple(relation) in known)
                expected[relation.predicate] += relation.confidence**2
    overall = sum(listed.values()) / sum(expected.values()) if expected else 0
    shares = {
        name: (listed[name] + _PRIOR_FACTS * overall) / (expected[name] + _PRIOR_FACTS) for name in expected
    }
    return defaultdict(float, {name: min(share, _HIGHEST_RECALL) for name, share in shares.items()})


def _triple(relation: Relation) -> Triple:
    return relation.subject_cluster, relation.predicate, relation.object_cluster


def _stored_extractions(
    documents: Sequence[LabelledDocument], teacher: ModelInfo, predictor: Callable[[], Predictor], store: Path
) -> Iterator[Extraction]:
    """Kept in `store`, so that a resumed run does not compute them again."""
    store.mkdir(exist_ok=True)
    for start in range(0, len(documents), _DOCUMENTS_PER_FILE):
        batch = documents[start : start + _DOCUMENTS_PER_FILE]
        given = [[doc.text, *map(_fields, doc.mentions)] if doc.mentions else doc.text for doc in batch]
        key = json.dumps([teacher.fingerprint, _FLOOR, given])
        path = store / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
        if not path.exists():
            unfinished = path.with_suffix(".partial")
            unfinished.write_text(json.dumps(_extract(predictor(), batch), default=_fields))
            unfinished.replace(path)
        for mentions, relations, _, withheld, _ in json.loads(path.read_text()):
            yield Extraction(
                tuple(Mention(*fields) for fields in mentions),
                tuple(
                    Relation(s, p, o, c, tuple(Span(*span) for span in spans), status)
                    for s, p, o, c, spans, status in relations + withheld
                ),
            )


def _fields(record: Any) -> list[Any]:
    """What `dataclasses.astuple` gives, without its deep copies, which take longer than a GPU's labels."""
    return [getattr(record, name) for name in record.__slots__]


def _extract(predictor: Predictor, documents: Sequence[LabelledDocument]) -> list[Extraction]:
    predictor.floor = _FLOOR
    types = set(predictor.config.types)
    familiar = [bool(doc.mentions) and {m.type for m in doc.mentions} <= types for doc in documents]
    cases = list(zip(documents, familiar, strict=True))
    others = iter(predictor.extract([document.text for document, known in cases if not known]))
    related = iter(_relate(predictor, [document for document, known in cases if known]))
    return [next(related if known else others) for known in familiar]


def _relate(predictor: Predictor, documents: Sequence[LabelledDocument]) -> list[Extraction]:
    """The teacher is given the labelled entities, so that a name it would miss costs no relation."""
    by_document = [
        list(make_examples(replace(document, relations=None), True, predictor.tokenizer, predictor.config))
        for document in documents
    ]
    examples = [example for own in by_document for example in own]
    found = predictor.candidates(
        [example.window for example in examples],
        [example.mentions for example in examples],
        [example.clusters for example in examples],
    )
    return [
        predictor.stitch(document.text, [example.window for example in own], found)
        for document, own in zip(documents, by_document, strict=True)
    ]


def _in_own_clusters(document: LabelledDocument, extraction: Extraction) -> LabelledDocument:
    """The document with the teacher's relations alone, between its own entities if it has any."""
    if not document.mentions:
        return replace(document, mentions=extraction.mentions, relations=extraction.relations)
    gold_at = {(mention.start, mention.end): mention.cluster for mention in document.mentions}
    votes: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for mention in extraction.mentions:
        if (mention.start, mention.end) in gold_at:
            votes[mention.cluster][gold_at[mention.start, mention.end]] += 1
    gold_of = {cluster: counts.most_common(1)[0][0] for cluster, counts in votes.items()}
    moved: dict[Triple, Relation] = {}
    for relation in sorted(extraction.relations, key=lambda relation: -relation.confidence):
        subject, target = gold_of.get(relation.subject_cluster), gold_of.get(relation.object_cluster)
        if subject is not None and target is not None and subject != target:
            triple = (subject, relation.predicate, target)
            moved.setdefault(triple, replace(relation, subject_cluster=subject, object_cluster=target))
    return replace(document, relations=tuple(moved.values()))
