import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kgpipe import Extractor
from kgpipe.cli.main import main
from kgpipe.extract.decoding.clusters import sigmoid
from kgpipe.extract.model.weights import read_weights
from kgpipe.training.calibration import fit_logistic
from kgpipe.training.claims.recipe import read_checker_recipe
from kgpipe.training.recipe import read_recipe
from tests.tiny import STORIES, write_jsonl, write_recipe


def train(recipe, output):
    return main(["train", str(recipe), "--output", str(output), "--threads", "1", "--device", "cpu"])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    recipe = write_recipe(folder, epochs=4)
    assert train(recipe, folder / "model") == 0
    return recipe, folder / "model"


def test_a_model_learns_the_schema_and_the_facts_of_its_data(trained):
    extractor = Extractor(trained[1])
    works_for = extractor.schema.relations["works_for"]
    assert (works_for.iri, works_for.domain, works_for.range) == (
        "urn:kgpipe:schema:works_for",
        ("Person",),
        ("Firm",),
    )
    (found,) = extractor.extract(["Cleo Marsh works for Initech. Marsh lives in Perth."])
    assert {(r.subject_cluster, r.predicate, r.object_cluster) for r in found.relations} == {
        (0, "works_for", 1),
        (0, "lives_in", 2),
    }
    assert "| `relation_f1` | 100.0 |" in (trained[1] / "README.md").read_text("utf-8")


def test_a_killed_run_resumes_to_the_same_weights(trained, tmp_path, capsys):
    recipe, unbroken = trained
    command = [sys.executable, "-m", "kgpipe", "train", recipe, "--output", tmp_path, "--device", "cpu"]
    with subprocess.Popen([*command, "--threads=1", "--checkpoint_seconds=0"], stderr=subprocess.PIPE) as run:
        next(line for line in run.stderr if line.startswith(b"step 50/"))
        run.kill()
    assert run.returncode == -signal.SIGKILL
    assert train(recipe, tmp_path) == 0
    assert "Resuming after step" in capsys.readouterr().err
    assert (tmp_path / "weights.safetensors").read_bytes() == (unbroken / "weights.safetensors").read_bytes()


def test_a_run_that_diverges_says_so_and_stores_nothing(tmp_path, capsys):
    recipe = write_recipe(tmp_path, epochs=0.3)
    recipe.write_text(recipe.read_text().replace("3e-3", "1e30"))
    assert train(recipe, tmp_path / "model") == 2
    assert "Training diverged" in capsys.readouterr().err
    assert not list((tmp_path / "model").rglob("*.safetensors"))


def test_the_papers_form_learns_too(tmp_path, capsys):
    form = (
        "two_pass = true\nresidual = false\npair_features = false\ncluster_context = false\ngraph_layers = 1"
    )
    assert train(write_recipe(tmp_path, epochs=5, architecture=form), tmp_path / "model") == 0
    assert json.loads(capsys.readouterr().out)["relation_f1"] > 90


def test_a_student_learns_its_relations_from_a_teacher_alone(tiny_model, tmp_path, capsys):
    recipe = write_recipe(tmp_path, epochs=4)
    write_jsonl(tmp_path / "raw.jsonl", [{"text": record["text"]} for record in STORIES])
    taught = f'data = [{{ path = "raw.jsonl", teacher = {json.dumps(str(tiny_model))} }}]'
    recipe.write_text(recipe.read_text().replace('data = [{ path = "labels.jsonl" }]', taught))
    assert train(recipe, tmp_path / "model") == 0
    assert json.loads(capsys.readouterr().out)["relation_f1"] == 100


def test_a_run_starts_from_a_model_and_keeps_the_labels_that_they_share(trained, tmp_path, capsys):
    recipe, parent = trained
    schema = json.loads((parent / "schema.json").read_text())
    schema["types"] = {
        "Animal": {"label": "Animal", "iri": "urn:x:animal"},
        **dict(reversed(schema["types"].items())),
    }
    schema["relations"] = {
        "owns": {"label": "owns", "iri": "urn:x:owns"},
        **dict(reversed(schema["relations"].items())),
    }
    recipe.with_name("wider.json").write_text(json.dumps(schema))
    further = recipe.with_name("further.toml")
    heading = f'schema = "wider.json"\nstart_from = {json.dumps(str(parent))}\n'
    further.write_text(heading + recipe.read_text().replace("epochs = 4", "epochs = 0.01"))
    assert train(further, tmp_path / "model") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["mention_f1"], scores["relation_f1"]) == (100, 100)

    assert train(further, parent) == 2
    assert "name another --output" in capsys.readouterr().err
    further.write_text(further.read_text().replace("fine_width = 32", "fine_width = 16"))
    assert train(further, tmp_path / "other") == 2
    assert "which has fine_width = 32." in capsys.readouterr().err


def test_a_finished_run_can_be_averaged_with_its_start(trained, tmp_path):
    recipe, parent = trained
    further = recipe.with_name("averaged.toml")
    text = f"start_from = {json.dumps(str(parent))}\n" + recipe.read_text().replace(
        "epochs = 4", "epochs = 0.2"
    )

    def tagger(folder):
        return read_weights(folder / "weights.safetensors")["tagger.weight"]

    further.write_text(text)
    assert train(further, tmp_path) == 0
    start, end = tagger(parent), tagger(tmp_path)
    further.write_text("start_share = 0.25\n" + text)
    assert train(further, tmp_path) == 0
    moved = float(np.abs(end - start).max())
    assert moved > 0.005
    assert tagger(tmp_path) == pytest.approx(0.25 * start + 0.75 * end, abs=moved / 20)


