import json

import pytest

from kgpipe import Extractor
from kgpipe.cli.main import main
from kgpipe.extract.device import resolve_device
from tests.tiny import STORIES, write_jsonl, write_recipe

pytestmark = pytest.mark.skipif(resolve_device("auto") != "cuda", reason="needs a GPU")


def opening(record):
    """The first sentence alone, so that batches need padding."""
    text = record["text"].partition(".")[0] + "."
    return {"text": text, "mentions": record["mentions"][:2], "relations": record["relations"][:1]}


RECORDS = [*STORIES, *map(opening, STORIES), {"text": "works for", "mentions": [], "relations": []}]


@pytest.mark.parametrize("form", ["", "adapter_rank = 16", "two_pass = true"])
def test_a_model_trained_on_a_gpu_finds_the_same_facts_on_a_cpu(tmp_path, capsys, form):
    recipe = write_recipe(tmp_path, epochs=20, architecture=form)
    recipe.write_text(recipe.read_text().replace("batch_size = 1", "batch_size = 7"))
    write_jsonl(tmp_path / "labels.jsonl", RECORDS)
    assert main(["train", str(recipe), "--output", str(tmp_path / "m"), "--device=cuda", "--threads=2"]) == 0
    assert json.loads(capsys.readouterr().out)["relation_f1"] > 90

    def facts(device):
        found = Extractor(tmp_path / "m", device).extract([record["text"] for record in RECORDS])
        return [(e.mentions, [r.predicate for r in e.relations if r.confidence > 0.5]) for e in found]

    assert facts("cuda") == facts("cpu")
