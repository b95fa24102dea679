"""Runs the pipeline, and turns whatever stops it into an error that a user can act on."""

import contextlib
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from kgpipe.errors import InputRefused, JobFailed, KgpipeError, MachineFailure, OutputBusy, StorageFailure
from kgpipe.extract.blas import serial_blas
from kgpipe.extract.described.files import read_definitions
from kgpipe.extract.device import resolve_device
from kgpipe.extract.model.folder import BUNDLED_MODELS, is_hub_id
from kgpipe.graph_layout import MANIFEST, REPORT
from kgpipe.pipeline.catalogue import with_local_catalogue
from kgpipe.pipeline.compose import compose
from kgpipe.pipeline.files import InputFiles
from kgpipe.pipeline.flow import Flow
from kgpipe.pipeline.models import open_model
from kgpipe.pipeline.options import DEFAULTS
from kgpipe.pipeline.relations import check_sources, named_sources
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.runners import cluster, dataflow, local, portable
from kgpipe.pipeline.runners.options import BeamFlags
from kgpipe.pipeline.runners.workers import Workers
from kgpipe.read import find_files
from kgpipe.store import folder
from kgpipe.store.rdf.triples import check_base_iri
from kgpipe.store.storage import (
    LocalStorage,
    Storage,
    is_uri,
    open_storage,
    read,
    read_if_present,
    storage_errors,
)
from kgpipe.text.printing import printable

Watcher = Callable[[Workers], contextlib.AbstractContextManager[None]]

_ERRORS = {
    error.__name__: error for error in (KgpipeError, InputRefused, MachineFailure, OutputBusy, StorageFailure)
}
_ERROR_TEXT = re.compile(rf"\b({'|'.join(_ERRORS)}): (.*?)(?: \[while running '|\n\n|\Z)", re.DOTALL)


def launch(request: Request, flags: BeamFlags, watch: Watcher) -> dict[str, Any] | None:
    """The run's report, or None if the job was only submitted. `watch` follows a local build."""
    if request.base_iri is not None:
        check_base_iri(request.base_iri)
    request = replace(request, storage_options=flags.storage_options)
    try:
        return _run_here(request, flags, watch) if flags.is_local else _submit(request, flags)
    except JobFailed as error:  # from another process only an error's text arrives
        match = _ERROR_TEXT.search(str(error))
        raise (_ERRORS[match[1]](match[2].strip()) if match else error) from None


def _run_here(request: Request, flags: BeamFlags, watch: Watcher) -> dict[str, Any]:
    storage = open_storage(request.output)
    request = replace(
        request, device=resolve_device(request.device), has_lock=isinstance(storage, LocalStorage)
    )
    _check_request(request, storage)
    # DirectRunner would try to download Prism.
    pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([]))
    with _holding(storage), _spill_folder(storage) as spills, _quiet_beam(), serial_blas():
        workers = Workers(flags.local_workers, spills)
        compose(flow := Flow())
        with storage_errors(storage.root):
            before = read_if_present(storage, MANIFEST)
        try:
            with local.added_to(pipeline, flow, request, workers), watch(workers):
                pipeline.run().wait_until_finish()
        except BaseException as error:
            workers.stop(error)
            first = workers.failure if isinstance(error, Exception) and workers.failure else error
            # The winner of two runs clears files that the loser may trip over.
            if isinstance(first, StorageFailure) and workers.stage != "commit":
                with contextlib.suppress(OSError):
                    if read_if_present(storage, MANIFEST) != before:
                        raise folder.overtaken(storage) from None
            if isinstance(first, KgpipeError):
                raise type(first)(str(first).partition(" [while running '")[0]) from None
            raise first from None
        finally:
            workers.stop()
            shutil.rmtree(pipeline.local_tempdir, ignore_errors=True)
        return _read_report(storage)


