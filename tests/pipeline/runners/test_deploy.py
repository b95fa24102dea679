"""The image, the Flex Template and the nightly request agree with the project."""

import json
import re
import tomllib
from pathlib import Path
from string import Template

import apache_beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from deploy.flex_template import build_flags
from kgpipe.cli.build_flags import build_parser, make_request
from kgpipe.pipeline.runners.dataflow import prepare_job

ROOT = Path(__file__).parents[3]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINS = dict(re.findall(r"^([\w.-]+)==(\S+)$", (ROOT / "deploy/requirements.txt").read_text(), re.MULTILINE))
PARAMETERS = {p["name"]: p for p in json.loads((ROOT / "deploy/metadata.json").read_text())["parameters"]}


def test_the_image_has_the_projects_python_and_beam():
    python = PROJECT["requires-python"].removeprefix(">=")
    assert f"FROM python:{python}." in DOCKERFILE
    assert f"/python{python.replace('.', '')}-template-launcher-base:" in DOCKERFILE
    assert f"FROM apache/beam_python{python}_sdk:{PINS['apache-beam']} " in DOCKERFILE
    assert PINS["apache-beam"] == apache_beam.__version__


def test_every_dependency_is_pinned_within_its_range():
    (torch,) = set(re.findall(r"torch==(\S+)", DOCKERFILE))
    pins = {canonicalize_name(name): version for name, version in PINS.items()} | {"torch": torch}
    for requirement in map(Requirement, PROJECT["dependencies"]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_template_offers_every_flag_of_a_build():
    flags = vars(build_parser().parse_args([])).keys()
    assert PARAMETERS.keys() - {"sdk_container_image"} == flags - {"report"}  # a launcher does not wait
    # A launcher gives each a value, even those that take none on the command line.
    values = {name: "true" if "true" in str(p.get("regexes")) else "1" for name, p in PARAMETERS.items()}
    given = [f"--{name}={value}" for name, value in (values | {"device": "cpu"}).items()]
    parsed, rest = build_parser().parse_known_args(list(build_flags(given)))
    assert rest == ["--sdk_container_image=1"]
    assert parsed.prune is parsed.concepts is True


def test_lists_and_switches_pass_through_a_launcher(capsys):
    given = ['--input=["gs://b/a, b", "gs://b/c"]', "--delete=-1", "--prune=false", "--concepts=false"]
    parsed = build_parser().parse_args(list(build_flags(given)))
    assert (parsed.input, parsed.delete) == (["gs://b/a, b", "gs://b/c"], ["-1"])
    assert parsed.prune is parsed.concepts is False
    for wrong in ("--input=[gs://b/a]", "--delete=[1]"):
        with pytest.raises(SystemExit):
            list(build_flags([wrong]))
        assert "must be a list" in capsys.readouterr().err


def test_the_nightly_request_is_a_whole_gpu_job(dataflow):
    text = Template((ROOT / "deploy/nightly.json").read_text()).substitute(
        BUCKET="b", IMAGE="i:1", WORKER="w"
    )
    given = json.loads(text)["launchParameter"]["parameters"]
    assert {name for name, p in PARAMETERS.items() if not p.get("isOptional")} <= given.keys()
    for name, value in given.items():
        assert all(re.fullmatch(pattern, value) for pattern in PARAMETERS[name].get("regexes", ()))
    flags = build_flags([f"--{name}={value}" for name, value in given.items()])
    ours, beams = build_parser().parse_known_args([*dataflow.flags, *flags])
    request = prepare_job(make_request(ours), PipelineOptions(beams))
    assert (request.inputs, request.output, request.prune) == (("gs://b/corpus",), "gs://b/kg", True)
    assert "nvidia-l4" in request.accelerator
