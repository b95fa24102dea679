"""The shipped model and scorer together, on the recipe's cases linked as one corpus."""

from dataclasses import replace

import pytest

from kgpipe.evaluation.corpora.linked import read_linked
from kgpipe.evaluation.linking import end_to_end_problem, failed_cases
from kgpipe.records import Extraction
from kgpipe.training.linking.fit import CASES_FILE
from tests.link.markup import SCHEMA

DOCUMENTS = read_linked(CASES_FILE)
CASES = {document.doc_id.partition("/")[0] for document in DOCUMENTS}


@pytest.fixture(scope="module")
def extractions(fast_extractor):
    return fast_extractor.extract([document.text for document in DOCUMENTS])


@pytest.mark.parametrize("with_facts", [True, False])
def test_most_cases_hold_even_if_the_model_finds_no_fact(extractions, with_facts):
    given = extractions if with_facts else [replace(extraction, relations=()) for extraction in extractions]
    failed = failed_cases(end_to_end_problem(DOCUMENTS, given, SCHEMA))
    assert len(failed) <= len(CASES) // 8, failed


def test_no_case_holds_without_mentions():
    assert set(failed_cases(end_to_end_problem(DOCUMENTS, [Extraction()] * len(DOCUMENTS), SCHEMA))) == CASES
