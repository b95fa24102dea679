"""Runs a benchmark of linking, from its files to the figures that `kgpipe evaluate linking` prints."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.chains import ChainMention, group_mentions
from kgpipe.evaluation.concepts import concept_chains
from kgpipe.evaluation.corpora.cdcr import CdcrCorpus, read_cdcr
from kgpipe.evaluation.corpora.gold_mentions import gold_mention_problem
from kgpipe.evaluation.corpora.linked import read_linked
from kgpipe.evaluation.linking import (
    Problem,
    SystemScores,
    end_to_end_problem,
    score_ids,
    score_labels,
    score_problem,
)
from kgpipe.evaluation.metrics.coreference import CoreferenceScores
from kgpipe.extract.extractor import Extractor
from kgpipe.link.catalogue.entries import read_catalogue
from kgpipe.link.options import LinkingOptions

Selection = list[range] | None


def evaluate_end_to_end(
    path: Path, selection: Selection, model: str, device: str, options: LinkingOptions, catalogue: Path | None
) -> dict[str, Any]:
    documents = [d for number, d in enumerate(read_linked(path), 1) if _is_selected(str(number), selection)]
    if not documents:
        raise KgpipeError(f"--documents selects none of those in {path}. They count from 1.")
    extractor = Extractor(model, device)
    extractions = extractor.extract([document.text for document in documents])
    problem = end_to_end_problem(documents, extractions, extractor.info.schema)
    report = _report(
        "end to end, over each document's linked entities", [problem], [score_problem(problem, options)]
    )
    if catalogue:
        with catalogue.open("rb") as file:
            report["ids"] = score_ids(problem, list(read_catalogue(file, str(catalogue), problem.schema)))
    return report


def evaluate_gold_mentions(
    path: Path, selection: Selection, concepts: bool, options: LinkingOptions
) -> dict[str, Any]:
    corpus = read_cdcr(path)
    topics = topics_of(corpus, selection, with_events=concepts)
    if not topics:
        known = ", ".join(dict.fromkeys(mention.topic for mention in corpus.mentions)) or "none"
        raise KgpipeError(f"{path} has no entity mentions in the topics asked for. Its topics: {known}.")
    problems = [gold_mention_problem(corpus, mentions) for mentions in topics]
    scores = [score_problem(problem, options) for problem in problems]
    if concepts:
        for mentions, systems in zip(topics, scores, strict=True):
            chain_of = {m: number for number, chain in enumerate(concept_chains(mentions)) for m in chain}
            systems["concepts"] = score_labels([m.chain for m in mentions], [chain_of[m] for m in mentions])
    return _report(f"gold {'mentions' if concepts else 'entity mentions'}, within topics", problems, scores)


def topics_of(
    corpus: CdcrCorpus, selection: Selection, with_events: bool = False
) -> list[list[ChainMention]]:
    chosen = (
        m for m in corpus.mentions if _is_selected(m.topic, selection) and (with_events or not m.is_event)
    )
    return group_mentions(chosen, lambda mention: mention.topic)


def _is_selected(label: str, selection: Selection) -> bool:
    number = label.partition("_")[0]
    return selection is None or (number.isdecimal() and any(int(number) in part for part in selection))


def _report(
    setting: str, problems: list[Problem], scores: Iterable[dict[str, SystemScores]]
) -> dict[str, Any]:
    totals: dict[str, SystemScores] = defaultdict(SystemScores)
    for systems in scores:
        for system, score in systems.items():
            totals[system] += score
    return {
        "setting": setting,
        "items": sum(len(problem.items) for problem in problems),
        "scored": sum(item.member is not None for problem in problems for item in problem.items),
        "chains": sum(len({item.gold for item in problem.items if item.member}) for problem in problems),
        "systems": {
            system: {
                "with_singletons": _percentages(total.with_singletons),
                "without_singletons": _percentages(total.without_singletons),
            }
            for system, total in totals.items()
        },
    }


def _percentages(scores: CoreferenceScores) -> dict[str, Any]:
    metrics = {"muc": scores.muc, "b_cubed": scores.b_cubed, "ceaf": scores.ceaf}
    return {
        name: {measure: round(100 * getattr(score, measure), 2) for measure in ("precision", "recall", "f1")}
        for name, score in metrics.items()
    } | {"conll_f1": round(100 * scores.conll_f1, 2)}
