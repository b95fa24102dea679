"""Phrase vectors from all-MiniLM-L6-v2 (Reimers and Gurevych 2019, Apache-2.0), in int8 on ONNX Runtime."""

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kgpipe.errors import KgpipeError

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"
_FOLDER_VARIABLE = "KGPIPE_CONCEPT_ENCODER"
_MAX_TOKENS = 64


def check_encoder() -> None:
    """Fetches the encoder if it is not here yet, so that a run fails before any work if it cannot."""
    _locate(_WEIGHTS)
    _locate(_TOKENIZER)


def embed(text: str) -> np.ndarray:
    """A unit vector."""
    return _embed(text.lower())  # the encoder ignores case, so "Peru" and "peru" can share one call


@lru_cache(maxsize=20_000)  # 30 MB
def _embed(text: str) -> np.ndarray:
    return embed_passage(text, _MAX_TOKENS)


def embed_passage(text: str, max_tokens: int = 256) -> np.ndarray:
    """The default is the longest input that the model was published for."""
    # Dynamic int8 takes one scale a call, so a phrase shares its call with no other.
    tokenizer, session = _load(max_tokens)
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def _locate(name: str) -> str:
    if folder := os.environ.get(_FOLDER_VARIABLE):
        if not (path := Path(folder, name)).is_file():
            raise KgpipeError(
                f"{_FOLDER_VARIABLE} names {folder}, which lacks {name}. Copy it from {_REPOSITORY}."
            )
        return str(path)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # hf_hub_download may contact the hub even for a cached file at a pinned revision.
    if isinstance(cached := try_to_load_from_cache(_REPOSITORY, name, revision=_REVISION), str):
        return cached
    try:
        return hf_hub_download(_REPOSITORY, name, revision=_REVISION)
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise KgpipeError(
            f"Cannot download the embedder {_REPOSITORY} (23 MB) ({type(error).__name__}). "
            f"Check the network, or set {_FOLDER_VARIABLE} to a folder with its {_WEIGHTS} and {_TOKENIZER}."
        ) from error


@cache
def _load(max_tokens: int) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_locate(_TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    onnxruntime.disable_telemetry_events()  # for a program that loaded it before kgpipe
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a phrase is too short to share out
    return tokenizer, onnxruntime.InferenceSession(_locate(_WEIGHTS), options, ["CPUExecutionProvider"])