def _submit(request: Request, flags: BeamFlags) -> dict[str, Any] | None:
    storage, is_dataflow = open_storage(request.output), flags.runner == "dataflow"
    is_here = portable.is_on_this_machine(flags)
    if not is_dataflow and not flags.is_portable:
        _make_pipeline(flags)  # an unknown runner is the first thing to tell
    problems = [*(dataflow.problems(request, flags.options) if is_dataflow else ())]
    if problems := problems + ([] if is_here else list(_unreachable(request))):
        lines = (f"  {printable(problem)}" for problem in problems)
        raise KgpipeError("\n".join(["Nothing was submitted (see docs/clusters.md):", *lines]))
    if is_here:
        _check_request(request, storage)
    else:  # a file in a bucket is read when the job runs, so that no template freezes it
        at_hand = tuple(name for name in request.relations or () if not is_uri(name))
        check_sources(
            named_sources(replace(request, relations=at_hand)),
            request.model if at_hand == request.relations else None,
        )
    if is_dataflow:
        request = dataflow.prepare_job(request, flags.options)
    elif flags.is_portable:
        portable.prepare_job(flags)
    # The launcher's own hardware says nothing of a cluster's.
    device = resolve_device(request.device) if is_here else request.device.replace("auto", "cpu")
    request = request if is_here else with_local_catalogue(request)
    pipeline = _make_pipeline(flags)
    compose(flow := Flow())
    cluster.add_to(pipeline, flow, replace(request, remote=True, device=device))
    if is_dataflow:
        from kgpipe.pipeline.runners.dataflow_job import run_job

        return run_job(pipeline, storage)
    waits = not flags.given.get("no_wait_until_finish")
    if not waits and flags.is_portable and not flags.given.get("job_endpoint"):
        raise KgpipeError(
            "With --no_wait_until_finish the job server would end with this command. "
            "Start one that stays, and name it with --job_endpoint."
        )
    with _holding(storage) if is_here else contextlib.nullcontext():
        try:
            result = pipeline.run()
            if not waits:
                return None
            result.wait_until_finish()
        except KgpipeError:
            raise
        except Exception as error:
            raise JobFailed(f"The job failed. The graph is whole; run again to resume.\n{error}") from error
        return _read_report(storage)


def _make_pipeline(flags: BeamFlags) -> beam.Pipeline:
    try:
        return beam.Pipeline(portable.checked_runner(flags) if flags.is_portable else None, flags.options)
    except (ImportError, ValueError) as error:
        raise KgpipeError(f"Beam refuses these options: {' '.join(str(error).split())}") from error


def _unreachable(request: Request) -> Iterator[str]:
    remedy = "Give a path in a bucket, or a file:// one if every worker has that folder."
    paths = [*(("input", path) for path in request.inputs), ("output", request.output)]
    if (model := request.model) and model not in BUNDLED_MODELS and not is_hub_id(model):
        if is_uri(model) or os.path.isdir(model) or model in request.shared_paths:
            paths.insert(0, ("model", model))
        else:
            yield f"--model {model} is unknown. Name {', '.join(BUNDLED_MODELS)}, a folder or a Hub id."
    for flag, path in paths:
        if not is_uri(path) and path not in request.shared_paths:
            yield f"--{flag} {path} is a local path, which workers cannot reach. {remedy}"


def _check_request(request: Request, storage: Storage) -> None:
    """The pipeline finds these mistakes too, but only once it has made the output folder."""
    if request.model is not None:
        open_model(request.model)
    if request.concepts:
        from kgpipe.link.concepts.encoder import check_encoder

        check_encoder()
    with storage_errors(storage.root):
        exists = next(storage.walk("snapshots"), None) is not None
    if request.relations and (request.model or not exists):  # else the graph knows the model
        read_definitions(named_sources(request), open_model(request.model or DEFAULTS["model"]).schema)
    if request.inputs and not exists:
        find_files(request.inputs, InputFiles(), request.output)
    elif not exists:
        raise KgpipeError(f"There is no graph in {storage.root} yet. Name the documents with --input.")


def _read_report(storage: Storage) -> dict[str, Any]:
    with storage_errors(storage.root):
        return json.loads(read(storage, REPORT))


@contextlib.contextmanager
def _holding(storage: Storage) -> Iterator[None]:
    """A lock must last the whole run and die with it, and the launcher is the only process that does."""
    if not isinstance(storage, LocalStorage):
        yield
        return
    with folder.locked(storage):
        with storage_errors(storage.root):
            folder.remove_unfinished(storage)
        try:
            yield
        except BaseException:
            with contextlib.suppress(OSError):
                folder.remove_unfinished(storage)
            raise


@contextlib.contextmanager
def _spill_folder(storage: Storage) -> Iterator[str]:
    """Beside a local graph, since the system's temporary folder may be small, or be held in memory."""
    work = os.path.join(storage.root, "work") if isinstance(storage, LocalStorage) else None
    with storage_errors(storage.root):
        spills = os.path.join(work, "spill") if work else tempfile.mkdtemp(prefix="kgpipe-")
        os.makedirs(spills, 0o700, exist_ok=True)
    try:
        yield spills
    finally:
        shutil.rmtree(spills, ignore_errors=True)
        with contextlib.suppress(OSError):
            os.rmdir(work or spills)


@contextlib.contextmanager
def _quiet_beam() -> Iterator[None]:
    """Beam logs a traceback for each error that it then raises."""
    loggers = [
        logging.getLogger(f"apache_beam.runners.{name}") for name in ("common", "portability", "worker")
    ]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    yield
    # Not after a failure, of which the runner's other threads have yet to hear.
    for logger, level in zip(loggers, levels, strict=True):
        logger.setLevel(level)
