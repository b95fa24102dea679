import pytest
import torch

from kgpipe.cli.main import main
from kgpipe.training.loop import trainer
from kgpipe.training.loop.dropout import seed_dropout, use_thread_dropout
from tests.tiny import write_recipe


def test_dropout_keeps_its_rate_and_the_mean_and_follows_its_seed():
    model = torch.nn.Sequential(torch.nn.Dropout(0.25))
    use_thread_dropout(model)
    ones = torch.ones(7, 5001)

    def dropped(seed):
        seed_dropout(seed)
        return model(ones)

    first = dropped([1, 2])
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert first.equal(dropped([1, 2]))
    assert not first.equal(dropped([1, 3]))
    assert model.eval()(ones).equal(ones)


@pytest.mark.parametrize("bf16", [False, True])
def test_windows_trained_in_parallel_give_the_weights_of_one_thread(tmp_path, monkeypatch, bf16):
    monkeypatch.setattr(trainer, "has_bf16", lambda: bf16)
    recipe = write_recipe(tmp_path, epochs=1, architecture="adapter_rank = 4\ntwo_pass = true")
    recipe.write_text(recipe.read_text().replace("batch_size = 1", "batch_size = 3"))
    before = torch.get_num_threads()
    for threads in "13":
        output = str(tmp_path / threads)
        assert main(["train", str(recipe), "--output", output, "--threads", threads, "--device", "cpu"]) == 0
        assert torch.get_num_threads() == int(threads)
    torch.set_num_threads(before)
    one, three = ((tmp_path / threads / "training/checkpoint.safetensors").read_bytes() for threads in "13")
    assert one == three
