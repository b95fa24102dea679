"""Transfers weights between a model in training and a model folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.folder import WEIGHTS, ModelInfo, write_model
from kgpipe.extract.model.tokens import WindowTokenizer
from kgpipe.extract.model.weights import ADAPTER_UP, merge_adapters, pack_weights, read_weights
from kgpipe.extract.torch.tag import Tag
from kgpipe.schema import Schema


def export_model(
    folder: Path, model: Tag, config: ModelConfig, schema: Schema, tokenizer: WindowTokenizer
) -> None:
    weights = {
        name: parameter.detach().cpu().numpy()
        for name, parameter in model.named_parameters()
        if parameter.requires_grad or not config.shares_base_weights
    }
    if not config.shares_base_weights:
        weights = merge_adapters(weights)
    write_model(folder, config, schema, pack_weights(weights), tokenizer.tokenizer.to_str())


def inherit_weights(model: Tag, config: ModelConfig, parent: ModelInfo, share: float = 1.0) -> None:
    """Interpolates by `share` towards the parent's weights, except for labels that the parent lacks."""
    ours, theirs = asdict(config.architecture), asdict(parent.config.architecture)
    if differing := [f"{key} = {json.dumps(theirs[key])}" for key in ours if ours[key] != theirs[key]]:
        raise KgpipeError(
            f"To start from {parent.name}, the recipe's [architecture] must be that model's, "
            f"which has {', '.join(differing)}."
        )
    rows, parent_rows = _row_names(config), _row_names(parent.config)
    parameters = dict(model.named_parameters())
    stored = read_weights(parent.path / WEIGHTS)
    for name in parameters.keys() - stored.keys():
        if name.endswith(ADAPTER_UP):  # the parent's are merged into its layers, so it has no update on top
            parameters[name].data.mul_(1 - share)
    for name, array in stored.items():
        values = parameters[name].data
        inherited = torch.from_numpy(array).to(values)
        layer = name.rpartition(".")[0]
        if layer not in rows:
            values.lerp_(inherited, share)
            continue
        for row, label in enumerate(rows[layer]):
            if label in parent_rows[layer]:
                values[row].lerp_(inherited[parent_rows[layer].index(label)], share)


def _row_names(config: ModelConfig) -> dict[str, Sequence[object]]:
    """For the layers that have a row for each label. Numbers stand for rows that every model has."""
    outputs = [0, 1, *config.relations, *range(-config.status_outputs, 0)]
    tags = [0, *((name, place) for name in config.types for place in "BI")]
    return {
        "tagger": tags,
        "types": config.types,
        "fine.bilinear": outputs,
        "fine.linear": outputs,
        "loadings": config.relations,
    }
