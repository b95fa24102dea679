"""Joins the windows of one text into its extraction."""

from collections import Counter, defaultdict
from itertools import compress

import numpy as np

from kgpipe.extract.decoding.candidates import Candidates, choose_evidence, logistic
from kgpipe.extract.decoding.datelines import dateline_clusters
from kgpipe.extract.decoding.name_index import NameIndex
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.tokens import Window
from kgpipe.records import ASSERTED, STATUSES, Extraction, JobTitle, Mention, Relation, Span, Status
from kgpipe.schema import Schema


class Stitcher:
    """Takes a text's windows in order. Where two overlap, each supplies the mentions of its own half."""

    def __init__(self, text: str, config: ModelConfig, schema: Schema, floor: float) -> None:
        self._text, self._config, self._schema, self._floor = text, config, schema, floor
        self._kinds = [schema.types[name].kind for name in config.types]
        self._names = NameIndex()
        self._clusters = 0
        self._seen: dict[Span, int] = {}  # the previous window's mentions, and their clusters
        self._kept: list[tuple[Span, int, int]] = []  # span, type, cluster
        self._relations: dict[tuple[int, int, int], tuple[float, tuple[Span, ...], Status]] = {}
        self._owned_from = 0  # the offset from which the next window supplies the mentions
        self._tokens = 0

    def add(self, found: Candidates, following: Window | None) -> None:
        window = found.window
        self._tokens += len(window.token_ids)
        spans = found.spans
        if following is None and not self._clusters:
            numbers = list(range(len(spans)))  # the text's only window
        else:
            numbers = self._join_clusters(found, spans)
        clusters = [numbers[cluster] for cluster in found.clusters.tolist()]
        self._seen = dict(zip(spans, clusters, strict=True))
        boundary = len(self._text)
        if following:
            boundary = (following.words[0].start + window.words[-1].end) // 2
            boundary = max(boundary, following.words[0].start)
        for span, mention, cluster in zip(spans, found.mentions, clusters, strict=True):
            if self._owned_from <= span.start < boundary:
                self._kept.append((span, mention.type, cluster))
        self._owned_from = max(boundary, self._kept[-1][0].end if self._kept else 0)
        if len(found.triples):
            self._add_relations(found, numbers)

    def _join_clusters(self, found: Candidates, spans: list[Span]) -> list[int]:
        """For each of the window's clusters, the text's cluster that it continues or starts."""
        members = defaultdict(list)
        for index, cluster in enumerate(found.clusters.tolist()):
            members[cluster].append(index)
        numbers, entries = [], []
        for indices in members.values():
            mentions = [found.mentions[index] for index in indices]
            names = [[word.form for word in found.window.words[m.start : m.end]] for m in mentions]
            kind = self._kinds[_commonest([mention.type for mention in mentions])]
            shared = [self._seen[spans[index]] for index in indices if spans[index] in self._seen]
            overlapping = _commonest(shared) if shared else None
            # Many people hold one title, so its words do not identify a cluster.
            number = overlapping if kind == "job_title" else self._names.find(names, kind, overlapping)
            if number is None:
                number, self._clusters = self._clusters, self._clusters + 1
            numbers.append(number)
            if kind != "job_title":
                entries.append((number, names, kind))
        # Only now, so that names never overrule what the model decided within one window.
        for entry in entries:
            self._names.add(*entry)
        return numbers

    def _add_relations(self, found: Candidates, numbers: list[int]) -> None:
        calibration = self._config.calibration
        confidences = logistic(found.confidence_features, calibration.confidence).round(4)
        wanted = confidences >= self._floor
        for cluster in dateline_clusters(found, self._kinds):
            wanted &= found.triples[:, 1] != cluster
        kept = np.flatnonzero(wanted)
        evidence = choose_evidence(
            logistic(found.evidence_features[kept], calibration.evidence),
            [found.named[ends] for ends in found.triples[kept, :2].T],
        )
        eligible = found.asserted[:, None] == [status in ASSERTED for status in STATUSES]
        statuses = (found.statuses * eligible).argmax(axis=1)
        for (subject, target, relation), confidence, status, chosen in zip(
            *(column[kept].tolist() for column in (found.triples, confidences, statuses)),
            evidence.tolist(),
            strict=True,
        ):
            key = (numbers[subject], relation, numbers[target])
            earlier = self._relations.get(key)
            if key[0] != key[2] and (
                earlier is None
                or self._rank(confidence, STATUSES[status]) > self._rank(earlier[0], earlier[2])
            ):
                sentences = tuple(compress(found.window.sentences, chosen))
                self._relations[key] = (confidence, sentences, STATUSES[status])

    def _rank(self, confidence: float, status: Status) -> tuple[bool, float]:
        """An uncertain relation in one window does not override what another states."""
        return confidence >= 0.5 and status != "uncertain", confidence

    def extraction(self) -> Extraction:
        types = defaultdict(list)
        titles: dict[int, tuple[Span, str]] = {}
        for span, mention_type, cluster in self._kept:
            if self._kinds[mention_type] == "job_title":
                titles.setdefault(cluster, (span, self._config.types[mention_type]))
            else:
                types[cluster].append(mention_type)
        numbers = {cluster: number for number, cluster in enumerate(types)}
        names = {cluster: self._config.types[_commonest(votes)] for cluster, votes in types.items()}
        mentions = tuple(
            Mention(start, end, self._text[start:end], names[cluster], numbers[cluster])
            for (start, end), mention_type, cluster in self._kept
            if self._kinds[mention_type] != "job_title"
        )
        relations = [
            Relation(numbers[subject], self._config.relations[relation], numbers[target], *support)
            for (subject, relation, target), support in sorted(self._relations.items())
            if subject in numbers and target in numbers
        ]
        job_titles = {
            (titles[target][0], numbers[subject]): (confidence, status == "ended")
            for (subject, relation, target), (confidence, _, status) in sorted(
                self._relations.items(), key=lambda item: item[1]
            )
            if subject in numbers
            and target in titles
            and target not in numbers
            and status in ASSERTED
            and self._schema.allows(names[subject], self._config.relations[relation], titles[target][1])
        }
        return Extraction(
            mentions,
            tuple(relation for relation in relations if relation.status in ASSERTED),
            self._tokens,
            tuple(relation for relation in relations if relation.status not in ASSERTED),
            tuple(JobTitle(*span, bearer, *rest) for (span, bearer), rest in sorted(job_titles.items())),
        )


def _commonest(values: list[int]) -> int:
    return values[0] if len(values) == 1 else Counter(values).most_common(1)[0][0]
