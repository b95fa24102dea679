"""Fits the linker's scorer, and writes `link/matching/weights.json`.

python -m kgpipe.training.linking.fit --docred train.json.gz --dwie dev.json.gz --ecbplus ecbplus.tar.xz
"""

import argparse
import gzip
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from kgpipe.evaluation.corpora.cdcr import read_cdcr
from kgpipe.evaluation.corpora.gold_mentions import gold_mention_problem
from kgpipe.evaluation.corpora.linked import LinkedDocument, by_case, read_linked
from kgpipe.evaluation.linking import Problem, end_to_end_problem
from kgpipe.evaluation.linking_report import topics_of
from kgpipe.extract.extractor import Extractor
from kgpipe.link.matching.features import strength_of
from kgpipe.link.matching.scorer import WEIGHTS_FILE
from kgpipe.records import Extraction
from kgpipe.schema import Schema
from kgpipe.training.linking.examples import (
    Example,
    judge_by_gold,
    made_up_namesakes,
    recorded_examples,
    within_document_examples,
)
from kgpipe.training.linking.halves import halves, judge_by_full_names
from kgpipe.training.linking.regression import fit_weights

PRIORS = Path(__file__).with_name("priors.json")
CASES_FILE = Path(__file__).with_name("cases.jsonl")  # model-written, of what the other sources hardly show
DOCRED_ARTICLES = 800
DWIE_ARTICLES = 49  # the first half; the second is kept for reporting
ECB_DEV_TOPICS = (2, 5, 12, 18, 21, 23, 34, 35)
ECB_TRAIN_TOPICS = [range(topic, topic + 1) for topic in range(1, 36) if topic not in ECB_DEV_TOPICS]
# How much an example of each source counts. Whole news articles are most like what users have.
DWIE, CASES, DOCRED, ECB, NAMESAKE = 3.0, 3.0, 0.3, 0.2, 0.005
NAMESAKES = 2000
PRIOR_SPREAD = 0.5
ROUNDS = 2  # the comparisons that the linker makes depend on its weights


class Sources(NamedTuple):
    docred: Problem
    dwie: Problem
    cases: list[Problem]  # each is linked alone
    topics: list[Problem]  # of ECB+


def read_sources(
    docred: Path, dwie: Path, ecbplus: Path, extract: Callable[[list[str]], list[Extraction]], schema: Schema
) -> Sources:
    def end_to_end(documents: list[LinkedDocument]) -> Problem:
        return end_to_end_problem(documents, extract([document.text for document in documents]), schema)

    with gzip.open(docred) as file:
        articles = json.load(file)[:DOCRED_ARTICLES]
    corpus = read_cdcr(ecbplus)
    return Sources(
        end_to_end(
            [half for number, record in enumerate(articles) for half in halves(record, number, schema)]
        ),
        end_to_end(read_linked(dwie)[:DWIE_ARTICLES]),
        [end_to_end(documents) for documents in by_case(read_linked(CASES_FILE))],
        [gold_mention_problem(corpus, mentions) for mentions in topics_of(corpus, ECB_TRAIN_TOPICS)],
    )


def gather_examples(sources: Sources, weights: Mapping[str, float]) -> list[Example]:
    examples = recorded_examples(sources.docred, judge_by_full_names(sources.docred, DOCRED), weights)
    examples += recorded_examples(sources.dwie, judge_by_gold(sources.dwie, DWIE), weights)
    for case in sources.cases:
        examples += recorded_examples(case, judge_by_gold(case, CASES), weights)
    examples += within_document_examples(sources.dwie, 1.0)
    examples += within_document_examples(sources.docred, DOCRED)
    examples += made_up_namesakes(sources.docred.profiles, NAMESAKES, NAMESAKE, seed=0)
    for topic in sources.topics:
        # ECB+ chains only the participants of its events, so it often leaves one proper name in two chains.
        recorded = recorded_examples(topic, judge_by_gold(topic, ECB), weights)
        examples += (example for example in recorded if strength_of(example.match) != "strong")
    return examples


def fit(sources: Sources) -> dict[str, float]:
    weights = priors = json.loads(PRIORS.read_text("utf-8"))
    for _ in range(ROUNDS):
        weights = fit_weights(gather_examples(sources, weights), priors, PRIOR_SPREAD)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m kgpipe.training.linking.fit", description="Fit the weights of the linker's scorer."
    )
    for corpus in ("docred", "dwie", "ecbplus"):
        parser.add_argument(f"--{corpus}", type=Path, required=True)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    args = parser.parse_args()
    extractor = Extractor(args.model)
    sources = read_sources(args.docred, args.dwie, args.ecbplus, extractor.extract, extractor.info.schema)
    args.output.write_text(json.dumps({"weights": fit(sources)}, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
