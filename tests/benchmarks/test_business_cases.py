"""Relations in free words, on model-written business texts."""

from pathlib import Path


def test_most_business_facts_are_found_and_few_false_ones(script, tmp_path):
    outcomes = script("relations").business(Path(__file__).parents[1] / "cases" / "business.jsonl", tmp_path)
    assert len(outcomes["found"]) >= 3 * len(outcomes["missed"])
    assert len(outcomes["forbidden"]) <= 3
