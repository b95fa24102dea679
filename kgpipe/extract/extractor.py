"""Extracts mentions, clusters and relations from texts."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer

from kgpipe.extract.blas import serial_blas
from kgpipe.extract.decoding.candidates import Candidates, WindowScores, find_candidates, lowest_score
from kgpipe.extract.decoding.stitching import Stitcher
from kgpipe.extract.described.files import Named, read_sources
from kgpipe.extract.described.relation_set import RelationSet
from kgpipe.extract.device import resolve_device, usable_cores
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.folder import CONFIDENCE_FLOOR, TOKENIZER, WEIGHTS, ModelInfo, read_model_info
from kgpipe.extract.model.layout import WordSpan
from kgpipe.extract.model.tokens import Window, WindowTokenizer
from kgpipe.extract.model.weights import load_weights
from kgpipe.extract.preparation import prepare
from kgpipe.records import Extraction
from kgpipe.schema import Schema


class Backend(Protocol):
    max_windows: int  # in one call to `score`, which bounds the memory that its tables take

    @property
    def loadings(self) -> np.ndarray | None:
        """[relations, status factors], if the model predicts statuses."""

    def score(
        self, windows: Sequence[Window], known: Sequence[list[WordSpan]] = (), lowest: float = -np.inf
    ) -> list[WindowScores]:
        """`known` holds each window's mentions, in place of the tagger's.

        A margin below `lowest` may come back as -inf, unless it is its pair's highest.
        """


def load_tokenizer(info: ModelInfo) -> WindowTokenizer:
    return WindowTokenizer(Tokenizer.from_file(str(info.path / TOKENIZER)), info.config.lowers_capitals)


class Predictor:
    """Tokenises, scores on any back end, and decodes. It also serves a model in training."""

    def __init__(
        self, config: ModelConfig, schema: Schema, tokenizer: WindowTokenizer, backend: Backend
    ) -> None:
        self.config, self.schema, self.tokenizer, self.backend = config, schema, tokenizer, backend
        self.floor = CONFIDENCE_FLOOR  # the lowest confidence of a relation that is kept

    @classmethod
    def load(
        cls,
        info: ModelInfo,
        device: str,
        threads: int | None = None,
        share: Callable[[Callable[[], Any]], Any] | None = None,
        reference: bool = False,
    ) -> "Predictor":
        """`share(make)` returns a `multiprocessing` proxy of `make()`, the forward pass, so that processes
        can share one. With it, or with `reference`, a CPU too runs PyTorch, in float32.
        """
        tokenizer = load_tokenizer(info)
        backend: Backend
        if device == "cpu" and not (share or reference):
            from kgpipe.extract.onnx.backend import CpuBackend

            weights = load_weights(info.path / WEIGHTS, info.config)
            backend = CpuBackend(weights, info.config, tokenizer.marker, threads or usable_cores())
        else:
            from kgpipe.extract.torch.backend import ForwardPass, TorchBackend

            make = partial(ForwardPass.load, info, device)
            backend = TorchBackend(share(make) if share else make(), tokenizer.marker)
        return cls(info.config, info.schema, tokenizer, backend)

    def candidates(
        self,
        windows: Sequence[Window],
        mentions: Sequence[list[WordSpan]] = (),
        clusters: Sequence[np.ndarray] = (),
    ) -> Iterator[Candidates]:
        """`mentions` and `clusters` hold each window's, where they are known."""
        decoding, lowest = self.config.decoding, lowest_score(self.config.calibration, self.floor)
        lowest_margin = lowest if decoding.aggregation == "vote" else -np.inf  # a mean needs them all
        loadings = self.backend.loadings
        given: Sequence[np.ndarray | None] = clusters or (None,) * len(windows)
        for start in range(0, len(windows), self.backend.max_windows):
            group = slice(start, start + self.backend.max_windows)
            with serial_blas():
                scored = self.backend.score(windows[group], mentions[group], lowest_margin)
                found = [
                    find_candidates(window, scores, decoding, known, lowest, loadings)
                    for window, scores, known in zip(windows[group], scored, given[group], strict=True)
                ]
            yield from found

    def extract(self, texts: Sequence[str]) -> list[Extraction]:
        prepared = [prepare(text) for text in texts]
        windows = [rewriting.windows(self.tokenizer) for rewriting in prepared]
        candidates = self.candidates(list(chain.from_iterable(windows)))
        with serial_blas():
            return [
                rewriting.restored(self.stitch(rewriting.text, parts, candidates))
                for rewriting, parts in zip(prepared, windows, strict=True)
            ]

    def stitch(self, text: str, windows: Sequence[Window], candidates: Iterator[Candidates]) -> Extraction:
        """Takes one of `candidates` for each window."""
        stitcher = Stitcher(text, self.config, self.schema, self.floor)
        for following in [*windows[1:], None] if windows else []:
            stitcher.add(next(candidates), following)
        return stitcher.extraction()


class Extractor:
    """Finds the mentions, clusters and relations of texts of any length. Threads may share one.

    `model` is a bundled model's name, a model folder or a Hugging Face repository id. `threads` is the
    number of cores that one call may use on a CPU: all of them by default. `relations` are files of
    relations described in words, or the names of bundled sets.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "fast",
        device: str = "auto",
        threads: int | None = None,
        relations: Named = (),
    ) -> None:
        self.info, device = read_model_info(os.fspath(model)), resolve_device(device)
        described = RelationSet.read(read_sources(relations), self.info.schema)
        self._predictor = Predictor.load(self.info, device, threads)
        if described.definitions:
            from kgpipe.extract.claims.reader import ClaimReader

            self._reader = ClaimReader(device, threads)
            scored = described.score_examples(described.to_fit, self._predictor.extract, self._reader)
            described = described.fitted_to(scored)
        self._described, self._thresholds = described, described.thresholds()

    @property
    def schema(self) -> Schema:
        return self._described.schema

    @property
    def min_confidence(self) -> float:
        """The threshold that a build uses by default, chosen on the model's validation data."""
        return self.info.min_confidence

    def min_confidence_for(self, predicate: str) -> float:
        """The same for one relation, since those described in words have their own."""
        return self._thresholds.get(predicate, self.min_confidence)

    def extract(self, texts: Sequence[str]) -> list[Extraction]:
        """One extraction for each text, with relations down to a confidence of 0.1."""
        if isinstance(texts, str):
            raise TypeError("extract takes a list of texts: pass [text] for one")
        extractions = self._predictor.extract(texts := list(texts))
        if not (wordings := list(self._described.wordings.values())):
            return extractions
        return [
            self._described.added_to(extraction, self._reader.read(text, extraction.mentions, wordings))
            for text, extraction in zip(texts, extractions, strict=True)
        ]
