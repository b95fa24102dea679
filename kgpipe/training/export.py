"""Writes a model in training as a model folder."""

from pathlib import Path

from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.folder import write_model
from kgpipe.extract.model.tokens import WindowTokenizer
from kgpipe.extract.model.weights import merge_adapters, pack_weights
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
