import torch
from transformers import AutoConfig

from kgpipe.extract.torch.encoder import Encoder
from kgpipe.training.loop.cpu_bf16 import use_bf16
from tests.tiny import write_encoder


def test_bf16_trains_with_the_states_and_gradients_of_float32_and_predicts_without_it(tmp_path):
    config = AutoConfig.from_pretrained(write_encoder(tmp_path), hidden_dropout_prob=0.0)
    encoder = Encoder(config.to_dict())
    # Five tokens are padded to sixteen, which must change nothing.
    tokens = torch.tensor([[0, 7, 9, 8, 2]])
    inputs = tokens, torch.zeros_like(tokens), torch.ones_like(tokens, dtype=torch.bool)
    direction = torch.randn(1, 5, config.hidden_size)

    def states_and_gradient():
        encoded = encoder(*inputs)
        return *encoded[:3], torch.autograd.grad(encoded.hidden, encoder.shapes.weight, direction)[0]

    expected = states_and_gradient()
    use_bf16(encoder)
    for found, wanted in zip(states_and_gradient(), expected, strict=True):
        assert 1e-4 < (found - wanted).norm() / wanted.norm() < 0.03
    encoder.eval()
    torch.testing.assert_close(states_and_gradient(), expected, atol=1e-4, rtol=1e-4)
