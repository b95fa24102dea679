"""Submits a Dataflow job and follows it. The job commits by itself, so nothing here is needed for that."""

import json
import queue
import sys
import threading
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import GoogleCloudOptions, StandardOptions, TestOptions
from apache_beam.runners.dataflow.dataflow_runner import DataflowRuntimeException
from apache_beam.runners.dataflow.internal.apiclient import DataflowJobAlreadyExistsError
from apache_beam.runners.runner import PipelineState
from google.api_core.exceptions import GoogleAPIError
from google.auth.exceptions import GoogleAuthError

from kgpipe.errors import JobFailed, KgpipeError, OutputBusy
from kgpipe.graph_layout import REPORT
from kgpipe.store.storage import Storage, read

_REPORT_SECONDS = 20


def run_job(pipeline: beam.Pipeline, storage: Storage) -> dict[str, Any] | None:
    """The run's report, or None if the launcher does not wait for it or cannot read it."""
    options = pipeline.options
    cloud = options.view_as(GoogleCloudOptions)
    result = _submit(pipeline)
    if options.view_as(TestOptions).dry_run:
        print("The job is valid. Nothing was submitted.")
        return None
    if cloud.template_location:
        print(f"Wrote the template {cloud.template_location}")
        return None

    job = result.job_id()
    page = f"https://console.cloud.google.com/dataflow/jobs/{cloud.region}/{job}?project={cloud.project}"
    print(f"Submitted the job {job}: {page}", flush=True)
    if options.view_as(StandardOptions).no_wait_until_finish:
        return None
    print("Waiting for it. Ctrl-C stops the waiting, and leaves the job running.", file=sys.stderr)
    try:
        state, cause = result.wait_until_finish(), ""
    except DataflowRuntimeException as error:
        state, cause = result.state, str(error).partition("Error:\n")[2].removesuffix("None").strip()
    if state != PipelineState.DONE:
        raise JobFailed(
            f"The job ended as {state}. The graph is whole; run again to resume. See {page}\n{cause}".strip()
        )
    return _read_report(storage)


def _submit(pipeline: beam.Pipeline) -> Any:
    try:
        return pipeline.run()
    except DataflowJobAlreadyExistsError:
        raise OutputBusy(
            "A job with this --job_name is still running. Try again when it has ended."
        ) from None
    except (GoogleAPIError, GoogleAuthError, OSError) as error:
        raise KgpipeError(
            f"The job could not be submitted: {' '.join(str(error).split())}\n"
            "Check your credentials, their roles, and that the project has the Dataflow API enabled."
        ) from error


def _read_report(storage: Storage) -> dict[str, Any] | None:
    """Whoever may launch a job need not reach its output, and the client would retry for minutes."""
    answers: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()

    def fetch() -> None:
        try:
            answers.put(read(storage, REPORT))
        except Exception as error:
            answers.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        answer = answers.get(timeout=_REPORT_SECONDS)
    except queue.Empty:
        answer = TimeoutError("no answer")
    if isinstance(answer, bytes):
        return json.loads(answer)
    print(f"kgpipe: warning: the job is done, but its {REPORT} cannot be read: {answer}", file=sys.stderr)
    return None
