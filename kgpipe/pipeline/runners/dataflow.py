"""What a Dataflow job needs before it is submitted, and the defaults that it gets."""

import dataclasses
import importlib.util
import os
from collections.abc import Iterator

from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    StandardOptions,
    WorkerOptions,
)

from kgpipe.pipeline.request import Request

_GPU_DISK_GB = 50  # Dataflow's default can be too small to unpack the CUDA libraries
_GPU_MACHINE = "g2-standard-4"  # an L4 comes only with a G2 machine
_ACCELERATOR = "type:nvidia-l4;count:1;machine_type:{};install-nvidia-driver:latest"
_HINT = "accelerator="


def problems(request: Request, options: PipelineOptions) -> Iterator[str]:
    yield from _missing(options)
    for flag in ("temp_location", "staging_location"):
        if (path := getattr(options.view_as(GoogleCloudOptions), flag)) and not path.startswith("gs://"):
            yield f"--{flag} {path} is not in Cloud Storage, as Dataflow requires. Give a gs:// path."
    yield from _gpu_conflicts(request, options)


def prepare_job(request: Request, options: PipelineOptions) -> Request:
    """Completes `options` in place."""
    cloud, setup, workers = map(options.view_as, (GoogleCloudOptions, SetupOptions, WorkerOptions))
    cloud.region = _region(options)
    cloud.temp_location = cloud.temp_location or cloud.staging_location
    cloud.staging_location = cloud.staging_location or cloud.temp_location
    if setup.sdk_location == "default":
        setup.sdk_location = "container"

    accelerator, all_have_gpus = _hinted_accelerator(options), _all_have_gpus(options)
    if not (request.device == "cuda" or accelerator or all_have_gpus):
        return dataclasses.replace(request, device="cpu")
    workers.disk_size_gb = workers.disk_size_gb or _GPU_DISK_GB
    if accelerator:
        # Left among the options, the hint would give every step a GPU.
        standard = options.view_as(StandardOptions)
        standard.resource_hints = [hint for hint in standard.resource_hints if not hint.startswith(_HINT)]
    elif not all_have_gpus:
        fits_an_l4 = (workers.machine_type or "").startswith("g2-")
        accelerator = _ACCELERATOR.format(workers.machine_type if fits_an_l4 else _GPU_MACHINE)
    return dataclasses.replace(request, device="cuda", accelerator=accelerator)


def _missing(options: PipelineOptions) -> Iterator[str]:
    cloud = options.view_as(GoogleCloudOptions)
    if not _has_client():
        yield "Dataflow's client is not installed. Install kgpipe with its extra: pip install '.[gcp]'."
    if not cloud.project:
        yield "--project is missing. Give the Google Cloud project's id."
    if not _region(options):
        yield "--region is missing. Give one such as us-central1."
    if not (cloud.temp_location or cloud.staging_location):
        yield "--temp_location is missing. Give a folder in a bucket, such as gs://BUCKET/tmp."
    if not options.view_as(WorkerOptions).sdk_container_image:
        yield "--sdk_container_image is missing. Build and push an image from kgpipe's Dockerfile."


def _gpu_conflicts(request: Request, options: PipelineOptions) -> Iterator[str]:
    accelerator, all_have_gpus = _hinted_accelerator(options), _all_have_gpus(options)
    if all_have_gpus and options.view_as(StandardOptions).resource_hints:
        yield "Dataflow cannot combine worker_accelerator with --resource_hints. Leave out one of them."
    if request.device == "cpu" and (accelerator or all_have_gpus):
        yield "--device=cpu would leave the GPUs idle. Give --device=cuda, or ask for no accelerator."
    needs_hint = accelerator or (request.device == "cuda" and not all_have_gpus)
    if needs_hint and options.view_as(GoogleCloudOptions).flexrs_goal:
        yield "FlexRS cannot give one step a GPU. Leave out --flexrs_goal, or give --device=cpu."


def _has_client() -> bool:
    try:
        return importlib.util.find_spec("google.cloud.dataflow") is not None
    except ModuleNotFoundError:
        return False


def _region(options: PipelineOptions) -> str | None:
    return options.view_as(GoogleCloudOptions).region or os.environ.get("CLOUDSDK_COMPUTE_REGION")


def _hinted_accelerator(options: PipelineOptions) -> str | None:
    hints = reversed(options.view_as(StandardOptions).resource_hints)
    return next((hint.removeprefix(_HINT) for hint in hints if hint.startswith(_HINT)), None)


def _all_have_gpus(options: PipelineOptions) -> bool:
    settings = [
        *(options.view_as(GoogleCloudOptions).dataflow_service_options or ()),
        *(options.view_as(DebugOptions).experiments or ()),
    ]
    return any(setting.startswith("worker_accelerator=") for setting in settings)
