"""Flink, Spark and Prism, which Beam reaches through a job server."""

import logging
import os
import shutil
import sysconfig
from pathlib import Path
from typing import Any

from apache_beam.portability.api import beam_job_api_pb2
from apache_beam.runners.runner import PipelineRunner, create_runner

from kgpipe.extract.device import usable_cores
from kgpipe.pipeline.runners.options import BeamFlags

_IDLE_WORKER_MILLISECONDS = 3_000  # for which a worker is kept for the next step
# For the Spark that a job server starts inside itself, which would otherwise be open to the network.
_LOCAL_SPARK = ("spark.driver.host=localhost", "spark.ui.enabled=false")


def is_on_this_machine(flags: BeamFlags) -> bool:
    """Whether the job server starts an engine of its own."""
    return not flags.given.get("job_endpoint") and {
        "flink": flags.given.get("flink_master", "[auto]") in ("[auto]", "[local]"),
        "spark": flags.given.get("spark_master_url", "local").startswith("local"),
        "prism": True,
    }.get(flags.runner, False)


def prepare_job(flags: BeamFlags) -> None:
    # These warn of each flag that only the job server knows, and of starting that server.
    for name in ("options.pipeline_options", "utils.subprocess_server"):
        logging.getLogger(f"apache_beam.{name}").setLevel(logging.ERROR)
    flags.add_defaults(sdk_location="container")
    if flags.runner == "flink":
        # With pipelined exchanges, a step that waits for a side input blocks the step that makes it.
        flags.add_defaults(execution_mode_for_batch="BATCH_FORCED")
    if flags.runner == "prism":
        flags.add_defaults(prism_log_level="warn")  # else it prints all that a worker logs, its options too
    if flags.runner in ("flink", "spark"):
        flags.add_defaults(environment_cache_millis=_IDLE_WORKER_MILLISECONDS)
    if not is_on_this_machine(flags):
        return
    if flags.runner == "flink":
        parallelism = flags.given.get("parallelism", max(usable_cores(), 2))
        configuration = Path(__file__).with_name("flink")
        flags.add_defaults(
            parallelism=parallelism, sdk_worker_parallelism=parallelism, flink_conf_dir=configuration
        )
    if flags.runner == "spark":
        flags.prepend(f"--job_server_jvm_property=-D{setting}" for setting in _LOCAL_SPARK)
    if "environment_type" not in flags.given:
        # Beam's default runs the workers as threads of the launcher, and listens on every interface.
        scripts = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        command = shutil.which("kgpipe-worker", path=scripts)
        flags.add_defaults(environment_type="PROCESS", environment_options=f"process_command={command}")


def checked_runner(flags: BeamFlags) -> PipelineRunner:
    """Refuses a flag that the job server does not know either, before it submits anything."""

    class Checked(type(create_runner(f"{flags.runner}runner"))):  # type: ignore[misc]
        def create_job_service(self, options: Any) -> Any:
            handle = super().create_job_service(options)
            if flags.runner_flags:
                described = handle.job_service.DescribePipelineOptions(
                    beam_job_api_pb2.DescribePipelineOptionsRequest()
                )
                flags.check_runner_flags(option.name for option in described.options)
            return handle

    return Checked()
