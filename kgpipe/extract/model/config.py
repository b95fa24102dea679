"""The settings in a model folder's `config.json`."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from kgpipe.settings import require_positive

EdgeType = Literal["coreference", "relation", "syntax"]

# A pair has this many factors for each status but "stated", and a relation has a loading for each factor.
# So all relations learn together what a denial looks like, yet "founder and former chief" can differ.
STATUS_FACTORS = (3, 8)


@dataclass(frozen=True)
class Architecture:
    encoder: str  # a BERT or RoBERTa model: a hub id or a folder
    revision: str | None = None
    adapter_rank: int = 0  # 0 trains the encoder's own layers
    two_pass: bool = False  # the paper's form: a separate mention encoder, and `*` markers
    coarse_width: int = 64
    fine_width: int = 192
    block: int = 8  # bilinear layers act within blocks of this size
    graph_layers: int = 2
    edge_types: tuple[EdgeType, ...] = ("coreference", "relation", "syntax")
    residual: bool = True
    pair_features: bool = True
    cluster_context: bool = True  # the fine table pools attention over a mention's likely cluster

    def __post_init__(self) -> None:
        require_positive(self, "coarse_width", "fine_width", "block")
        if self.coarse_width % self.block or self.fine_width % self.block:
            raise ValueError(f"block ({self.block}) must divide coarse_width and fine_width")
        if self.graph_layers and not self.edge_types:
            raise ValueError("edge_types is empty, so graph_layers must be 0")


@dataclass(frozen=True)
class Decoding:
    cluster_threshold: float = 0.6  # t of Algorithm 1
    relation_penalty: float = 0.1  # ρ
    aggregation: Literal["vote", "mean"] = "vote"


@dataclass(frozen=True)
class Calibration:
    """Logistic regressions, each with its intercept first. The defaults pass the raw scores through."""

    confidence: tuple[float, ...] = (0.0, 1.0)
    evidence: tuple[float, ...] = (-2.0, 4.0)
    min_confidence: float = 0.5


@dataclass(frozen=True)
class ModelConfig:
    architecture: Architecture
    encoder_config: dict[str, Any]  # as transformers writes it
    types: tuple[str, ...]  # in the order of the tagger's outputs
    relations: tuple[str, ...]  # in the order of the classifier's
    decoding: Decoding = Decoding()
    calibration: Calibration = Calibration()
    language: str = "en"
    statuses: bool = False  # whether it distinguishes stated relations from ended, denied and uncertain ones
    lowers_capitals: bool = False  # whether it was trained to read a sentence in capitals in lower case

    @property
    def status_outputs(self) -> int:
        return math.prod(STATUS_FACTORS) * self.statuses

    @property
    def shares_base_weights(self) -> bool:
        """Whether the folder leaves the encoder's unchanged weights on the hub."""
        return self.architecture.adapter_rank > 0 and self.architecture.revision is not None


ENCODER_FAMILIES = ("bert", "roberta", "xlm-roberta")


def first_position(encoder_config: dict[str, Any]) -> int:
    """RoBERTa counts positions from after its padding id."""
    return 0 if encoder_config["model_type"] == "bert" else encoder_config["pad_token_id"] + 1
