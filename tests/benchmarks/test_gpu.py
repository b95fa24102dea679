import json
from dataclasses import replace
from multiprocessing import current_process

import pytest

from kgpipe import Extractor
from tests.builds import CORPUS, write_corpus


@pytest.mark.parametrize("processes", [0, 2])
def test_batches_on_a_cpu_equal_single_windows(script, tiny_model, tmp_path, capsys, monkeypatch, processes):
    monkeypatch.setattr(current_process(), "authkey", current_process().authkey)  # Beam overwrites it
    corpus = write_corpus(tmp_path / "corpus.jsonl", CORPUS | {"long": " ".join(CORPUS.values())})
    script("gpu").main([str(corpus), "--model", str(tiny_model), "--device=cpu", f"--processes={processes}"])
    result = json.loads(capsys.readouterr().out)
    assert result["documents"] == 5
    assert result["mentions_shared"] == result["mentions_in_either"] >= 16
    assert result["relations_shared"] == result["relations_in_either"] >= 8
    assert result["largest_confidence_gap"] < 1e-3


def test_it_sees_a_lost_relation(script, tiny_model):
    extractor = Extractor(tiny_model, "cpu")
    (reference,) = extractor.extract([CORPUS["a"]])
    result = script("gpu").parity([replace(reference, relations=())], [reference], extractor.info)
    assert (result["relations_shared"], result["relations_in_either"]) == (0, 2)
