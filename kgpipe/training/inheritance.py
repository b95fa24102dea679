"""Takes over a kgpipe model's weights, whose types and relations may be others."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import torch

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.folder import WEIGHTS, ModelInfo
from kgpipe.extract.model.weights import ADAPTER_UP, read_weights
from kgpipe.extract.torch.tag import Tag


def inherit_weights(model: Tag, config: ModelConfig, parent: ModelInfo, share: float = 1.0) -> None:
    """Moves the weights by `share` of the way to the parent's. Outputs for labels that it lacks stay."""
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
