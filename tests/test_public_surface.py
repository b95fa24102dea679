"""What a release made public stays. Lines are added to public_surface.txt, and never changed or removed."""

import contextlib
import dataclasses
import inspect
import io
import re
from pathlib import Path

import kgpipe
import kgpipe.transforms
from kgpipe.cli import evaluate
from kgpipe.cli.main import COMMANDS, main
from kgpipe.extract.model.config import Architecture, Decoding
from kgpipe.training.recipe import Dataset, LossWeights, Recipe, Stage


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({where}: {parameter.name}{default})"


def python_names():
    for module in (kgpipe, kgpipe.transforms):
        for name in module.__all__:
            public, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if not issubclass(public, Exception):
                yield from parameters(path, public)
    for public in (kgpipe.Extractor, kgpipe.Graph):
        for name, member in vars(public).items():
            if not name.startswith("_"):
                path = f"kgpipe.{public.__name__}.{name}"
                yield from parameters(path, member) if callable(member) else [path]


def flags():
    for command in [*COMMANDS, *(f"evaluate {stage}" for stage in evaluate.TARGETS)]:
        with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
            main([*command.split(), "--help"])
        yield from (f"kgpipe {command} {flag}" for flag in re.findall(r"(?m)^  (--\w+)", shown.getvalue()))


def recipe_keys():
    for table in (Recipe, Architecture, Stage, Dataset, LossWeights, Decoding):
        yield from (f"recipe {table.__name__}.{field.name}" for field in dataclasses.fields(table))


def surface():
    return sorted({*python_names(), *flags(), *recipe_keys()})


def test_the_public_surface_is_the_listed_one():
    assert surface() == Path(__file__).with_name("public_surface.txt").read_text("utf-8").splitlines()
