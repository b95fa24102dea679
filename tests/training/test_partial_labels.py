"""Whole runs on the toy domain, with labels that leave relations out or give their status."""

from kgpipe import Extractor
from tests.builds import run
from tests.tiny import STORIES, write_jsonl, write_recipe

TEXT = "Cleo Marsh works for Initech. Marsh lives in Perth."


def trained(folder, data, validation="labels.jsonl"):
    recipe = write_recipe(folder, epochs=5)
    text = recipe.read_text().replace('[{ path = "labels.jsonl" }]', data)
    recipe.write_text(text.replace('\npath = "labels.jsonl"', f'\npath = "{validation}"'))
    code, _, message = run("train", recipe, "--output", folder / "model", "--threads", 1, "--device", "cpu")
    return Extractor(folder / "model") if code == 0 else message


def test_a_relation_that_a_data_set_is_not_labelled_in_is_not_unlearnt(tmp_path):
    write_jsonl(tmp_path / "jobs.jsonl", [story | {"relations": story["relations"][:1]} for story in STORIES])
    data = '[{ path = "labels.jsonl" }, { path = "jobs.jsonl", repeat = 2, labelled_in = ["works_for"] }]'
    (found,) = trained(tmp_path, data).extract([TEXT])
    # Taken for false in two thirds of the examples, it would fall short of a half.
    assert {r.predicate for r in found.relations if r.confidence > 0.8} == {"works_for", "lives_in"}


def test_statuses_are_learnt_for_each_relation(tmp_path):
    def with_statuses(story):
        job, home = story["relations"]
        status = {"Acme": "stated", "Globex": "ended", "Initech": "denied"}[story["id"].split("-")[1]]
        return story | {"relations": [job | {"status": status}, home]}

    write_jsonl(tmp_path / "statuses.jsonl", map(with_statuses, STORIES))
    extractor = trained(tmp_path, '[{ path = "statuses.jsonl" }]', validation="statuses.jsonl")

    def statuses(relations):
        return {r.predicate: r.status for r in relations if r.confidence > 0.5}

    denied, ended = extractor.extract([TEXT, TEXT.replace("Initech", "Globex")])
    assert (statuses(denied.relations), statuses(denied.withheld)) == (
        {"lives_in": "stated"},
        {"works_for": "denied"},
    )
    assert statuses(ended.relations) == {"lives_in": "stated", "works_for": "ended"}


def test_an_unknown_name_among_the_labelled_relations_is_refused(tmp_path):
    assert "work_for" in trained(tmp_path, '[{ path = "labels.jsonl", labelled_in = ["work_for"] }]')
