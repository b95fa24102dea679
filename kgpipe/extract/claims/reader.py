"""Finds relations that are described in words, in three stages. Each is dearer, and sees fewer claims.

The screen compares a vector of each pair with one of the wording. The skim reads a claim against the encoded
passage, and picks its evidence. The check reads the claim and that evidence together.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from tokenizers import Tokenizer

from kgpipe.extract.blas import serial_blas
from kgpipe.extract.claims.folder import BUNDLED_CHECKER, read_checker_info
from kgpipe.extract.claims.heads import VERDICTS, Heads
from kgpipe.extract.claims.passages import ClaimTokenizer, Passage, Tokens
from kgpipe.extract.claims.wording import Wording
from kgpipe.extract.device import usable_cores
from kgpipe.extract.model.folder import CONFIDENCE_FLOOR, TOKENIZER, WEIGHTS
from kgpipe.extract.model.weights import read_weights
from kgpipe.records import ASSERTED, STATUSES, Mention, Relation, Span, Status

_CANDIDATES = 8  # at most, for one wording in one passage, and one more for each mention, as of a list
# How far the screen's threshold moves. A text of one sentence is cheap to check, and a long one is not.
_SHORT_TOKENS, _SHORT_LEEWAY, _LONG_TEXT_LEEWAY = 60, 2.5, -1.5
_MIN_SUM = -2.5  # of the screen's and the skim's logits; below it, the check seldom saves a claim
_SCREEN_MARGIN = 3.5  # a pair that scores this far below its wording's best in the passage is passed over
_THOROUGH_MARGIN = 3
_SKIM_SHARE = 0.35  # in the status: it sees a denial that the evidence leaves out
_ASSERTED, _ANY_STATUS = np.isin(VERDICTS, ASSERTED), np.isin(VERDICTS, STATUSES)


class Backend(Protocol):
    def read(self, passage: Tokens) -> tuple[np.ndarray, Any]:
        """The passage's states, and what `skim` needs of it."""

    def skim(self, memory: Any, claims: Sequence[Tokens]) -> np.ndarray: ...


class Candidate(NamedTuple):
    predicate: str
    says: str
    subject: int
    object: int
    screen_logit: float


class Verdict(NamedTuple):
    status: Status
    logits: tuple[float, float, float]  # each stage's, of its being asserted, or else denied or uncertain
    spans: tuple[Span, ...]


