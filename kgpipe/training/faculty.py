"""The one model, or the committee of several, that teaches a data set."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch

from kgpipe.errors import KgpipeError
from kgpipe.tag.committee import Committee
from kgpipe.tag.extractor import Predictor, load_tokenizer
from kgpipe.tag.folder import ModelInfo, read_model_info
from kgpipe.tag.torch_backend import TorchBackend, load_model
from kgpipe.training.calibration import calibrate
from kgpipe.training.labelled import LabelledDocument


class Faculty:
    """A committee is calibrated on `validation`. One teacher keeps its own calibration."""

    def __init__(self, names: Sequence[str], validation: Sequence[LabelledDocument]) -> None:
        self.members = [read_model_info(name) for name in names]
        self._validation = validation
        first, *others = self.members
        self.schema = first.schema
        ours = _common_ground(first)
        for other in others:
            theirs = _common_ground(other)
            if differing := [what for what in ours if ours[what] != theirs[what]]:
                raise KgpipeError(
                    f"The teachers {first.name} and {other.name} differ in their {' and '.join(differing)}, "
                    "so their scores have no mean. Give each a data set of its own."
                )

    @cached_property
    def fingerprint(self) -> str:
        fingerprints = [member.fingerprint for member in self.members]
        if len(fingerprints) == 1:
            return fingerprints[0]
        return hashlib.sha256(ascii([fingerprints, self._validation]).encode()).hexdigest()[:16]

    def load(self, device: str) -> Predictor:
        first, *others = self.members
        if not others:
            return Predictor.load(first, device, torch.get_num_threads())
        tokenizer = load_tokenizer(first)
        committee = Committee([load_model(member, device) for member in self.members])
        backend = TorchBackend(committee, tokenizer.marker, device)
        predictor = Predictor(first.config, self.schema, tokenizer, backend)
        predictor.config = replace(first.config, calibration=calibrate(predictor, self._validation))
        return predictor


def _common_ground(info: ModelInfo) -> dict[str, object]:
    return {
        "tokenizers": load_tokenizer(info).tokenizer.to_str(),
        "types": info.config.types,
        "relations": info.config.relations,
        "two_pass": info.config.architecture.two_pass,
    }