def test_adapters_that_a_folder_holds_merged_are_averaged_too(tmp_path):
    recipe = write_recipe(tmp_path, epochs=0.5, architecture="adapter_rank = 4")
    assert train(recipe, tmp_path / "start") == 0
    text = f"start_from = {json.dumps(str(tmp_path / 'start'))}\n" + recipe.read_text()

    def adapted(folder):
        weights = read_weights(tmp_path / folder / "weights.safetensors")
        return weights["encoder.base.encoder.layer.0.output.dense.weight"]

    recipe.write_text(text)
    assert train(recipe, tmp_path / "end") == 0
    start, end = adapted("start"), adapted("end")
    recipe.write_text("start_share = 0.75\n" + text)
    assert train(recipe, tmp_path / "end") == 0
    rounding = float(np.abs(end).max()) / 127  # they are stored in 8 bits
    assert np.abs(end - start).max() > 4 * rounding
    assert adapted("end") == pytest.approx(0.75 * start + 0.25 * end, abs=rounding)


@pytest.mark.parametrize(
    ("heading", "cause"),
    [("start_share = 0.5", "there is none"), ('start_from = "fast"\nstart_share = 1', "below 1")],
)
def test_a_start_share_that_cannot_apply_is_refused(tmp_path, capsys, heading, cause):
    recipe = write_recipe(tmp_path, epochs=1)
    recipe.write_text(f"{heading}\n{recipe.read_text()}")
    assert train(recipe, tmp_path / "model") == 2
    assert cause in capsys.readouterr().err


def test_a_finished_run_takes_a_new_credit_and_a_default_spelled_out(trained, tmp_path):
    recipe, model = trained
    edited = recipe.with_name("credited.toml")
    edited.write_text(
        recipe.read_text().replace('"labels.jsonl" }', '"labels.jsonl", repeat = 1, credit = "Ours" }')
    )
    copy = shutil.copytree(model, tmp_path / "model")
    assert train(edited, copy) == 0
    assert "| Ours |" in (copy / "README.md").read_text()


def test_an_output_that_holds_something_else_is_refused(trained, tmp_path, capsys):
    recipe, model = trained
    (tmp_path / "notes.txt").write_text("mine")
    assert train(recipe, tmp_path) == 2
    assert "holds files that are no training run's" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    other = recipe.with_name("other.toml")
    other.write_text("seed = 2\n" + recipe.read_text())
    assert train(other, model) == 2
    assert "another recipe or other data" in capsys.readouterr().err


def test_a_run_does_not_resume_with_its_outputs_in_another_order(trained, capsys):
    recipe, model = trained
    schema = json.loads((model / "schema.json").read_text())
    schema["types"] = dict(reversed(schema["types"].items()))
    recipe.with_name("reordered.json").write_text(json.dumps(schema))
    reordered = recipe.with_name("reordered.toml")
    reordered.write_text('schema = "reordered.json"\n' + recipe.read_text())
    assert train(reordered, model) == 2
    assert "another recipe or other data" in capsys.readouterr().err


def test_all_mistakes_of_a_recipe_are_reported_together(tmp_path, capsys):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        'sead = 1\n[architecture]\nencoder = "x"\nblock = 7\n[[stages]]\nepochs = "two"\ndata = []\nepoch = 1'
    )
    assert train(recipe, tmp_path / "model") == 2
    assert capsys.readouterr().err == (
        f"kgpipe: {recipe}: architecture.block (7) must divide coarse_width and fine_width; "
        "stages[0].epochs must be a valid number, not 'two'; "
        "stages[0].epoch is unknown (did you mean epochs?); validation is missing; "
        "sead is unknown (did you mean seed?).\n"
    )


def test_a_label_outside_the_given_schema_is_reported(trained, tmp_path, capsys):
    recipe, model = trained
    schema = json.loads((model / "schema.json").read_text())
    del schema["relations"]["lives_in"]
    recipe.with_name("narrow.json").write_text(json.dumps(schema))
    narrow = recipe.with_name("narrow.toml")
    narrow.write_text('schema = "narrow.json"\n' + recipe.read_text())
    assert train(narrow, tmp_path / "model") == 2
    assert "document 'Quill-Acme-Oslo': the relation 'lives_in' cannot be found" in capsys.readouterr().err


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "recipes").rglob("*.toml")), ids=lambda p: p.stem
)
def test_committed_recipes_pin_their_encoder_and_hold_validation_apart(path):
    if checker := read_checker_recipe(path):
        assert len(checker.revision) == 40
        assert not any("val" in source.path or source.path in checker.validation for source in checker.train)
        return
    recipe = read_recipe(path)
    assert len(recipe.architecture.revision) == 40
    assert recipe.schema is None or (path.parent / recipe.schema).is_file()
    for dataset in recipe.training_data:
        assert "test" not in dataset.path.lower()
        assert all(dataset.path != held.path or dataset.stop <= held.start for held in recipe.validation)


def test_the_logistic_fit_finds_the_true_weights():
    random = np.random.default_rng(0)
    features = random.normal(size=(5000, 2))
    outcomes = random.random(5000) < sigmoid(0.5 + features @ [2, -1])
    assert fit_logistic(list(features), list(outcomes)) == pytest.approx((0.5, 2, -1), abs=0.12)
    assert fit_logistic(list(features), [True] * 5000) is None
