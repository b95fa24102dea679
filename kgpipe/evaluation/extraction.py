"""Scores extractions against labelled documents. Mentions match by their exact offsets."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from kgpipe.evaluation.metrics.confidence import auroc, calibration_error
from kgpipe.evaluation.metrics.coreference import CoreferenceScores, score_coreference
from kgpipe.evaluation.metrics.scores import Score, score_sets
from kgpipe.labelled.document import LabelledDocument, Triple
from kgpipe.records import ASSERTED, Extraction, Mention, Relation, Span
from kgpipe.schema import Schema
from kgpipe.text.sentences import segment

NamedFact = tuple[str, str, str]


def as_built(extraction: Extraction, schema: Schema, min_confidence: float) -> Extraction:
    """With only the relations that a build keeps."""
    types = {mention.cluster: mention.type for mention in extraction.mentions}
    relations = tuple(
        relation
        for relation in extraction.relations
        if relation.confidence >= min_confidence
        and schema.allows(types[relation.subject_cluster], relation.predicate, types[relation.object_cluster])
    )
    return replace(extraction, relations=relations)


def named_facts(mentions: Iterable[Mention], relations: Iterable[Relation]) -> list[set[NamedFact]]:
    """Each relation under all names of its two clusters, which is how Ign F1 knows a fact from training."""
    names = defaultdict(set)
    for mention in mentions:
        names[mention.cluster].add(mention.text)
    return [
        {(head, r.predicate, tail) for head in names[r.subject_cluster] for tail in names[r.object_cluster]}
        for r in relations
    ]


def without_job_titles(document: LabelledDocument, schema: Schema) -> LabelledDocument:
    """An extraction has them neither as mentions nor in relations."""
    titles = {name for name, entity_type in schema.types.items() if entity_type.kind == "job_title"}
    mentions = tuple(mention for mention in document.mentions if mention.type not in titles)
    clusters = {mention.cluster for mention in mentions}
    relations = document.relations and tuple(r for r in document.relations if r.object_cluster in clusters)
    return replace(document, mentions=mentions, relations=relations)


class GoldIndex:
    def __init__(self, document: LabelledDocument) -> None:
        self.clusters = _clusters(document.mentions)
        self.evidence: defaultdict[Triple, list[Span]] = defaultdict(list)
        self._document = document
        for relation in (r for r in document.relations or () if r.status in ASSERTED):
            self.evidence[relation.subject_cluster, relation.predicate, relation.object_cluster] += (
                relation.spans
            )
        self._clusters_at = defaultdict(set)
        for mention in document.mentions:
            self._clusters_at[Span(mention.start, mention.end)].add(mention.cluster)

    def matches(self, subject: Iterable[Span], predicate: str, target: Iterable[Span]) -> set[Triple]:
        """The gold relations whose clusters each share a mention with these."""
        return self._triples(subject, predicate, target) & self.evidence.keys()

    def rules_on(self, subject: Iterable[Span], predicate: str, target: Iterable[Span]) -> bool:
        """Whether the labels can tell that this is wrong."""
        triples = [(None, predicate, None), *self._triples(subject, predicate, target)]
        return all(self._document.rules_on(*triple) for triple in triples)

    def _triples(self, subject: Iterable[Span], predicate: str, target: Iterable[Span]) -> set[Triple]:
        heads, tails = (
            {c for span in side for c in self._clusters_at.get(span, ())} for side in (subject, target)
        )
        return {(head, predicate, tail) for head in heads for tail in tails}


@dataclass
class ExtractionScores:
    training_facts: frozenset[NamedFact] = frozenset()
    documents: int = 0
    mention: Score = field(default_factory=Score)
    coreference: CoreferenceScores = field(default_factory=CoreferenceScores)
    strict: Score = field(default_factory=Score)
    lenient: Score = field(default_factory=Score)
    evidence: Score = field(default_factory=Score)
    evidence_baseline: Score = field(default_factory=Score)
    right_from_training: int = 0
    judged: list[tuple[float, bool]] = field(default_factory=list)  # confidence, and leniently right

    def add(self, document: LabelledDocument, extraction: Extraction) -> None:
        gold, clusters = GoldIndex(document), _clusters(extraction.mentions)
        self.documents += 1
        self.mention += score_sets(set().union(*gold.clusters.values()), set().union(*clusters.values()))
        self.coreference += score_coreference(gold.clusters.values(), clusters.values())
        if document.relations is None:
            return
        wanted = {
            (gold.clusters[head], predicate, gold.clusters[tail]) for head, predicate, tail in gold.evidence
        }
        sentences = sentence_spans(document.text)
        names = named_facts(extraction.mentions, extraction.relations)
        given, found, right, judged = set(), set(), 0, 0
        for relation, relation_names in zip(extraction.relations, names, strict=True):
            subject, target = clusters[relation.subject_cluster], clusters[relation.object_cluster]
            fact = (subject, relation.predicate, target)
            matches = gold.matches(*fact)
            if not matches and not gold.rules_on(*fact):
                continue
            judged += 1
            given.add(fact)
            self.right_from_training += fact in wanted and not relation_names.isdisjoint(self.training_facts)
            found |= matches
            right += bool(matches)
            self.judged.append((relation.confidence, bool(matches)))
            if support := sentences_at(sentences, [s for match in matches for s in gold.evidence[match]]):
                self.evidence += score_sets(support, sentences_at(sentences, relation.spans))
                self.evidence_baseline += score_sets(support, sentences_at(sentences, [*subject, *target]))
        self.strict += score_sets(wanted, given)
        self.lenient += Score(right, judged, len(found), len(gold.evidence))

    def report(self) -> dict[str, float | None]:
        """F1, precision and recall in percent. None marks what this data cannot measure."""
        seen = self.right_from_training
        unseen = replace(self.strict, right=self.strict.right - seen, predicted=self.strict.predicted - seen)
        labelled, supported = self.strict.gold > 0, self.evidence.gold > 0
        shares = {
            "mention_f1": self.mention.f1,
            "muc_f1": self.coreference.muc.f1,
            "b_cubed_f1": self.coreference.b_cubed.f1,
            "ceaf_f1": self.coreference.ceaf.f1,
            "coreference_f1": self.coreference.conll_f1,
            "relation_precision": self.strict.precision if labelled else None,
            "relation_recall": self.strict.recall if labelled else None,
            "relation_f1": self.strict.f1 if labelled else None,
            "relation_ign_f1": unseen.f1 if labelled and self.training_facts else None,
            "lenient_precision": self.lenient.precision if labelled else None,
            "lenient_recall": self.lenient.recall if labelled else None,
            "lenient_f1": self.lenient.f1 if labelled else None,
            "evidence_f1": self.evidence.f1 if supported else None,
            "evidence_baseline_f1": self.evidence_baseline.f1 if supported else None,
        }
        return {
            "documents": self.documents,
            **{name: None if share is None else round(100 * share, 2) for name, share in shares.items()},
            "calibration_error": calibration_error(self.judged),
            "auroc": auroc(self.judged),
        }


def score_extractions(
    documents: Sequence[LabelledDocument],
    extractions: Iterable[Extraction],
    training: Iterable[LabelledDocument] = (),
) -> dict[str, float | None]:
    seen = (
        facts for document in training for facts in named_facts(document.mentions, document.relations or ())
    )
    scores = ExtractionScores(frozenset().union(*seen))
    for document, extraction in zip(documents, extractions, strict=True):
        scores.add(document, extraction)
    return scores.report()


def sentence_spans(text: str) -> list[Span]:
    return [Span(words[0].start, words[-1].end) for paragraph in segment(text) for words in paragraph]


def sentences_at(sentences: Sequence[Span], spans: Sequence[Span]) -> set[int]:
    return {
        number
        for span in spans
        for number, sentence in enumerate(sentences)
        if span.start < sentence.end and sentence.start < span.end
    }


def _clusters(mentions: Iterable[Mention]) -> dict[int, frozenset[Span]]:
    spans = defaultdict(set)
    for mention in mentions:
        spans[mention.cluster].add(Span(mention.start, mention.end))
    return {cluster: frozenset(members) for cluster, members in spans.items()}
