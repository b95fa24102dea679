import pytest
import torch

from kgpipe.extract.torch.encoder import Adapted
from kgpipe.training.loop.cpu_int8 import use_int8


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


def test_int8_layers_give_the_outputs_and_gradients_of_float32(threads):
    torch.manual_seed(0)
    layer = Adapted(torch.nn.Linear(96, 64), rank=4)
    x = torch.randn(2, 50, 96, requires_grad=True)
    # As in training, a few tokens get nearly all of the gradient.
    gradient = torch.randn(2, 50, 64) * torch.logspace(-8, 0, 50)[:, None]

    def output_and_gradient():
        output = layer(x)
        return output, torch.autograd.grad(output, x, gradient)[0]

    expected = output_and_gradient()
    use_int8(layer)
    for found, wanted in zip(output_and_gradient(), expected, strict=True):
        errors = (found - wanted).norm(dim=-1) / wanted.norm(dim=-1)
        assert 0 < errors.max() < 0.03
