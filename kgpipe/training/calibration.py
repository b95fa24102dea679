"""Fits confidence, evidence and the default threshold on validation documents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgpipe.evaluation.extraction import GoldIndex, as_built, score_extractions, sentences_at
from kgpipe.extract.decoding.candidates import Candidates, lowest_score
from kgpipe.extract.decoding.clusters import sigmoid
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.config import Calibration
from kgpipe.extract.model.folder import CONFIDENCE_FLOOR
from kgpipe.labelled.document import LabelledDocument
from kgpipe.records import Span

_MIN_CASES = 20  # of each outcome; with fewer, the raw scores are the safer guess
_THRESHOLDS = [step / 20 for step in range(3, 17)]


def fit_logistic(features: Sequence[np.ndarray], outcomes: Sequence[bool]) -> tuple[float, ...] | None:
    """Newton's method with a light ridge. The intercept comes first."""
    y = np.array(outcomes, float)
    if min(y.sum(), (1 - y).sum()) < _MIN_CASES:
        return None
    x = np.column_stack([np.ones(len(y)), np.array(features, float)])
    weights, ridge = np.zeros(x.shape[1]), np.eye(x.shape[1])
    for _ in range(25):
        p = sigmoid(x @ weights)
        weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + ridge, x.T @ (p - y) + ridge @ weights)
    return tuple(weights.round(4).tolist())


def calibrate(
    predictor: Predictor, documents: Sequence[LabelledDocument], precision_weight: float = 1
) -> Calibration:
    documents = [document for document in documents if document.relations is not None]
    windows = [predictor.tokenizer.windows(document.text) for document in documents]

    def calibrated_by(calibration: Calibration) -> Predictor:
        config = replace(predictor.config, calibration=calibration)
        return Predictor(config, predictor.schema, predictor.tokenizer, predictor.backend)

    def fit_after(earlier: Calibration) -> tuple[Calibration, list[list[Candidates]]]:
        candidates = [list(calibrated_by(earlier).candidates(parts)) for parts in windows]
        return _fit_regressions(predictor, documents, candidates), candidates

    fitted, candidates = fit_after(Calibration())
    if lowest_score(fitted, CONFIDENCE_FLOOR) < lowest_score(Calibration(), CONFIDENCE_FLOOR):
        fitted, candidates = fit_after(fitted)  # users will get weaker candidates than the first fit saw
    calibrated = calibrated_by(fitted)
    extractions = [
        calibrated.stitch(document.text, parts, iter(found))
        for document, parts, found in zip(documents, windows, candidates, strict=True)
    ]

    def f_score(threshold: float) -> float:
        kept = (as_built(extraction, predictor.schema, threshold) for extraction in extractions)
        scores = score_extractions(documents, kept)
        precision, recall = scores["relation_precision"] or 0, scores["relation_recall"] or 0
        return precision * recall / (precision + precision_weight * recall + 1e-9)

    # Each threshold is averaged with its neighbours, since a small validation set makes the curve noisy.
    smooth = np.convolve(
        np.pad([f_score(threshold) for threshold in _THRESHOLDS], 1, "edge"), [1, 2, 1], "valid"
    )
    return replace(fitted, min_confidence=_THRESHOLDS[smooth.argmax()]) if smooth.any() else fitted


def _fit_regressions(
    predictor: Predictor, documents: Sequence[LabelledDocument], candidates: Sequence[list[Candidates]]
) -> Calibration:
    config = predictor.config
    fact_features, facts_right = [], []
    sentence_features: list[np.ndarray] = []
    sentences_right: list[bool] = []
    for document, of_windows in zip(documents, candidates, strict=True):
        gold = GoldIndex(document)
        for found in of_windows:
            spans = defaultdict(list)
            types: dict[int, str] = {}
            for span, mention, cluster in zip(
                found.spans, found.mentions, found.clusters.tolist(), strict=True
            ):
                spans[cluster].append(span)
                types.setdefault(cluster, config.types[mention.type])
            for row in np.flatnonzero(found.asserted):
                subject, target, relation = found.triples[row].tolist()
                predicate = config.relations[relation]
                if not predictor.schema.allows(types[subject], predicate, types[target]):
                    continue
                if predictor.schema.types[types[target]].kind == "job_title":
                    continue
                fact = spans[subject], predicate, spans[target]
                if not (matches := gold.matches(*fact)) and not gold.rules_on(*fact):
                    continue
                fact_features.append(found.confidence_features[row])
                facts_right.append(bool(matches))
                labelled: list[Span] = [span for match in matches for span in gold.evidence[match]]
                if support := sentences_at(found.window.sentences, labelled):
                    sentence_features.extend(found.evidence_features[row])
                    sentences_right.extend(number in support for number in range(len(found.window.sentences)))
    return Calibration(
        confidence=fit_logistic(fact_features, facts_right) or Calibration.confidence,
        evidence=fit_logistic(sentence_features, sentences_right) or Calibration.evidence,
    )
