"""The checker's model folder. Nothing here imports torch."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kgpipe.extract.model.folder import CONFIG, read_config
from kgpipe.settings import parse_settings

BUNDLED_CHECKER = Path(__file__).parents[2] / "models" / "claims"
# Raise this when the same weights would find something else in the same text.
READER_VERSION = 1
HEAD_WIDTH = 64
LAYER_NORM_EPSILON = 1e-7


@dataclass(frozen=True)
class CheckerConfig:
    # A logistic regression: the intercept, then the weights of the screen's, skim's and check's logits.
    confidence: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    min_screen_logit: float = -3.5
    min_skim_logit: float = -0.3
    min_confidence: float = 0.45


@dataclass(frozen=True)
class CheckerInfo:
    path: Path
    fingerprint: str  # changes whenever results might
    config: CheckerConfig

    @property
    def min_confidence(self) -> float:
        return self.config.min_confidence


def read_checker_info(folder: Path = BUNDLED_CHECKER) -> CheckerInfo:
    stored, sums = read_config(folder)
    config = parse_settings(CheckerConfig, stored, str(folder / CONFIG))
    # The default threshold applies afterwards, so it may move without the checker running again.
    identity = json.dumps([READER_VERSION, sums, stored | {"min_confidence": 0}], sort_keys=True)
    return CheckerInfo(folder, hashlib.sha256(identity.encode()).hexdigest()[:16], config)


def count_layers(names: Iterable[str]) -> int:
    return sum(name.endswith(".qkv.weight") for name in names)
