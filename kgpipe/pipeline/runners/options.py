"""Beam's flags, and the runner that they choose."""

import argparse
import difflib
from collections.abc import Sequence
from typing import NoReturn

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    DirectOptions,
    PipelineOptions,
    StandardOptions,
    _BeamArgumentParser,
)
from apache_beam.runners.portability.fn_api_runner import FnApiRunner, worker_handlers

from kgpipe.errors import KgpipeError
from kgpipe.extract.device import usable_cores

_LOCAL_RUNNERS = ("direct", "switchingdirect", "bundlebaseddirect", "fnapi")


class _BeamParser(_BeamArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise KgpipeError(f"{message}. See Beam's documentation of its pipeline options.")


class _Options(PipelineOptions):
    """Beam parses the flags anew for each view, a thousand times a build: a fifth of a small one's time."""

    def view_as(self, cls: type[PipelineOptions]) -> PipelineOptions:
        views = self.__dict__.setdefault("_views", {})
        if cls not in views or views[cls]._all_options is not self._all_options:
            views[cls] = super().view_as(cls)
        return views[cls]


def beam_options(flags: Sequence[str], ours: argparse.ArgumentParser) -> PipelineOptions:
    """Beam would drop a flag that it does not know, so they are checked here."""
    parser = _BeamParser(add_help=False, allow_abbrev=False, conflict_handler="resolve")
    for options in PipelineOptions.__subclasses__():
        options._add_argparse_args(parser)
    if unknown := parser.parse_known_args(flags)[1]:
        flag = unknown[0].partition("=")[0]
        if not flag.startswith("-"):
            raise KgpipeError(f"Unexpected argument {unknown[0]!r}. Documents are named after --input.")
        close = difflib.get_close_matches(flag, ours._option_string_actions, 1, 0.75)
        close = close or difflib.get_close_matches(flag, parser._option_string_actions, 1, 0.75)
        remedy = f"Did you mean {close[0]}?" if close else "See `kgpipe build --help`."
        raise KgpipeError(f"Unknown flag {flag}. {remedy}")
    options = PipelineOptions(list(flags))
    if runner_name(options) == "dask":
        raise KgpipeError(
            "DaskRunner silently drops a step's further outputs, and would lose data. "
            "Leave out --runner to build on this machine, or use --runner=Dataflow."
        )
    if options.view_as(StandardOptions).streaming:
        raise KgpipeError("A build is a batch job. Leave out --streaming, and run it on a schedule.")
    return options


def runner_name(options: PipelineOptions) -> str:
    """In lower case, without its package or the word "runner"."""
    name = options.view_as(StandardOptions).runner or "direct"
    return name.rpartition(".")[2].lower().removesuffix("runner")


def is_local(options: PipelineOptions) -> bool:
    return runner_name(options) in _LOCAL_RUNNERS


def is_dataflow(options: PipelineOptions) -> bool:
    return runner_name(options) == "dataflow"


def local_workers(options: PipelineOptions) -> int:
    return options.get_all_options(drop_default=True).get("direct_num_workers") or usable_cores()


def make_pipeline(options: PipelineOptions) -> beam.Pipeline:
    runner = None
    if is_local(options):
        # DirectRunner would try to download Prism.
        runner, options = FnApiRunner(), options.view_as(_Options)
        # Its cache weighs each side input object by object, which takes minutes with a large catalogue.
        worker_handlers.STATE_CACHE_SIZE_MB = 0
        direct = options.view_as(DirectOptions)
        direct.direct_num_workers = local_workers(options)
        if direct.direct_running_mode == "multi_threading":
            direct.direct_running_mode = "in_memory"  # the same threads, without gRPC's open ports
    try:
        return beam.Pipeline(runner, options)
    except (ImportError, ValueError) as error:
        raise KgpipeError(f"Beam refuses these options: {' '.join(str(error).split())}") from error
