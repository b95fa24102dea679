"""Training a claim checker, from labels in the guide's notation."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModel

from kgpipe.cli.main import main
from kgpipe.extract.claims.passages import ClaimTokenizer
from kgpipe.extract.claims.torch_encoder import TorchBackend
from kgpipe.extract.model.weights import read_weights
from kgpipe.training.claims.recipe import read_checker_recipe
from kgpipe.training.claims.start import starting_point
from labels.claims.assemble import claim_record
from labels.claims.notation import parse_claims
from labels.notation import parse_written

pytestmark = [pytest.mark.network, pytest.mark.slow]
BUNDLED = read_checker_recipe(Path(__file__).parents[2] / "recipes" / "claims.toml")


def test_the_encoder_starts_as_the_published_one():
    tokenizer, weights = starting_point(BUNDLED)
    tokenizer = ClaimTokenizer(tokenizer)
    tokens = tokenizer.passage(tokenizer.sentences("The bank lent money to the farm.", [])).tokens
    published = AutoModel.from_pretrained(BUNDLED.encoder, revision=BUNDLED.revision)
    with torch.no_grad():
        expected = published(torch.tensor(tokens.ids)[None]).last_hidden_state[0].numpy()
    states, _ = TorchBackend(weights, "cpu").read(tokens)
    assert np.linalg.norm(states - expected) < 0.05 * np.linalg.norm(expected)


def test_a_killed_run_resumes_to_the_same_weights_on_any_threads(tmp_path, capsys):
    passage = parse_written("[Keel Bank|O1] lent to [Vesk|O2], and [Orlo|O3] sued it.", "")
    claims = parse_claims("O1 is a creditor of O2; O3 sued O1; O2 repaid O1 =false", ["O1", "O2", "O3"])
    (tmp_path / "claims.jsonl").write_text(json.dumps(claim_record(passage, claims, ["sued"])))
    sued = {"says": ["{subject} sued {object}"], "symmetric": False, "bundled": True}
    (tmp_path / "relations.json").write_text(json.dumps({"sued": sued}))
    (recipe := tmp_path / "recipe.toml").write_text(
        f'[checker]\nencoder = "{BUNDLED.encoder}"\nrevision = "{BUNDLED.revision}"\nvocabulary = 4000\n'
        'relations = "relations.json"\nvalidation = ["claims.jsonl"]\nbatch_tokens = 2\nfrozen_layers = 11\n'
        'train = [{ path = "claims.jsonl", epochs = 8 }]'
    )
    command = ["train", str(recipe), "--device=cpu", "--output"]
    assert main([*command, str(tmp_path / "whole"), "--threads=2"]) == 0
    assert json.loads(capsys.readouterr().out)["free"]["facts"] == 1
    killed = [sys.executable, "-m", "kgpipe", *command, tmp_path / "resumed", "--checkpoint_seconds=0"]
    with subprocess.Popen(killed, stderr=subprocess.PIPE) as run:
        next(line for line in run.stderr if line.startswith(b"Step 1 of 4"))
        run.kill()
    shutil.copytree(tmp_path / "resumed", tmp_path / "early")
    assert main([*command, str(tmp_path / "resumed"), "--threads=1"]) == 0
    assert "Resuming after step" in capsys.readouterr().err
    whole, resumed, early = (
        read_weights(tmp_path / name / "weights.safetensors")["check.output.weight"]
        for name in ("whole", "resumed", "early")
    )
    assert (whole == resumed).all()
    assert (whole != early).any()

    # A checker that is trained further keeps its own vocabulary, whatever the recipe's.
    recipe.write_text(recipe.read_text().replace("vocabulary = 4000", 'start = "whole"'))
    assert main([*command, str(tmp_path / "further")]) == 0
    before, after = ((tmp_path / name / "tokenizer.json").read_bytes() for name in ("whole", "further"))
    assert json.loads(before) == json.loads(after)
