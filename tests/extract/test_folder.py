import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from kgpipe import KgpipeError
from kgpipe.extract.model.folder import BUNDLED_MODELS, is_hub_id, read_model_info
from kgpipe.extract.model.weights import load_weights, pack_weights
from kgpipe.schema import Schema, schema_file


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_a_bundled_model_is_small_described_and_has_the_current_schema(name):
    info = read_model_info(name)
    assert sum(path.stat().st_size for path in info.path.iterdir()) <= 30_000_000
    assert info.schema == Schema.from_dict(json.loads(schema_file("bundled.json").read_bytes()))
    recipe = (schema_file("docred.json").parents[1] / "recipes" / f"{name}.toml").read_text("utf-8")
    assert recipe.strip() in (info.path / "README.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["config.json", "weights.safetensors", "tokenizer.json", "schema.json"])
def test_a_cut_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(KgpipeError, match=f"not a whole kgpipe model: {name} (does not match|is not JSON)"):
        read_model_info(str(folder))
    (folder / name).unlink()
    with pytest.raises(KgpipeError, match=f"{name} cannot be read"):
        read_model_info(str(folder))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("config.json", lambda data: data.update(format_version=2, novelty=1), "format version 2.*Upgrade"),
        ("config.json", lambda data: data.pop("format_version"), "not a kgpipe model"),
        ("config.json", lambda data: data["decoding"].update(aggregation="max"), "decoding.aggregation must"),
        ("config.json", lambda data: data["relations"].pop(), "does not fit"),
        ("config.json", lambda data: data["architecture"].update(graph_layers=3), "does not fit"),
        ("schema.json", lambda data: data["relations"].pop("lives_in"), "lacks lives_in"),
    ],
)
def test_a_wrong_setting_is_refused(folder, name, change, message):
    edit(folder / name, change)
    with pytest.raises(KgpipeError, match=message):
        read_model_info(str(folder))


def test_the_fingerprint_follows_what_shapes_extractions_and_nothing_else(folder, tiny_model):
    original = read_model_info(str(tiny_model)).fingerprint
    edit(folder / "config.json", lambda data: data["calibration"].update(min_confidence=0.77))
    edit(folder / "schema.json", lambda data: data["relations"]["lives_in"].update(label="resides in"))
    assert read_model_info(str(folder)).fingerprint == original
    edit(folder / "config.json", lambda data: data["decoding"].update(cluster_threshold=0.5))
    assert read_model_info(str(folder)).fingerprint != original


def test_a_stored_model_keeps_its_fingerprint_when_settings_are_added(monkeypatch):
    """If it moved, every graph that was built with the model would have to be extracted again."""
    monkeypatch.setattr("kgpipe.extract.model.folder.EXTRACTOR_VERSION", 2)
    stored = Path(__file__).parents[1] / "fixtures" / "model_format_1"
    assert read_model_info(str(stored)).fingerprint == "f3f4923aa388dd93"


def test_a_mistyped_name_or_folder_is_not_looked_for_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    assert is_hub_id("owner/model@v2")
    for name in ("fats", "runs/typo", "./typo", "/no/such/folder", ""):
        with pytest.raises(KgpipeError, match=r"Unknown model .* Name fast"):
            read_model_info(name)


def test_packed_weights_come_back_within_their_rounding(tiny_model, tmp_path):
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(8, 64)) * 10.0 ** np.arange(-4, 4)[:, None]).astype(np.float32)
    (tmp_path / "weights").write_bytes(
        pack_weights({"encoder.base.x.weight": matrix, "tagger.bias": matrix[0]})
    )
    loaded = load_weights(tmp_path / "weights", read_model_info(str(tiny_model)).config)
    assert (
        np.abs(loaded["encoder.base.x.weight"] - matrix).max(axis=1) < np.abs(matrix).max(axis=1) / 250
    ).all()
    assert (loaded["tagger.bias"] == matrix[0]).all()
