import json
import shutil

import numpy as np
import pytest

from kgpipe.errors import KgpipeError
from kgpipe.tag.extractor import Predictor, load_tokenizer
from kgpipe.tag.folder import WEIGHTS, read_model_info, write_config
from kgpipe.tag.weights import pack_weights, read_weights
from kgpipe.training.faculty import Faculty
from kgpipe.training.offsets import parse_offsets
from tests.tiny import STORIES, write_jsonl, write_recipe
from tests.training.test_train import train

VALIDATION = [parse_offsets(record, "") for record in STORIES[:4]]


@pytest.fixture(scope="module")
def colleague(tiny_model, tmp_path_factory):
    """The toy model with other weights in its last layers."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("faculty") / "colleague")
    weights = read_weights(folder / WEIGHTS)
    weights["fine.linear.bias"] += np.arange(len(weights["fine.linear.bias"])) - 1
    weights["tagger.weight"] *= 0.5
    (folder / WEIGHTS).write_bytes(pack_weights(weights))
    write_config(folder, read_model_info(str(tiny_model)).config)
    return str(folder)


def test_a_committee_gives_the_mean_of_its_members_scores(tiny_model, colleague):
    faculty = Faculty([str(tiny_model), colleague], VALIDATION)
    windows = load_tokenizer(faculty.members[0]).windows(STORIES[0]["text"])
    (one,), (other,) = (
        Predictor.load(m, "cpu", reference=True).backend.score(windows) for m in faculty.members
    )
    (together,) = faculty.load("cpu").backend.score(windows)
    assert not np.allclose(one.margins, other.margins, atol=0.1)
    for tables in zip(one[1:], other[1:], together[1:], strict=True):
        np.testing.assert_allclose(tables[2], (tables[0] + tables[1]) / 2, atol=1e-5)
    for sure, between, unsure in zip(one.mentions, together.mentions, other.mentions, strict=True):
        assert sure.probability > between.probability > unsure.probability


def test_stored_labels_belong_to_the_members_and_to_what_calibrated_them(tiny_model, colleague):
    both = [str(tiny_model), colleague]
    faculties = [Faculty(both, VALIDATION), Faculty(both, VALIDATION[:2]), Faculty(both[:1], VALIDATION)]
    assert len({faculty.fingerprint for faculty in faculties}) == 3
    assert Faculty(both, list(VALIDATION)).fingerprint == faculties[0].fingerprint


def test_teachers_with_nothing_in_common_are_refused():
    with pytest.raises(KgpipeError, match="fast and accurate differ in their tokenizers, so"):
        Faculty(["fast", "accurate"], VALIDATION)


def test_a_student_learns_from_a_committee_on_text_and_renamed_copies(
    tiny_model, colleague, tmp_path, capsys
):
    recipe = write_recipe(tmp_path, epochs=2)
    write_jsonl(tmp_path / "raw.jsonl", [{"text": record["text"]} for record in STORIES])
    teachers = f"teachers = {json.dumps([str(tiny_model), colleague])}"
    data = f'{{ path = "raw.jsonl", {teachers} }}, {{ path = "labels.jsonl", renamed = 2, {teachers} }}'
    recipe.write_text(recipe.read_text().replace('{ path = "labels.jsonl" }', data))
    assert train(recipe, tmp_path / "model") == 0
    assert json.loads(capsys.readouterr().out)["relation_f1"] == 100
