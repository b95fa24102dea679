"""Beam's flags, and the kind of runner that they choose."""

import argparse
import difflib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from kgpipe.errors import KgpipeError
from kgpipe.extract.device import usable_cores

_LOCAL_RUNNERS = ("direct", "switchingdirect", "bundlebaseddirect", "fnapi")
_PORTABLE_RUNNERS = ("flink", "spark", "prism", "portable")
_OF_STORAGE = ("s3_", "hdfs_", "azure_", "blob_", "gcs_", "no_auth", "project", "gcp_oauth")


def storage_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those that every worker needs to reach a bucket."""
    return {name: value for name, value in options.items() if name.startswith(_OF_STORAGE)}


class BeamFlags:
    """Beam would drop a flag that it does not know, so they are checked here."""

    def __init__(self, flags: Sequence[str], own_flags: Collection[str]) -> None:
        self.flags = list(flags)
        self.runner_flags: list[str] = []  # those that only a job server can know

        def parse(parser: argparse.ArgumentParser) -> None:
            parser.exit_on_error = False
            try:
                known, unknown = parser.parse_known_args(flags)
            except argparse.ArgumentError as error:
                raise KgpipeError(f"{error}. See Beam's documentation of its pipeline options.") from None
            self.runner = (known.runner or "direct").rpartition(".")[2].lower().removesuffix("runner")
            self._known = [*own_flags, *(f"--{name}" for name in vars(known))]
            self.given: dict[str, Any] = {k: v for k, v in vars(known).items() if v != parser.get_default(k)}
            if unknown and not unknown[0].startswith("-"):
                raise KgpipeError(f"Unexpected argument {unknown[0]!r}. Documents are named after --input.")
            self.runner_flags = [flag.partition("=")[0] for flag in unknown if flag.startswith("-")]

        PipelineOptions([]).get_all_options(add_extra_args_fn=parse)
        if not self.is_portable:
            self.check_runner_flags(())
        self.options = PipelineOptions(self.flags)
        if self.runner == "dask":
            raise KgpipeError(
                "DaskRunner silently drops a step's further outputs, and would lose data. "
                "Leave out --runner to build on this machine, or use FlinkRunner or Dataflow."
            )
        if self.options.view_as(StandardOptions).streaming:
            raise KgpipeError("A build is a batch job. Leave out --streaming, and run it on a schedule.")

    @property
    def is_local(self) -> bool:
        return self.runner in _LOCAL_RUNNERS

    @property
    def is_portable(self) -> bool:
        return self.runner in _PORTABLE_RUNNERS

    @property
    def local_workers(self) -> int:
        asked = any(flag.startswith("--direct_num_workers") for flag in self.flags)
        return (self.given.get("direct_num_workers", 1) if asked else 0) or usable_cores()

    @property
    def storage_options(self) -> dict[str, Any]:
        return storage_options(self.given)

    def add_defaults(self, **defaults: object) -> None:
        named = {flag.partition("=")[0] for flag in self.flags}
        self.flags += [f"--{name}={value}" for name, value in defaults.items() if f"--{name}" not in named]
        self.options = PipelineOptions(self.flags)

    def prepend(self, flags: Iterable[str]) -> None:
        """Defaults for a flag that may be repeated, where the user's own must come last to win."""
        self.flags[:0] = flags
        self.options = PipelineOptions(self.flags)

    def check_runner_flags(self, accepted: Iterable[str]) -> None:
        known = [f"--{name}" for name in accepted]
        for flag in (flag for flag in self.runner_flags if flag not in known):
            close = difflib.get_close_matches(flag, [*self._known, *known], 1, 0.75)
            remedy = f"Did you mean {close[0]}?" if close else "See `kgpipe build --help`."
            raise KgpipeError(f"Unknown flag {flag}. {remedy}")
