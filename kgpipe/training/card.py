"""The model card: a folder's data, recipe and scores."""

from collections.abc import Mapping

from kgpipe.extract.model.config import ModelConfig
from kgpipe.training.data.datasets import Documents
from kgpipe.training.recipe import Dataset, Recipe


def model_card(
    recipe: Recipe,
    recipe_text: str,
    config: ModelConfig,
    documents: Documents,
    scores: Mapping[str, float | None],
) -> str:
    def data_row(use: str, dataset: Dataset) -> str:
        kind = " passages" if dataset.passages else ""
        return f"| {use} | `{dataset.path}` | {len(documents[dataset])}{kind} | {dataset.credit} |"

    form = config.architecture
    revision = f" at revision `{form.revision}`" if form.revision else ""
    parent = f", trained further from the model `{recipe.start_from}`" if recipe.start_from else ""
    lines = [
        "---",
        "library_name: kgpipe",
        f"language: {config.language}",
        "---",
        "",
        "# A kgpipe model",
        "",
        f"TAG (Zhang, Li and Zou, ACL 2023) on `{form.encoder}`{revision}{parent}. "
        f"It finds the {len(config.types)} entity types and {len(config.relations)} relations of "
        "`schema.json`, and no others. Pass this folder to `kgpipe build --model`.",
        "",
        "## Data",
        "",
        "| Use | File | Documents | Credit |",
        "| --- | --- | --- | --- |",
        *(
            data_row(f"stage {number}", dataset)
            for number, stage in enumerate(recipe.stages, start=1)
            for dataset in stage.data
        ),
        *(data_row("validation", dataset) for dataset in recipe.validation),
        "",
        "## Validation scores",
        "",
        f"At the default `--min_confidence` of {config.calibration.min_confidence}. That threshold, "
        "confidence and evidence were fitted on these same documents, so expect a little less on others.",
        "",
        "| Measure | Value |",
        "| --- | --- |",
        *(f"| `{name}` | {value} |" for name, value in scores.items() if value is not None),
        "",
        "## Recipe",
        "",
        "```toml",
        recipe_text.strip(),
        "```",
    ]
    return "\n".join(lines) + "\n"
