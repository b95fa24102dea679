"""The settings of a claim checker's recipe."""

from dataclasses import dataclass
from pathlib import Path

from kgpipe.settings import parse_settings, require_positive
from kgpipe.training.recipe import read_toml


@dataclass(frozen=True)
class Source:
    path: str
    epochs: float


@dataclass(frozen=True)
class CheckerRecipe:
    encoder: str  # a DeBERTa-v3 cross-encoder on the hub
    revision: str
    relations: str  # the file that words each named relation
    train: tuple[Source, ...]
    validation: tuple[str, ...]
    start: str | None = None  # the folder of a checker to train further, among the data
    bundled_in_batch: int = 4  # bundled relations that are screened for false claims, beside those that hold
    vocabulary: int = 46_000  # the commonest pieces; rarer words are spelled out of them
    frozen_layers: int = 3
    batch_tokens: int = 900  # of passages; their claims come on top
    learning_rate: float = 1e-4
    head_learning_rate: float = 1e-3
    warmup: float = 0.04
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "vocabulary", "batch_tokens", "learning_rate", "head_learning_rate", "warmup")


def read_checker_recipe(path: Path) -> CheckerRecipe | None:
    """None for the recipe of a TAG model, which has no [checker] table."""
    data = read_toml(path)
    return parse_settings(CheckerRecipe, data["checker"], str(path)) if "checker" in data else None
