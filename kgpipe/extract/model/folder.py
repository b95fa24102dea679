"""A model folder: finding it, checking it and writing it. Nothing here imports torch."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.config import ModelConfig
from kgpipe.extract.model.hub import download_model
from kgpipe.extract.model.weights import weights_fit
from kgpipe.schema import Schema
from kgpipe.settings import parse_settings

FORMAT_VERSION = 1
# Raise this when the same model would extract something else from the same text.
EXTRACTOR_VERSION = 4
CONFIDENCE_FLOOR = 0.1

CONFIG, WEIGHTS, TOKENIZER, SCHEMA = "config.json", "weights.safetensors", "tokenizer.json", "schema.json"
CARD = "README.md"

_BUNDLED = Path(__file__).parents[2] / "models"
BUNDLED_MODELS = ("fast", "accurate")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")


@dataclass(frozen=True)
class ModelInfo:
    name: str
    path: Path
    fingerprint: str  # changes whenever extractions might
    earlier_fingerprints: tuple[str, ...]  # of the same folder, as earlier releases ran it
    schema: Schema
    language: str
    min_confidence: float
    confidence_floor: float
    config: ModelConfig


def is_hub_id(model: str) -> bool:
    """`runs/typo` is a mistyped folder, not a repository, where the folder `runs` exists."""
    return bool(_HUB_ID.fullmatch(model)) and not Path(model.partition("/")[0]).exists()


def find_model(model: str) -> Path:
    if model in BUNDLED_MODELS:
        return _BUNDLED / model
    if model and Path(model).expanduser().is_dir():
        return Path(model).expanduser().resolve()
    if is_hub_id(model):
        return download_model(model, (CONFIG, WEIGHTS, TOKENIZER, SCHEMA))
    raise KgpipeError(
        f"Unknown model {model!r}. Name {', '.join(BUNDLED_MODELS)}, a folder written by `kgpipe train`, "
        "or a Hugging Face repository as owner/name."
    )


def read_config(folder: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The stored settings and checksums of a folder that is whole."""
    stored = _read_json(folder / CONFIG)
    version = stored.pop("format_version", None)
    if not isinstance(version, int):
        raise KgpipeError(f"{folder} is not a kgpipe model: its {CONFIG} has no format_version.")
    if version > FORMAT_VERSION:
        raise KgpipeError(
            f"The model {folder} has format version {version}, and this kgpipe reads up to {FORMAT_VERSION}. "
            "Upgrade kgpipe."
        )
    checksums = stored.pop("sha256", None)
    for name in (WEIGHTS, TOKENIZER):
        if not isinstance(checksums, dict) or checksums.get(name) != _checksum(folder / name):
            raise _damaged(folder / name, f"does not match its checksum in {CONFIG}")
    return stored, checksums


def read_model_info(model: str) -> ModelInfo:
    folder = find_model(model)
    stored, checksums = read_config(folder)
    config = parse_settings(ModelConfig, stored, str(folder / CONFIG))
    if not weights_fit(folder / WEIGHTS, config):
        raise _damaged(folder / CONFIG, f"does not fit {WEIGHTS}")
    schema = Schema.from_dict(_read_json(folder / SCHEMA))
    if missing := {*config.types} - {*schema.types} | {*config.relations} - {*schema.relations}:
        raise _damaged(folder / SCHEMA, f"lacks {', '.join(sorted(missing))}, which the model predicts")
    # The default threshold applies after extraction, so it may move without the model running again.
    stored["calibration"] = stored.get("calibration", {}) | {"min_confidence": 0}
    kinds = [schema.types[name].kind for name in config.types]
    # Of the file, not the config, so that a setting that a later release adds leaves it as it was.
    identities = (
        json.dumps([version, checksums, stored, kinds], sort_keys=True)
        for version in range(1, EXTRACTOR_VERSION + 1)
    )
    *earlier, fingerprint = (hashlib.sha256(identity.encode()).hexdigest()[:16] for identity in identities)
    return ModelInfo(
        name=model,
        path=folder,
        fingerprint=fingerprint,
        earlier_fingerprints=tuple(earlier),
        schema=schema,
        language=config.language,
        min_confidence=config.calibration.min_confidence,
        confidence_floor=CONFIDENCE_FLOOR,
        config=config,
    )


def write_model(folder: Path, config: ModelConfig, schema: Schema, weights: bytes, tokenizer: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / TOKENIZER).write_text(tokenizer, "utf-8")
    _write_json(folder / SCHEMA, schema.to_dict())
    write_config(folder, config)


def write_config(folder: Path, config: Any) -> None:
    checksums = {name: _checksum(folder / name) for name in (WEIGHTS, TOKENIZER)}
    _write_json(folder / CONFIG, {"format_version": FORMAT_VERSION, "sha256": checksums} | asdict(config))


def _write_json(path: Path, data: dict[str, Any]) -> None:
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise _damaged(path, f"cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise _damaged(path, f"is not JSON ({error})") from error
    if not isinstance(data, dict):
        raise _damaged(path, "is not a JSON object")
    return data


def _checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _damaged(path, f"cannot be read ({error.strerror})") from error


def _damaged(path: Path, fault: str) -> KgpipeError:
    return KgpipeError(
        f"{path.parent} is not a whole kgpipe model: {path.name} {fault}. Copy, download or train it again."
    )
