"""Runs the pipeline, and turns whatever stops it into an error that a user can act on."""

import contextlib
import dataclasses
import json
import logging
import re
import runpy
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from kgpipe.cli.build_progress import progress_bar
from kgpipe.errors import KgpipeError, MachineFailure
from kgpipe.extract.blas import serial_blas
from kgpipe.extract.device import resolve_device
from kgpipe.pipeline.monitor import Monitor, watching
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.runners.dataflow import prepare_job
from kgpipe.pipeline.runners.options import is_dataflow, is_local, make_pipeline
from kgpipe.pipeline.steps import storage_errors
from kgpipe.read import find_files
from kgpipe.store import folder
from kgpipe.store.failures import InputRefused, OutputBusy, StorageFailure
from kgpipe.store.manifest import MANIFEST, REPORT
from kgpipe.store.rdf.triples import check_base_iri
from kgpipe.store.storage import LocalStorage, Storage, read, read_if_present
from kgpipe.transforms.files import InputFiles, check_scheme, open_storage
from kgpipe.transforms.models import open_model

# By path, since a user's project may have a `pipelines` package of its own, which would be found first.
compose = runpy.run_path(str(Path(__file__).parents[3] / "pipelines" / "build_kg.py"))["compose"]

_ERRORS = {
    error.__name__: error for error in (KgpipeError, InputRefused, MachineFailure, OutputBusy, StorageFailure)
}
_ERROR_TEXT = re.compile(rf"\b({'|'.join(_ERRORS)}): (.*?)(?: \[while running '|\n\n|\Z)", re.DOTALL)


def launch(request: Request, options: PipelineOptions) -> dict[str, Any] | None:
    """The run's report, or None if the job was only submitted."""
    if is_dataflow(options):
        request = prepare_job(request, options)
    FileSystems.set_options(options)
    for path in (request.output, *request.inputs):
        check_scheme(path)
    if request.base_iri is not None:
        check_base_iri(request.base_iri)
    return _run_here(request, options) if is_local(options) else _submit(request, options)


def _run_here(request: Request, options: PipelineOptions) -> dict[str, Any]:
    request = dataclasses.replace(request, device=resolve_device(request.device))
    storage = open_storage(request.output)
    _check_request(request, storage)
    pipeline = make_pipeline(options)
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, pipeline.local_tempdir, ignore_errors=True)
        if not isinstance(storage, LocalStorage):
            # Spills are read in many small pieces, and an object store takes a request for each.
            request = dataclasses.replace(request, scratch=pipeline.local_tempdir)
        for context in (_holding(storage), _quiet_beam(), serial_blas(), storage_errors(storage.root)):
            stack.enter_context(context)
        if request.device == "cpu":  # a GPU's thread must get its turn back after every operation
            # Steps in Python run one at a time anyway, and each change of turn costs system calls.
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(0.1)
        monitor = stack.enter_context(watching(request.launch_id))
        before = read_if_present(storage, MANIFEST)
        compose(pipeline, request)
        try:
            with progress_bar(monitor):
                pipeline.run().wait_until_finish()
        except BaseException as error:
            raise _explain(error, monitor, storage, before) from None
        return json.loads(read(storage, REPORT))


def _submit(request: Request, options: PipelineOptions) -> dict[str, Any] | None:
    # The launcher's own hardware says nothing of the workers'.
    request = dataclasses.replace(request, distributed=True, device=request.device.replace("auto", "cpu"))
    pipeline = make_pipeline(options)
    compose(pipeline, request)
    storage = open_storage(request.output)
    if is_dataflow(options):
        from kgpipe.pipeline.runners.dataflow_job import JobFailed, run_job

        try:
            return run_job(pipeline, storage)
        except JobFailed as error:
            raise _error_in(str(error)) or error from None
    if options.view_as(StandardOptions).no_wait_until_finish:
        pipeline.run()
        return None
    with _holding(storage):
        try:
            pipeline.run().wait_until_finish()
        except Exception as error:
            raise _our_error(error) or error from None
        with storage_errors(storage.root):
            return json.loads(read(storage, REPORT))


def _check_request(request: Request, storage: Storage) -> None:
    """The pipeline finds these mistakes too, but only once it has made the output folder."""
    if request.model is not None:
        open_model(request.model)
    if request.concepts:
        from kgpipe.link.concepts.encoder import check_encoder

        check_encoder()
    with storage_errors(storage.root):
        exists = next(storage.walk("snapshots"), None) is not None
    if request.inputs:
        find_files(request.inputs, InputFiles(), request.output, may_be_empty=exists and not request.prune)
    elif not exists:
        raise KgpipeError(f"There is no graph in {storage.root} yet. Name the documents with --input.")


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
def _quiet_beam() -> Iterator[None]:
    """Beam logs a traceback for each error that it then raises, and warns of our threads."""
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


def _explain(error: BaseException, monitor: Monitor, storage: Storage, before: bytes | None) -> BaseException:
    monitor.stop(error)
    if not isinstance(error, Exception):
        return error
    first = monitor.failure or error
    ours = _our_error(first)
    # The winner of two runs on an object store clears the loser's work folder, which the loser may trip over.
    if (
        isinstance(ours, StorageFailure)
        and not isinstance(storage, LocalStorage)
        and monitor.stage != "commit"
    ):
        with contextlib.suppress(OSError):
            if read_if_present(storage, MANIFEST) != before:
                return folder.overtaken(storage)
    return ours or first


def _our_error(error: BaseException) -> KgpipeError | None:
    """Beam rewords an error as it passes, and from another process only its text arrives."""
    if isinstance(error, KgpipeError):
        return type(error)(str(error).partition(" [while running '")[0])
    return _error_in(str(error))


def _error_in(text: str) -> KgpipeError | None:
    match = _ERROR_TEXT.search(text)
    return _ERRORS[match[1]](match[2].strip()) if match else None
