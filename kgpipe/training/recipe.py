"""A training recipe: the TOML file that `kgpipe train` reads."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.config import Architecture, Decoding
from kgpipe.settings import parse_settings, require_positive


@dataclass(frozen=True)
class Dataset:
    path: str
    start: int = 0  # the documents to take, as in a Python slice
    stop: int | None = None
    complete: bool = True  # false where true relations are missing from the labels
    repeat: int = 1  # times in each epoch
    teacher: str | None = None  # a model that supplies the labels that are missing
    passages: int | None = None  # how many paragraphs to take from texts without labels
    labelled_in: tuple[str, ...] | None = None  # the only relations that were looked for
    not_labelled_in: tuple[str, ...] = ()  # relations and types that were not
    spliced: float = 0.0  # in each epoch, the share of documents that get sentences of another
    renamed: float = 0.0  # the share whose people and organisations get other names
    lower_case: float = 0.0
    credit: str = ""  # for the model card

    def __post_init__(self) -> None:
        require_positive(self, "repeat")
        if self.passages is not None:
            require_positive(self, "passages")
        for name in ("spliced", "renamed", "lower_case"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must lie between 0 and 1, not {getattr(self, name)}")


@dataclass(frozen=True)
class Stage:
    data: tuple[Dataset, ...]
    epochs: float
    encoder_rate: float = 1.5e-4
    head_rate: float = 8e-4
    warmup: float = 0.05  # the share of steps over which rates rise; they then fall linearly to 0
    batch_size: int = 2  # windows
    masked_words: float = 0.0  # the share that each step masks

    def __post_init__(self) -> None:
        require_positive(self, "epochs", "encoder_rate", "head_rate", "batch_size")
        if not 0 <= self.masked_words < 1:
            raise ValueError(f"masked_words must be at least 0 and below 1, not {self.masked_words}")
        if not self.data:
            raise ValueError("data must name at least one file")


@dataclass(frozen=True)
class LossWeights:
    mention: float = 2.0
    coreference: float = 3.0
    relation: float = 2.0
    evidence: float = 0.05
    status: float = 3.0
    fine: float = 1.0  # α


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    stages: tuple[Stage, ...]
    validation: tuple[Dataset, ...]
    schema: str | None = None  # without one, types and relations come from the data
    namespace: str = "urn:kgpipe:schema:"  # for the IRIs of those
    start_from: str | None = None  # a model whose weights replace the encoder's and the random heads
    start_share: float = 0.0  # of that model's weights, averaged into the trained ones
    decoding: Decoding = Decoding()
    loss: LossWeights = LossWeights()
    count_recall: bool = False  # initialise the recall of incomplete labels by comparison with complete ones
    precision_weight: float = 1.0  # how many times precision counts as much as recall, for the threshold
    seed: int = 1
    validate_every: int = 1000  # steps
    language: str = "en"

    def __post_init__(self) -> None:
        require_positive(self, "validate_every", "precision_weight")
        if not self.stages:
            raise ValueError("stages must hold at least one stage")
        if not 0 <= self.start_share < 1:
            raise ValueError(f"start_share must be at least 0 and below 1, not {self.start_share}")
        if self.start_share and not self.start_from:
            raise ValueError("start_share is a share of the start_from model's weights, but there is none")
        if not self.validation:
            raise ValueError("validation must name at least one file")
        if any(data.teacher or data.passages for data in self.validation):
            raise ValueError("validation needs labels of its own, so it takes neither a teacher nor passages")
        if not re.fullmatch(r"[A-Za-z][\w+.-]*:[^\s<>\"{}|\\^`]*", self.namespace):
            raise ValueError(f"namespace must be an absolute IRI, not {self.namespace!r}")

    @property
    def training_data(self) -> list[Dataset]:
        return [dataset for stage in self.stages for dataset in stage.data]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise KgpipeError(f"Cannot read the recipe {path}: {error.strerror}.") from error
    except ValueError as error:
        raise KgpipeError(f"The recipe {path} is not TOML in UTF-8: {error}.") from error


def read_recipe(path: Path) -> Recipe:
    data = read_toml(path)
    if isinstance(data.get("validation"), dict):
        data["validation"] = [data["validation"]]
    return parse_settings(Recipe, data, str(path))
