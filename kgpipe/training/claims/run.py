"""A run that trains a claim checker, and resumes after a kill."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from kgpipe.errors import KgpipeError
from kgpipe.extract.claims.folder import CheckerConfig, read_checker_info
from kgpipe.extract.claims.heads import Heads
from kgpipe.extract.claims.passages import ClaimTokenizer
from kgpipe.extract.claims.reader import ClaimReader
from kgpipe.extract.claims.torch_encoder import TorchEncoder
from kgpipe.extract.model.folder import TOKENIZER, WEIGHTS, write_config
from kgpipe.extract.model.weights import pack_weights, read_weights
from kgpipe.training.claims.examples import Example, read_examples, read_relations
from kgpipe.training.claims.losses import LOSS_WEIGHTS, Objective
from kgpipe.training.claims.recipe import CheckerRecipe
from kgpipe.training.claims.start import starting_point
from kgpipe.training.claims.validation import validate
from kgpipe.training.loop.cpu_bf16 import has_bf16
from kgpipe.training.loop.trainer import use_threads

_PARTS = 2  # of a batch, which threads take side by side; their number does not change the result
_CHECKPOINT = "checkpoint.pt"
_SAME_ENTITY_RATE = 20  # times the heads': it is added to attention's logits, so it must move by whole units


class CheckerRun:
    def __init__(
        self, recipe: CheckerRecipe, data: Path, output: Path, report: Callable[[str], None]
    ) -> None:
        self._recipe, self._data, self._output, self._report = recipe, data, output, report
        self._relations = read_relations(data / recipe.relations)
        if recipe.start:
            folder = read_checker_info(data / recipe.start).path
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._start = read_weights(folder / WEIGHTS)
        else:
            tokenizer, self._start = starting_point(recipe)
        self._tokenizer = ClaimTokenizer(tokenizer)

    def train(self, device: str, threads: int, checkpoint_seconds: float) -> dict[str, Any]:
        recipe, examples = self._recipe, self._examples()
        parts = list(_parts(examples, recipe.batch_tokens // _PARTS))
        steps = len(parts) // _PARTS
        frequencies = Counter(name for example in examples for name, _, _ in example.true_claims())
        objective = Objective(self._tokenizer, self._relations, frequencies, recipe.bundled_in_batch)
        weights = {name: torch.tensor(array, device=device) for name, array in self._start.items()}
        rates = {name: rate for name in weights if (rate := self._rate(name))}
        trained = [weights[name].requires_grad_() for name in rates]
        optimizer = torch.optim.AdamW(
            [{"params": [w]} for w in trained], betas=(0.9, 0.98), eps=1e-6, fused=True
        )
        product_type = torch.bfloat16 if device == "cuda" or has_bf16() else torch.float32

        def gradients(part: int) -> tuple[Tensor, Sequence[Tensor]]:
            random = np.random.default_rng([recipe.seed, part])
            losses = objective.losses(
                TorchEncoder(weights, product_type), Heads(weights, torch), parts[part], random
            )
            return losses.detach(), torch.autograd.grad(losses.sum(), trained, materialize_grads=True)

        self._output.mkdir(parents=True, exist_ok=True)
        identity = [asdict(recipe), steps]
        done, saved, recent = self._resume(identity, weights, optimizer), time.monotonic(), []
        use_threads(1)
        with ThreadPoolExecutor(threads, initializer=use_threads, initargs=(1,)) as pool:
            for step in range(done, steps):
                losses, grads = zip(
                    *pool.map(gradients, range(step * _PARTS, (step + 1) * _PARTS)), strict=True
                )
                share = min((step + 1) / (recipe.warmup * steps), 1, 1.5 * (1 - step / steps))
                for group, rate, first, *rest in zip(
                    optimizer.param_groups, rates.values(), *grads, strict=True
                ):
                    group["lr"], group["params"][0].grad = rate * share, sum(rest, first).contiguous()
                if not torch.nn.utils.clip_grad_norm_(trained, 1).isfinite():
                    raise KgpipeError(f"Training diverged at step {step + 1}. Lower the learning rates.")
                optimizer.step()
                recent.append(torch.stack(losses).sum(dim=0))
                if time.monotonic() - saved > checkpoint_seconds or step + 1 == steps:
                    state = {name: weights[name] for name in rates}
                    self._save([identity, step + 1, state, optimizer.state_dict()], weights)
                    means = torch.stack(recent).mean(dim=0).tolist()
                    named = (f"{name} {mean:.1f}" for name, mean in zip(LOSS_WEIGHTS, means, strict=True))
                    self._report(f"Step {step + 1} of {steps}: {', '.join(named)}")
                    saved, recent = time.monotonic(), []
        return self._finish(device, threads)

    def _finish(self, device: str, threads: int) -> dict[str, Any]:
        write_config(self._output, CheckerConfig())
        examples = [
            example
            for path in self._recipe.validation
            for example in read_examples(self._data / path, self._tokenizer, self._relations)
        ]
        config, figures = validate(ClaimReader(device, threads, self._output), examples, self._relations)
        write_config(self._output, config)
        return figures

    def _examples(self) -> list[Example]:
        """In the order of training. A source's epochs follow each other, spread over the whole run."""
        random = np.random.default_rng(self._recipe.seed)
        placed: list[tuple[float, Example]] = []
        for source in self._recipe.train:
            examples = read_examples(self._data / source.path, self._tokenizer, self._relations)
            count = round(source.epochs * len(examples))
            order = [n for _ in range(int(source.epochs) + 1) for n in random.permutation(len(examples))]
            placed += zip(np.sort(random.random(count)), (examples[n] for n in order), strict=False)
        return [example for _, example in sorted(placed, key=lambda pair: pair[0])]

    def _rate(self, name: str) -> float:
        if not name.startswith("encoder.base."):
            return self._recipe.head_learning_rate
        kind, *rest = name.removeprefix("encoder.base.").split(".")
        layer = rest[0] if kind == "same_entity" else kind
        if not layer.isdigit() or int(layer) < self._recipe.frozen_layers:
            return 0
        return (
            self._recipe.head_learning_rate * _SAME_ENTITY_RATE
            if kind == "same_entity"
            else self._recipe.learning_rate
        )

    def _resume(
        self, identity: list[Any], weights: dict[str, Tensor], optimizer: torch.optim.Optimizer
    ) -> int:
        path = self._output / _CHECKPOINT
        if not path.exists():
            return 0
        stored, done, state, moments = torch.load(path, map_location="cpu")
        if stored != identity:
            raise KgpipeError(f"{path} is from another recipe or other data. Choose another --output.")
        for name, weight in state.items():
            weights[name].detach().copy_(weight.detach())
        optimizer.load_state_dict(moments)
        self._report(f"Resuming after step {done}.")
        return int(done)

    def _save(self, checkpoint: list[Any], weights: dict[str, Tensor]) -> None:
        partial = self._output / f"{_CHECKPOINT}.partial"
        torch.save(checkpoint, partial)
        (self._output / WEIGHTS).write_bytes(
            pack_weights({n: w.detach().cpu().numpy() for n, w in weights.items()})
        )
        (self._output / TOKENIZER).write_text(self._tokenizer.tokenizer.to_str(), "utf-8")
        write_config(self._output, CheckerConfig())
        partial.replace(self._output / _CHECKPOINT)


def _parts(examples: Sequence[Example], tokens: int) -> Iterator[list[Example]]:
    part: list[Example] = []
    for example in examples:
        part.append(example)
        if sum(len(member.passage.tokens.ids) for member in part) >= tokens:
            yield part
            part = []
