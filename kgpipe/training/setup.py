"""From a recipe to an untrained model and its steps."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from kgpipe.errors import KgpipeError
from kgpipe.extract.model.config import ENCODER_FAMILIES, ModelConfig
from kgpipe.extract.model.hub import pin_revision
from kgpipe.extract.model.tokens import WindowTokenizer
from kgpipe.extract.model.windows import MAX_TOKENS
from kgpipe.extract.torch.tag import Tag
from kgpipe.labelled.document import LabelledDocument
from kgpipe.schema import Schema
from kgpipe.training.data.augmentation import Augmenter
from kgpipe.training.data.examples import LabelledWindow, make_examples
from kgpipe.training.data.masking import mask_token, mask_words
from kgpipe.training.loop.trainer import TrainingStep, plan_steps
from kgpipe.training.recipe import Dataset, Recipe


def start_model(
    recipe: Recipe, schema: Schema, statuses: bool = False
) -> tuple[Tag, ModelConfig, WindowTokenizer]:
    form = recipe.architecture
    local = Path(form.encoder).is_dir()
    form = replace(form, revision=None if local else pin_revision(form.encoder, form.revision))
    # Its report of the pooler and the language-model head, which go unused, reads like a fault.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        base_config = AutoConfig.from_pretrained(form.encoder, revision=form.revision)
        if base_config.model_type not in ENCODER_FAMILIES:
            raise ValueError(f"it is a {base_config.model_type} model, not {' or '.join(ENCODER_FAMILIES)}")
        if base_config.hidden_act != "gelu" or base_config.max_position_embeddings < MAX_TOKENS + 2:
            raise ValueError(f"it needs GELU activations and {MAX_TOKENS + 2} positions")
        base = AutoModel.from_pretrained(form.encoder, revision=form.revision, add_pooling_layer=False)
        tokenizer = AutoTokenizer.from_pretrained(form.encoder, revision=form.revision).backend_tokenizer
    except (OSError, ValueError) as error:
        raise KgpipeError(f"Cannot use the encoder {form.encoder}: {str(error).splitlines()[0]}") from error
    config = ModelConfig(
        form,
        base_config.to_dict(),
        tuple(schema.types),
        tuple(schema.relations),
        recipe.decoding,
        language=recipe.language,
        statuses=statuses,
        lowers_capitals=True,
    )
    torch.manual_seed(recipe.seed)
    model = Tag(config)
    for encoder in filter(None, (model.encoder, model.mention_encoder)):
        encoder.base.load_state_dict(base.state_dict())
        if form.adapter_rank:
            encoder.add_adapters(form.adapter_rank)
    return model, config, WindowTokenizer(tokenizer, config.lowers_capitals)


def plan_recipe(
    recipe: Recipe,
    documents: Mapping[Dataset, list[LabelledDocument]],
    tokenizer: WindowTokenizer,
    config: ModelConfig,
    schema: Schema,
) -> list[TrainingStep]:
    @cache
    def examples_of(document: LabelledDocument, complete: bool) -> list[LabelledWindow]:
        return list(make_examples(document, complete, tokenizer, config))

    augmenters = {
        data: Augmenter(data, documents[data], schema, recipe.seed) for data in recipe.training_data
    }

    def epoch(datasets: tuple[Dataset, ...]) -> list[LabelledWindow]:
        return [
            example
            for data in datasets
            for document in documents[data] * data.repeat
            for example in examples_of(augmenters[data].vary(document), data.complete or bool(data.teacher))
        ]

    steps: list[TrainingStep] = []
    for number, stage in enumerate(recipe.stages):
        epochs = [epoch(stage.data) for _ in range(math.ceil(stage.epochs))]
        planned = plan_steps(stage, epochs, (recipe.seed, number))
        if stage.masked_words:
            random = np.random.default_rng((recipe.seed, number, 1))
            mask = partial(mask_words, share=stage.masked_words, token=mask_token(tokenizer), random=random)
            planned = (step._replace(examples=list(map(mask, step.examples))) for step in planned)
        steps.extend(planned)
    return steps