class ClaimReader:
    """Threads may share one. What it finds for one wording does not depend on the others."""

    def __init__(
        self, device: str, threads: int | None = None, folder: Path = BUNDLED_CHECKER, reference: bool = False
    ) -> None:
        """With `reference`, a CPU too runs PyTorch, in float32."""
        self.config = read_checker_info(folder).config
        self.tokenizer = ClaimTokenizer(Tokenizer.from_file(str(folder / TOKENIZER)))
        weights = read_weights(folder / WEIGHTS)
        self._backend: Backend
        if device == "cpu" and not reference:
            from kgpipe.extract.claims.onnx_encoder import OnnxEncoder

            self._backend = OnnxEncoder(weights, threads or usable_cores())
        else:
            from kgpipe.extract.claims.torch_encoder import TorchBackend

            self._backend = TorchBackend(weights, device)
        self._heads = Heads(
            {name: array for name, array in weights.items() if not name.startswith("encoder.")}
        )
        self._relation_vector = lru_cache(maxsize=1 << 12)(self._encode_wording)

    def read(
        self,
        text: str,
        mentions: Sequence[Mention],
        wordings: Sequence[Wording],
        floor: float = CONFIDENCE_FLOOR,
        thorough: bool = False,
    ) -> list[Relation]:
        """`thorough` lets many more pairs through to the check."""
        symmetric = {wording.predicate for wording in wordings if wording.symmetric}
        best: dict[tuple[str, int, int], Relation] = {}
        passages = list(self.tokenizer.passages(text, mentions))
        for passage in passages:
            for candidate, verdict in self.check(passage, wordings, thorough, alone=len(passages) == 1):
                predicate, _, subject, target, _ = candidate
                logit = np.dot(self.config.confidence, [1, *verdict.logits])
                confidence = float(1 / (1 + np.exp(-logit)))
                first, second = sorted((subject, target)) if predicate in symmetric else (subject, target)
                rival = best.get((predicate, first, second))
                if confidence >= (rival.confidence if rival else floor):
                    best[predicate, first, second] = Relation(
                        subject, predicate, target, confidence, verdict.spans, verdict.status
                    )
        return [best[key] for key in sorted(best)]

    def check(
        self, passage: Passage, wordings: Sequence[Wording], thorough: bool = False, alone: bool = True
    ) -> list[tuple[Candidate, Verdict]]:
        fitting = [
            (wording, cells) for wording in wordings if (cells := _fitting_pairs(passage, wording)).any()
        ]
        if not fitting:
            return []
        margin = _THOROUGH_MARGIN * thorough
        leeway = margin + (
            _SHORT_LEEWAY * (len(passage.tokens.ids) <= _SHORT_TOKENS) if alone else _LONG_TEXT_LEEWAY
        )
        with serial_blas():
            states, memory = self._backend.read(passage.tokens)
            pairs = self._heads.pairs(passage, states)
            candidates = [
                candidate
                for wording, cells in fitting
                for says in wording.says
                for candidate in self._screen(passage, pairs, wording, says, cells, leeway)
            ]
            if not candidates:
                return []
            claims = [self.tokenizer.claim(c.says, passage, c.subject, c.object) for c in candidates]
            found = []
            for candidate, claim, skimmed in zip(
                candidates, claims, self._backend.skim(memory, claims)[:, None], strict=True
            ):
                skim, ends = self._heads.verdicts(skimmed, "skim")[0], (candidate.subject, candidate.object)
                least = max(self.config.min_skim_logit - margin, _MIN_SUM - leeway - candidate.screen_logit)
                if _logit(skim, _ANY_STATUS) < least:
                    continue
                cited = passage.evidence(
                    int(self._heads.evidence(passage, states, skimmed, [ends]).argmax()), *ends
                )
                together, _ = self._backend.read(self.tokenizer.with_evidence(claim, passage, cited))
                check = self._heads.verdicts(together[0], "check")
                spans = tuple(passage.sentences[number] for number in cited)
                found.append((candidate, _verdict(candidate.screen_logit, skim, check, spans)))
            return found

    def _encode_wording(self, says: str) -> np.ndarray:
        pattern = self.tokenizer.pattern(says)
        return np.asarray(self._heads.relation(pattern, self._backend.read(pattern.tokens)[0]))

    def _screen(
        self,
        passage: Passage,
        pairs: np.ndarray,
        wording: Wording,
        says: str,
        fitting: np.ndarray,
        leeway: float,
    ) -> Iterator[Candidate]:
        logits = np.where(fitting, pairs @ self._relation_vector(says), -np.inf)
        lowest = max(self.config.min_screen_logit - leeway, logits.max() - _SCREEN_MARGIN - max(leeway, 0))
        rows, columns = np.nonzero(logits >= lowest)
        seen: set[tuple[int, ...]] = set()
        for cell in np.argsort(-logits[rows, columns], kind="stable"):
            ends = passage.mentions[rows[cell]].cluster, passage.mentions[columns[cell]].cluster
            key = tuple(sorted(ends)) if wording.symmetric else ends
            if key not in seen and len(seen) < _CANDIDATES + len(passage.mentions):
                seen.add(key)
                yield Candidate(wording.predicate, says, *ends, float(logits[rows[cell], columns[cell]]))


def _logit(verdicts: np.ndarray, among: np.ndarray) -> float:
    return float(np.logaddexp.reduce(verdicts[among]) - np.logaddexp.reduce(verdicts[~among]))


def _verdict(screen: float, skim: np.ndarray, check: np.ndarray, spans: tuple[Span, ...]) -> Verdict:
    both = _SKIM_SHARE * skim + (1 - _SKIM_SHARE) * check
    side = max(_ASSERTED, _ANY_STATUS & ~_ASSERTED, key=lambda among: _logit(both, among))
    status = STATUSES[np.where(side, both, -np.inf).argmax()]
    return Verdict(status, (screen, _logit(skim, side), _logit(check, side)), spans)


def _fitting_pairs(passage: Passage, wording: Wording) -> np.ndarray:
    """[mentions, mentions]"""
    subjects = np.array([mention.type in wording.subject_types for mention in passage.mentions])
    objects = np.array([mention.type in wording.object_types for mention in passage.mentions])
    clusters = passage.clusters
    return np.asarray(subjects[:, None] & objects & (clusters[:, None] != clusters))
