"""What a release made public keeps working, and stays documented.

public_surface.txt lists today's surface, so that every addition is deliberate. A release's list is in
fixtures/, and is held by its checksum, so that a name cannot leave together with its line.
"""

import contextlib
import dataclasses
import hashlib
import inspect
import io
import re
from pathlib import Path

import pytest

import kgpipe
import kgpipe.transforms
from kgpipe.cli import evaluate
from kgpipe.cli.build_flags import build_parser
from kgpipe.cli.main import COMMANDS, main
from kgpipe.extract.model.config import Architecture, Decoding
from kgpipe.pipeline.runners.options import BeamFlags
from kgpipe.training.recipe import Dataset, LossWeights, Recipe, Stage

TESTS = Path(__file__).parent
RELEASES = {"0.1.0": "a37b8dffbb32186fc02efc6dabd6b110680cc7be4c081f851609bd4337d63b35"}
# Beam's own, which the docs of 0.1.0 told users to give.
BEAM_FLAGS = [
    "--dataflow_endpoint=https://dataflow.example",
    "--dataflow_service_options=worker_accelerator=type:nvidia-l4",
    "--direct_num_workers=2",
    "--direct_running_mode=multi_processing",
    "--disk_size_gb=50",
    "--machine_type=g2-standard-4",
    "--max_num_workers=4",
    "--no_wait_until_finish",
    "--project=mine",
    "--region=us-central1",
    "--resource_hints=accelerator=type:nvidia-l4",
    "--runner=Dataflow",
    "--sdk_container_image=image",
    "--service_account_email=worker@example.org",
    "--temp_location=gs://bucket/tmp",
    "--template_location=gs://bucket/template",
]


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


def released(version):
    lines = (TESTS / f"fixtures/public_surface_{version}.txt").read_text("utf-8").splitlines()
    assert hashlib.sha256("\n".join(lines).encode()).hexdigest() == RELEASES[version], "a release is final"
    return lines


def documented_words():
    """Those in code spans and blocks, where a name cannot be an ordinary word."""
    pages = "\n".join(page.read_text("utf-8") for page in sorted(TESTS.parent.glob("docs/*.md")))
    code = re.findall(r"(?ms)^```.*?^```|`[^`]+`|^    [^\n]+", pages)
    return set(re.findall(r"(?:--)?\w+", " ".join(code)))


def test_the_public_surface_is_the_listed_one():
    assert surface() == (TESTS / "public_surface.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("version", RELEASES)
def test_what_was_released_is_still_there(version):
    assert set(released(version)) - set(surface()) == set()


@pytest.mark.parametrize("version", RELEASES)
def test_what_was_released_is_still_documented(version):
    # A recipe's line begins with the class of its table, which users never see.
    lines = (re.sub(r"^recipe \w+\.|\(0: self\)|\(\w+: |=.*", " ", line) for line in released(version))
    names = {name for line in lines for name in re.findall(r"(?:--)?\w+", line)}
    assert names - documented_words() == set()


def test_beams_released_flags_are_still_accepted_and_documented():
    _, rest = build_parser().parse_known_args(BEAM_FLAGS)
    names = {flag.partition("=")[0] for flag in BEAM_FLAGS}
    assert {f"--{name}" for name in BeamFlags(rest, ()).given} >= names
    assert names - documented_words() == set()
