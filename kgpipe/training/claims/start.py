"""The tokenizer and weights from which training starts: those of a published entailment model."""

import json

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from kgpipe.extract.claims.folder import HEAD_WIDTH, LAYER_NORM_EPSILON
from kgpipe.extract.claims.heads import VERDICTS, head_shapes
from kgpipe.extract.claims.positions import DISTANCES
from kgpipe.extract.model.hub import download_model
from kgpipe.extract.model.weights import Weights, quantize_rows
from kgpipe.training.claims.recipe import CheckerRecipe

# Latin, Greek and Cyrillic letters, punctuation and currency signs.
_LETTERS = {*map(chr, range(0x530)), *map(chr, range(0x1E00, 0x20D0))}
_LAYER_NAMES = {
    "attended": "attention.output.dense",
    "attended_norm": "attention.output.LayerNorm",
    "inner": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
}
_ENTAILMENT = {
    "stated": ["entailment"],
    "ended": ["entailment"],
    "denied": ["contradiction"],
    "uncertain": ["neutral"],
    "false": ["neutral", "contradiction"],
}
_TEMPERING = 0.5  # the published model is too sure of itself here
_CLAIM_DISTANCES = slice(10, 60)  # where the published model saw a premise from its hypothesis


def starting_point(recipe: CheckerRecipe) -> tuple[Tokenizer, Weights]:
    folder = download_model(
        f"{recipe.encoder}@{recipe.revision}", ("model.safetensors", "tokenizer.json", "config.json")
    )
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    pieces = tokenizer["model"]["vocab"]
    kept = [n for n, (piece, _) in enumerate(pieces) if n < recipe.vocabulary or piece in _LETTERS]
    tokenizer["model"]["vocab"] = [pieces[n] for n in kept]
    tokenizer["added_tokens"] = [
        token for token in tokenizer["added_tokens"] if token["id"] < recipe.vocabulary
    ]
    published = {
        name.removeprefix("deberta."): array
        for name, array in load_file(folder / "model.safetensors").items()
    }
    weights = {f"encoder.base.{name}": array for name, array in _encoder(published, kept).items()}
    random = np.random.default_rng(recipe.seed)
    for name, shape in head_shapes(len(published["pooler.dense.bias"])).items():
        spread = 0.5 * shape[-1] ** -0.5 if name.endswith(".weight") else 0
        weights[name] = random.normal(0, spread, shape)
    labels = json.loads((folder / "config.json").read_bytes())["label2id"]
    mixture = np.zeros((len(VERDICTS), len(labels)))
    for row, verdict in zip(mixture, VERDICTS, strict=True):
        row[[labels[label] for label in _ENTAILMENT[verdict]]] = _TEMPERING / len(_ENTAILMENT[verdict])
    for part in ("weight", "bias"):
        weights[f"check.hidden.{part}"] = published[f"pooler.dense.{part}"]
        weights[f"check.output.{part}"] = mixture @ published[f"classifier.{part}"]
    weights["check.output.bias"][1:-1] -= 2  # ended, denied and uncertain are rare
    weights["screen.output.bias"][-1] = -5  # few pairs are related
    return Tokenizer.from_str(json.dumps(tokenizer)), {
        name: w.astype(np.float32) for name, w in weights.items()
    }


def _encoder(published: Weights, pieces: list[int]) -> Weights:
    # Rounded as they will be stored, since they stay frozen.
    integers, scale = quantize_rows(published["embeddings.word_embeddings.weight"][pieces])
    table = published["encoder.rel_embeddings.weight"]
    table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(
        table.var(axis=1, keepdims=True) + LAYER_NORM_EPSILON
    )
    table = table * published["encoder.LayerNorm.weight"] + published["encoder.LayerNorm.bias"]
    middle = len(table) // 2
    weights = {
        "words.weight": integers * scale[:, None],
        "positions": np.vstack([table[middle + DISTANCES], table[middle:][_CLAIM_DISTANCES].mean(axis=0)]),
    }
    for part in ("weight", "bias"):
        weights[f"words_norm.{part}"] = published[f"embeddings.LayerNorm.{part}"]
        for layer in range(sum(name.endswith("query_proj.bias") for name in published)):
            theirs = f"encoder.layer.{layer}"
            weights[f"{layer}.qkv.{part}"] = np.concatenate(
                [
                    published[f"{theirs}.attention.self.{kind}_proj.{part}"]
                    for kind in ("query", "key", "value")
                ]
            )
            weights |= {
                f"{layer}.{ours}.{part}": published[f"{theirs}.{name}.{part}"]
                for ours, name in _LAYER_NAMES.items()
            }
            weights[f"same_entity.{layer}"] = np.zeros(table.shape[1] // HEAD_WIDTH)
    return weights
