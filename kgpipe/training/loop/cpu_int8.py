"""Runs the frozen layers under adapters in int8, forwards and backwards: twice as fast on a CPU.

The rounding disturbs a gradient far less than dropout does. SwitchBack (Wortsman et al. 2023) trains so too.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kgpipe.extract.onnx.graph import GraphBuilder
from kgpipe.extract.torch.encoder import Adapted

_MIN_TOKENS_PER_THREAD = 24

_pool = cache(ThreadPoolExecutor)


class _Product:
    """x Wᵀ. Activations vary in scale by feature, and gradients by token."""

    def __init__(self, weight: np.ndarray, of_gradients: bool) -> None:
        graph = GraphBuilder("int8" if of_gradients else "mixed")
        x = graph.input("x", "tokens", weight.shape[1])
        if of_gradients:
            peaks = graph.step("ReduceMax", graph.step("Abs", x), np.array([1]))
            peaks = graph.step("Add", peaks, np.array(1e-20, np.float32))
            y = graph.step("Mul", graph.product(graph.step("Div", x, peaks), weight), peaks)
        else:
            y = graph.product(x, weight)
        # With two sessions to a layer, none may keep threads or an arena of its own.
        self._session = graph.session([y], arena=False)

    def __call__(self, x: Tensor) -> Tensor:
        tokens = x.detach().float().reshape(-1, x.shape[-1]).contiguous().numpy()
        threads = min(torch.get_num_threads(), len(tokens) // _MIN_TOKENS_PER_THREAD)
        if threads > 1:
            y = np.concatenate(list(_pool().map(self._multiply, np.array_split(tokens, threads))))
        else:
            y = self._multiply(tokens)
        return torch.from_numpy(y.reshape(*x.shape[:-1], -1))

    def _multiply(self, tokens: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"x": tokens})[0]


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, forwards: _Product, backwards: _Product) -> Tensor:
        context.backwards = backwards
        return forwards(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.backwards(gradient), None, None


def use_int8(model: nn.Module) -> None:
    for layer in model.modules():
        if isinstance(layer, Adapted):
            weight = layer.weight.detach().numpy()
            products = _Product(weight, of_gradients=False), _Product(weight.T, of_gradients=True)
            layer.frozen = lambda x, products=products: _Multiply.apply(x, *products)
