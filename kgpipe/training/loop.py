"""The training loop. Every step is seeded by its number, so a resumed run equals an unbroken one."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from kgpipe.tag.model import Tag
from kgpipe.training.examples import Example
from kgpipe.training.frozen import use_int8
from kgpipe.training.losses import JointLoss
from kgpipe.training.recipe import Stage


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # sharp attention breeds denormal numbers, on which a CPU crawls


class Step(NamedTuple):
    examples: list[Example]
    encoder_rate: float
    head_rate: float


def plan_steps(stage: Stage, examples: Sequence[Example], seed: Sequence[int]) -> Iterator[Step]:
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(math.ceil(stage.epochs))])
    steps = math.ceil(stage.epochs * len(examples) / stage.batch_size)
    rising = max(1, round(stage.warmup * steps))
    for step in range(steps):
        scale = min((step + 1) / rising, (steps - step) / max(1, steps - rising), 1)
        chosen = order[step * stage.batch_size : (step + 1) * stage.batch_size]
        yield Step([examples[index] for index in chosen], stage.encoder_rate * scale, stage.head_rate * scale)


class Trainer:
    def __init__(self, model: Tag, loss: JointLoss, device: torch.device, seed: int) -> None:
        self.model, self.loss, self.device, self.seed = model.to(device), loss.to(device), device, seed
        if device.type == "cpu":
            use_int8(model)
        self.steps_done = 0
        named = [*model.named_parameters(), *loss.named_parameters()]
        self.parameters = {name: parameter for name, parameter in named if parameter.requires_grad}
        encoder = [parameter for name, parameter in self.parameters.items() if "encoder.base." in name]
        heads = [parameter for name, parameter in self.parameters.items() if "encoder.base." not in name]
        self.optimizer = torch.optim.AdamW([{"params": encoder}, {"params": heads}], fused=True)

    def take(self, step: Step) -> Counter[str]:
        """Updates the weights, and returns the mean of each loss term."""
        torch.manual_seed(self.seed * 1_000_003 + self.steps_done)
        self.model.train()
        on_gpu = self.device.type == "cuda"
        means: Counter[str] = Counter()
        # Padding wastes a CPU's time, and keeps a GPU busy.
        for examples in [step.examples] if on_gpu else [[example] for example in step.examples]:
            with torch.autocast(
                "cuda",
                torch.bfloat16,
                enabled=on_gpu and torch.cuda.is_bf16_supported(including_emulation=False),
            ):
                terms = self.loss(self.model, examples)
            values = torch.stack(list(terms.values())) / len(step.examples)
            values.sum().backward()
            means.update(dict(zip(terms, values.tolist(), strict=True)))
        torch.nn.utils.clip_grad_norm_(self.parameters.values(), 1.0, foreach=True)
        for group, rate in zip(self.optimizer.param_groups, (step.encoder_rate, step.head_rate), strict=True):
            group["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.steps_done += 1
        return means

    def save(self, path: Path) -> None:
        tensors = {"steps_done": torch.tensor(self.steps_done)}
        for name, parameter in self.parameters.items():
            tensors[name] = parameter.detach()
            tensors |= {f"{name}/{key}": value for key, value in self.optimizer.state[parameter].items()}
        partial = path.with_suffix(".partial")
        save_file(tensors, partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)

    def restore(self, path: Path) -> None:
        tensors = load_file(path, device=str(self.device))
        self.steps_done = int(tensors.pop("steps_done"))
        for key, value in tensors.items():
            name, _, moment = key.partition("/")
            if moment:
                self.optimizer.state[self.parameters[name]][moment] = value.clone()
            else:
                self.parameters[name].data.copy_(value)
