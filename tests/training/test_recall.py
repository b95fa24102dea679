import pytest
from safetensors.torch import load_file

from kgpipe.labelled.offsets import parse_offsets
from kgpipe.training.data.recall import count_recall
from kgpipe.training.recipe import Dataset
from tests.tiny import STORIES, write_jsonl, write_recipe
from tests.training.test_train import train

# Every story says where its person works, and one in four where they live.
GAPPY = [
    record | {"relations": record["relations"][: 1 if number % 4 else 2]}
    for number, record in enumerate(STORIES)
]


def test_recall_is_counted_for_each_mention_and_drawn_to_that_of_all_relations():
    documents = {
        Dataset("complete"): [parse_offsets(record, "") for record in STORIES[:18]],
        Dataset("gappy", complete=False): [parse_offsets(record, "") for record in GAPPY],
    }
    overall = (36 + 9) / 72
    assert count_recall(documents, ["works_for", "lives_in", "unseen"]) == pytest.approx(
        [0.9, (4.5 + 5 * overall) / (18 + 5), overall, overall]
    )


def test_a_run_starts_from_the_counted_shares_and_needs_both_kinds_of_labels(tmp_path, capsys):
    recipe = write_recipe(tmp_path, epochs=0.01)
    recipe.write_text("count_recall = true\n" + recipe.read_text())
    assert train(recipe, tmp_path / "model") == 2
    assert "no relations in data with complete = false" in capsys.readouterr().err

    write_jsonl(tmp_path / "gappy.jsonl", GAPPY)
    recipe.write_text(recipe.read_text().replace(" }]", ' }, { path = "gappy.jsonl", complete = false }]'))
    assert train(recipe, tmp_path / "model") == 0
    shares = load_file(tmp_path / "model/training/checkpoint.safetensors")["label_recall"].sigmoid()
    assert shares.tolist() == pytest.approx([0.3, 0.9, 0.625], abs=0.01)
