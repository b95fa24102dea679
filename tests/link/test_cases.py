"""The shipped model and scorer together, on small cases, each linked alone."""

from dataclasses import replace
from pathlib import Path

import pytest

from kgpipe.evaluation.corpora.linked import by_case, read_linked
from kgpipe.evaluation.linking import end_to_end_problem, failed_cases
from kgpipe.records import Extraction
from kgpipe.training.linking.fit import CASES_FILE
from tests.link.markup import SCHEMA

FAULTS_FILE = Path(__file__).with_name("faults.jsonl")  # model-written; the scorer is not fitted on these


def failures(cases, extract, schema=SCHEMA):
    problems = (end_to_end_problem(case, extract([d.text for d in case]), schema) for case in cases)
    return [name for problem in problems for name in failed_cases(problem)]


@pytest.mark.parametrize("file", [CASES_FILE, FAULTS_FILE], ids=lambda file: file.stem)
@pytest.mark.parametrize("with_facts", [True, False])
def test_most_cases_hold_even_if_the_model_finds_no_fact(fast_extractor, file, with_facts):
    def extract(texts):
        return [
            found if with_facts else replace(found, relations=()) for found in fast_extractor.extract(texts)
        ]

    failed = failures(cases := by_case(read_linked(file)), extract, fast_extractor.schema)
    assert len(failed) <= len(cases) // 8, failed


def test_no_case_holds_without_mentions():
    cases = by_case(read_linked(FAULTS_FILE))
    assert len(failures(cases, lambda texts: [Extraction()] * len(texts))) == len(cases)
