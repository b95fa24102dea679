"""The training loop. Every step is seeded by its number, so a resumed run equals an uninterrupted one."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader

from kgpipe.errors import KgpipeError
from kgpipe.extract.torch.precision import mixed_precision
from kgpipe.extract.torch.tag import Tag
from kgpipe.training.data.examples import LabelledWindow
from kgpipe.training.loop.batches import TrainingBatch
from kgpipe.training.loop.cpu_bf16 import has_bf16, use_bf16
from kgpipe.training.loop.cpu_int8 import use_int8
from kgpipe.training.loop.dropout import seed_dropout, use_thread_dropout
from kgpipe.training.loop.losses import JointLoss
from kgpipe.training.recipe import Stage

_MIN_SORTED_BATCH = 8  # windows; a smaller batch has little padding to save
_BATCHES_PER_SORT = 20
_MAX_LOADERS = 4
_MICRO_BATCH_TOKENS = 400  # on a CPU, short windows are padded and run together up to this


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # sharp attention yields denormal numbers, on which a CPU is slow


class TrainingStep(NamedTuple):
    examples: list[LabelledWindow]
    encoder_rate: float
    head_rate: float


class BatchGradients(NamedTuple):
    terms: dict[str, Tensor]
    gradients: Sequence[Tensor | None]


def plan_steps(
    stage: Stage, epochs: Sequence[Sequence[LabelledWindow]], seed: Sequence[int]
) -> Iterator[TrainingStep]:
    """`epochs` has the examples of each epoch that the stage begins."""
    random = np.random.default_rng(seed)
    shuffled = [examples[index] for examples in epochs for index in random.permutation(len(examples))]
    steps = math.ceil(stage.epochs / len(epochs) * len(shuffled) / stage.batch_size)
    rising = max(1, round(stage.warmup * steps))
    batches = _cut_batches(shuffled[: steps * stage.batch_size], stage.batch_size, random)
    for step, batch in enumerate(batches):
        scale = min((step + 1) / rising, (steps - step) / max(1, steps - rising), 1)
        yield TrainingStep(batch, stage.encoder_rate * scale, stage.head_rate * scale)


def _cut_batches(
    examples: list[LabelledWindow], size: int, random: np.random.Generator
) -> Iterator[list[LabelledWindow]]:
    """Large batches hold windows of similar length."""
    # Sorting more than an epoch together would fill a batch with copies of one window.
    together = min(_BATCHES_PER_SORT, len(set(map(id, examples))) // size) if size >= _MIN_SORTED_BATCH else 1
    pool_size = size * max(1, together)
    for first in range(0, len(examples), pool_size):
        pool = sorted(examples[first : first + pool_size], key=lambda example: len(example.window.token_ids))
        for start in random.permutation(range(0, len(pool), size)):
            yield pool[start : start + size]


def _micro_batches(step: TrainingStep, marker: int | None, padded: bool) -> list[TrainingBatch]:
    # The longest go first, so that the threads of a CPU finish together.
    parts, waiting = ([step.examples], []) if padded else ([], step.examples[::-1])
    while waiting:
        count = max(1, _MICRO_BATCH_TOKENS // len(waiting[0].window.token_ids))
        count = count if len(step.examples) >= _MIN_SORTED_BATCH else 1
        parts.append(waiting[:count])
        del waiting[:count]
    return [TrainingBatch.of(part, marker) for part in parts]


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    if count != before:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if count != before:
            torch.set_num_threads(before)


@contextmanager
def _parallel_map(batches: int) -> Iterator[Callable[..., Iterator[BatchGradients]]]:
    """A `map`. One window's products are too small to parallelise, so each thread takes whole windows."""
    threads = torch.get_num_threads()
    workers = min(batches, threads)
    if workers == 1:
        yield map
        return
    with ThreadPoolExecutor(workers, initializer=use_threads, initargs=(threads // workers,)) as pool:
        yield pool.map


class Trainer:
    def __init__(self, model: Tag, loss: JointLoss, device: torch.device, seed: int, marker: int) -> None:
        self.marker = marker if model.architecture.two_pass else None
        self.model, self.loss, self.device, self.seed = model.to(device), loss.to(device), device, seed
        if device.type == "cpu":
            use_int8(model)
            use_thread_dropout(model)
            if has_bf16():
                use_bf16(model)
        self.model.train()
        self.steps_done = 0
        named = [*model.named_parameters(), *loss.named_parameters()]
        self.parameters = {name: parameter for name, parameter in named if parameter.requires_grad}
        encoder = [parameter for name, parameter in self.parameters.items() if "encoder.base." in name]
        heads = [parameter for name, parameter in self.parameters.items() if "encoder.base." not in name]
        self.optimizer = torch.optim.AdamW([{"params": encoder}, {"params": heads}], fused=True)

    def take(self, steps: list[TrainingStep]) -> Iterator[dict[str, Tensor]]:
        """Updates the weights step by step, and yields the mean of each loss term."""
        # Padding wastes a CPU's time and keeps a GPU busy. Loader processes prepare a GPU's next batches.
        on_gpu = self.device.type == "cuda"
        dataset: Any = steps
        collate: Any = partial(_micro_batches, marker=self.marker, padded=on_gpu)
        loaders = min(torch.get_num_threads() - 1, _MAX_LOADERS) if on_gpu else 0
        loader = DataLoader(dataset, None, collate_fn=collate, num_workers=loaders, pin_memory=on_gpu)
        for count, alike in groupby(zip(steps, loader, strict=True), key=lambda pair: len(pair[1])):
            with _parallel_map(count) as each:
                for step, batches in alike:
                    if not self.model.training:
                        self.model.train()
                    differentiate = partial(self._differentiate, len(step.examples))
                    # Idle OpenMP threads spin, so beside the workers the update must start none.
                    with _threads(torch.get_num_threads() if each is map else 1):
                        means = self._update(step, each(differentiate, range(count), batches))
                    yield means

    def _differentiate(self, examples: int, number: int, batch: TrainingBatch) -> BatchGradients:
        if self.device.type == "cpu":
            seed_dropout([self.seed, self.steps_done, number])
        else:
            torch.manual_seed(self.seed * 1_000_003 + self.steps_done)
        with mixed_precision(self.device, training=True):
            terms = self.loss(self.model, batch.to(self.device))
        values = torch.stack(list(terms.values())) / examples
        gradients = torch.autograd.grad(values.sum(), list(self.parameters.values()), allow_unused=True)
        return BatchGradients(dict(zip(terms, values.detach(), strict=True)), gradients)

    def _update(self, step: TrainingStep, results: Iterator[BatchGradients]) -> dict[str, Tensor]:
        means: dict[str, Tensor] = {}  # left on the device, since reading one waits for it
        for terms, gradients in results:
            for name, value in terms.items():
                means[name] = means[name] + value if name in means else value
            for parameter, gradient in zip(self.parameters.values(), gradients, strict=True):
                if gradient is not None:
                    # Fused AdamW takes a gradient's memory to be laid out as its parameter's.
                    parameter.grad = (
                        gradient.contiguous() if parameter.grad is None else parameter.grad + gradient
                    )
        torch.nn.utils.clip_grad_norm_(self.parameters.values(), 1.0, foreach=True)
        for group, rate in zip(self.optimizer.param_groups, (step.encoder_rate, step.head_rate), strict=True):
            group["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.steps_done += 1
        return means

    def save(self, path: Path) -> None:
        if not all(parameter.isfinite().all() for parameter in self.parameters.values()):
            raise KgpipeError(
                f"Training diverged: by step {self.steps_done} some weights are not numbers. "
                "Lower encoder_rate and head_rate, and name another --output."
            )
        tensors = {"steps_done": torch.tensor(self.steps_done)}
        for name, parameter in self.parameters.items():
            tensors[name] = parameter.detach()
            tensors |= {f"{name}/{key}": value for key, value in self.optimizer.state[parameter].items()}
        unfinished = path.with_suffix(".partial")
        save_file(tensors, unfinished)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)

    def restore(self, path: Path) -> None:
        tensors = load_file(path, device=str(self.device))
        self.steps_done = int(tensors.pop("steps_done"))
        for key, value in tensors.items():
            name, _, moment = key.partition("/")
            if moment:
                self.optimizer.state[self.parameters[name]][moment] = value.clone()
            else:
                self.parameters[name].data.copy_(value)
