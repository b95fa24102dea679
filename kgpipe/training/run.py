"""One training run: from a recipe to a calibrated model folder, resuming where a killed run stopped."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.extraction import as_built, score_extractions, without_job_titles
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import CARD, read_model_info, write_config
from kgpipe.extract.torch.backend import ForwardPass, TorchBackend
from kgpipe.labelled.document import LabelledDocument
from kgpipe.settings import changed_settings
from kgpipe.training.calibration import calibrate
from kgpipe.training.card import model_card
from kgpipe.training.data.datasets import Documents, check_labels, choose_schema, limit_labels, read_datasets
from kgpipe.training.data.recall import count_recall
from kgpipe.training.data.rules import close_under, mine_rules
from kgpipe.training.data.teacher import teach
from kgpipe.training.loop.losses import JointLoss
from kgpipe.training.loop.trainer import Trainer, TrainingStep
from kgpipe.training.recipe import read_recipe
from kgpipe.training.setup import plan_recipe, start_model
from kgpipe.training.transfer import export_model, inherit_weights

Scores = dict[str, float | None]

STATE_FOLDER = "training"
_PROGRESS_EVERY = 50  # steps
# Recipe keys that do not affect the checkpoint, or whose files are hashed instead.
_NOT_IN_IDENTITY = (
    "schema",
    "start_from",
    "start_share",
    "namespace",
    "validation",
    "validate_every",
    "decoding",
    "precision_weight",
    "language",
    "credit",
)


class TrainingRun:
    def __init__(self, recipe_path: Path, data: Path, output: Path, report: Callable[[str], None]) -> None:
        self.recipe = read_recipe(recipe_path)
        self.recipe_text = recipe_path.read_text("utf-8-sig")
        documents = read_datasets(self.recipe, data)
        self.schema = choose_schema(self.recipe, recipe_path.parent, documents)
        check_labels(documents, self.schema)
        self.documents = limit_labels(documents, self.schema)
        self.validation = [
            without_job_titles(document, self.schema)
            for data in self.recipe.validation
            for document in self.documents[data]
        ]
        names = dict.fromkeys(data.teacher for data in self.recipe.training_data)
        self.teachers = {name: read_model_info(name) for name in names if name}
        self.parent = read_model_info(self.recipe.start_from) if self.recipe.start_from else None
        for model in filter(None, (self.parent, *self.teachers.values())):
            if model.path.resolve() == output.resolve():
                raise KgpipeError(f"The recipe learns from {model.name}, so name another --output.")
        self.output, self.report = output, report
        self.checkpoint = output / STATE_FOLDER / "checkpoint.safetensors"

    def train(self, device: str, checkpoint_seconds: float) -> Scores:
        with self._lock_output():
            model, config, tokenizer = start_model(self.recipe, self.schema, self._has_statuses())
            if self.parent:
                inherit_weights(model, config, self.parent)
            documents = self._completed_documents(device)
            steps = plan_recipe(self.recipe, documents, tokenizer, config, self.schema)
            recall = count_recall(documents, config.relations) if self.recipe.count_recall else None
            loss = JointLoss(config, self.recipe.loss, recall)
            trainer = Trainer(model, loss, torch.device(device), self.recipe.seed, tokenizer.marker)
            if self.checkpoint.exists():
                trainer.restore(self.checkpoint)
                self.report(f"Resuming after step {trainer.steps_done} of {len(steps)}.")
            backend = TorchBackend(ForwardPass(model, device), tokenizer.marker)
            predictor = Predictor(config, self.schema, tokenizer, backend)
            self._take_steps(trainer, steps, predictor, checkpoint_seconds)
            if self.parent and self.recipe.start_share:
                inherit_weights(model, config, self.parent, self.recipe.start_share)
            export_model(self.output, model, config, self.schema, tokenizer)
            return self._calibrate(device)

    def _has_statuses(self) -> bool:
        models = filter(None, (self.parent, *self.teachers.values()))
        return any(model.config.statuses for model in models) or any(
            document.has_statuses for data in self.recipe.training_data for document in self.documents[data]
        )

    def _lock_output(self) -> FileLock:
        state = self.checkpoint.parent
        identity = self._identity()
        try:
            if self.output.exists() and not state.is_dir() and any(self.output.iterdir()):
                raise KgpipeError(
                    f"{self.output} holds files that are no training run's. Name another --output."
                )
            state.mkdir(parents=True, exist_ok=True)
            lock = FileLock(state / "lock", timeout=0)
            with lock:
                if self.checkpoint.exists() and (state / "run").read_text() != identity:
                    raise KgpipeError(
                        f"{self.output} holds a run with another recipe or other data. "
                        "Name another --output, or delete that folder to start again."
                    )
                (state / "run").write_text(identity)
        except Timeout as error:
            raise KgpipeError(f"Another run is training into {self.output}.") from error
        except OSError as error:
            raise KgpipeError(f"Cannot write to {self.output}: {error.strerror}.") from error
        return lock

    def _identity(self) -> str:
        """A hash of what affects the checkpoint, so that a finished run can be averaged and decoded anew."""
        settings = changed_settings(self.recipe, _NOT_IN_IDENTITY)
        models = [model.fingerprint for model in (self.parent, *self.teachers.values()) if model]
        labels = [list(self.schema.types), list(self.schema.relations)]
        digest = hashlib.sha256(json.dumps([settings, models, labels]).encode())
        for dataset in dict.fromkeys(self.recipe.training_data):
            for document in self.documents[dataset]:
                # A set's order differs from process to process.
                parts = [sorted(v) if isinstance(v, frozenset) else v for v in vars(document).values()]
                digest.update(ascii(parts).encode())
        return digest.hexdigest()

    def _completed_documents(self, device: str) -> Documents:
        """With the gaps in their labels filled, first by rules and then by teachers."""
        datasets = self.recipe.training_data
        documents = {data: self.documents[data] for data in datasets}
        for data in (data for data in documents if not data.complete):
            # Labels that look for other relations follow other guidelines, and so other rules.
            alike = (
                document
                for other in datasets
                if other.complete and not other.teacher
                for document in self.documents[other]
                if document.labelled_in == self.documents[data][0].labelled_in
            )
            rules = mine_rules(list({document.text: document for document in alike}.values()))
            documents[data] = [close_under(document, rules) for document in documents[data]]
        for name, teacher in self.teachers.items():
            load = cache(partial(Predictor.load, teacher, device, torch.get_num_threads()))
            for data in (data for data in documents if data.teacher == name):
                self.report(f"Labelling {data.path} with {name}.")
                documents[data] = teach(
                    documents[data], teacher, load, self.checkpoint.parent / "taught", self.schema
                )
        check_labels(documents, self.schema)
        return documents

    def _take_steps(
        self, trainer: Trainer, steps: list[TrainingStep], predictor: Predictor, checkpoint_seconds: float
    ) -> None:
        started = saved = time.monotonic()
        first = trainer.steps_done
        losses = defaultdict(list)
        for means in trainer.take(steps[first:]):
            for name, mean in means.items():
                losses[name].append(mean)
            done, now = trainer.steps_done, time.monotonic()
            if done == len(steps) or now - saved >= checkpoint_seconds:
                trainer.save(self.checkpoint)
                saved = now
            if done == len(steps) or done % _PROGRESS_EVERY == 0:
                minutes = (now - started) / (done - first) * (len(steps) - done) / 60
                terms = ", ".join(
                    f"{name} {torch.stack(values).mean():.3f}" for name, values in losses.items()
                )
                self.report(f"step {done}/{len(steps)}, {minutes:.0f} min left; loss: {terms}")
                losses.clear()
            if done < len(steps) and done % self.recipe.validate_every == 0:
                trainer.model.eval()
                scores = _validate(predictor, self.validation)
                shown = ", ".join(
                    f"{name} {scores[name]}" for name in ("mention_f1", "coreference_f1", "relation_f1")
                )
                self.report(f"step {done}/{len(steps)}, validation: {shown}")

    def _calibrate(self, device: str) -> Scores:
        """On the folder as it was stored, rounding included, since that is what users run."""
        self.report("Calibrating on the validation documents.")
        info = read_model_info(str(self.output.resolve()))
        predictor = Predictor.load(info, device, torch.get_num_threads())
        calibration = calibrate(predictor, self.validation, self.recipe.precision_weight)
        predictor.config = config = replace(info.config, calibration=calibration)
        write_config(self.output, config)
        scores = _validate(predictor, self.validation)
        card = model_card(self.recipe, self.recipe_text, config, self.documents, scores)
        (self.output / CARD).write_text(card, "utf-8")
        return scores


def _validate(predictor: Predictor, documents: Sequence[LabelledDocument]) -> Scores:
    threshold = predictor.config.calibration.min_confidence
    extractions = predictor.extract([document.text for document in documents])
    return score_extractions(
        documents, (as_built(found, predictor.schema, threshold) for found in extractions)
    )
