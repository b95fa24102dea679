"""A model's weights on disk: the encoder's matrices in 8 bits, and the rest in 16."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save

from kgpipe.errors import KgpipeError
from kgpipe.extract.blas import serial_blas
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.hub import download_base_weights
from kgpipe.extract.model.layout import PAIR_FEATURES

Weights = dict[str, np.ndarray]

_SCALE = ".scale"
ADAPTER_DOWN, ADAPTER_UP = ".adapter_down", ".adapter_up"


def quantize_rows(matrix: np.ndarray, levels: int = 127) -> tuple[np.ndarray, np.ndarray]:
    scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / levels
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale.astype(np.float32)


def pack_weights(weights: Mapping[str, np.ndarray]) -> bytes:
    packed = {}
    for name, array in weights.items():
        if "encoder.base." in name and name.endswith(".weight") and array.ndim == 2:
            packed[name], packed[name + _SCALE] = quantize_rows(array)
        else:
            packed[name] = array.astype(np.float16 if array.ndim > 1 else np.float32)
    return save(packed)


def weights_fit(path: Path, config: ModelConfig) -> bool:
    """Whether the stored shapes are those that the config implies. Only the file's header is read."""
    form, hidden = config.architecture, config.encoder_config.get("hidden_size", 0)
    with safe_open(path, "numpy") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    outputs = 2 + len(config.relations) + config.status_outputs
    expected = {
        "types.weight": [len(config.types), hidden],
        "coarse.bilinear.weight": [2, form.coarse_width * form.block],
        "fine.bilinear.weight": [outputs, form.fine_width * form.block],
        "fine.features.weight": [2 * form.fine_width, PAIR_FEATURES * (1 + form.cluster_context)],
        **{
            f"graph.{n}.edges.weight": [hidden, len(form.edge_types) * hidden]
            for n in range(form.graph_layers)
        },
        f"graph.{form.graph_layers}.edges.weight": None,
    }
    return all(shapes.get(name) == shape for name, shape in expected.items()) and form.two_pass == (
        "mention_encoder.shapes.weight" in shapes
    )


def read_weights(path: Path) -> Weights:
    """What the file holds, in float32."""
    stored = load_file(path)
    weights = {name: array.astype(np.float32) for name, array in stored.items() if not name.endswith(_SCALE)}
    for name, array in weights.items():
        if name + _SCALE in stored:
            array *= stored[name + _SCALE][:, None]
    return weights


def load_weights(path: Path, config: ModelConfig) -> Weights:
    """Every parameter of `Tag` in float32, with adapters merged into the layers that they adapt."""
    weights = read_weights(path)
    if config.shares_base_weights:
        base = _base_weights(config)
        for encoder in ("encoder", "mention_encoder")[: 1 + config.architecture.two_pass]:
            weights = {f"{encoder}.base.{name}": array for name, array in base.items()} | weights
    return merge_adapters(weights)


def merge_adapters(weights: Weights) -> Weights:
    merged = {name: array for name, array in weights.items() if not name.endswith((ADAPTER_DOWN, ADAPTER_UP))}
    for layer in (name.removesuffix(ADAPTER_DOWN) for name in weights if name.endswith(ADAPTER_DOWN)):
        with serial_blas():  # threads change the last bits, which can then round to another int8
            update = weights[layer + ADAPTER_UP] @ weights[layer + ADAPTER_DOWN]
        merged[f"{layer}.weight"] = weights[f"{layer}.weight"] + update
    return merged


def _base_weights(config: ModelConfig) -> Weights:
    form = config.architecture
    try:
        stored = load_file(download_base_weights(form.encoder, form.revision))
    except TypeError as error:
        raise KgpipeError(f"The weights of {form.encoder} have a type that NumPy lacks: {error}") from error
    base = {}
    for name, array in stored.items():
        name = name.removeprefix("bert.").removeprefix("roberta.")
        name = name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
        if name.startswith(("embeddings.", "encoder.")) and name.endswith((".weight", ".bias")):
            base[name] = array.astype(np.float32, copy=False)
    return base
