"""The real pipeline, sent by Beam's real client to a stand-in for Dataflow."""

import functools
import time
from collections import defaultdict

import pytest
from apache_beam.options.pipeline_options import PipelineOptions, WorkerOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.portability.api import beam_runner_api_pb2

from kgpipe.pipeline.request import Request
from kgpipe.pipeline.runners import dataflow as build_dataflow
from tests.builds import CORPUS, run, write_corpus

REMOTE = ("--input=gs://bucket/corpus", "--output=gs://bucket/kg")
L4 = "type:nvidia-l4;count:1;machine_type:g2-standard-4;install-nvidia-driver:latest"
A100 = "type:nvidia-tesla-a100;count:1;install-nvidia-driver"


@pytest.fixture
def one_step(monkeypatch):
    """For tests of what follows a submission. The real graph takes two seconds to build."""
    monkeypatch.setattr("kgpipe.pipeline.runners.launch.compose", lambda flow: None)


def submitted(dataflow, *flags):
    code, out, message = dataflow.build("--no_wait_until_finish", *flags)
    assert code == 0, message
    assert "job-1" in out
    return dataflow.jobs[-1]


def fusable_with(job, name):
    """The steps that are joined to this one by main inputs, with no shuffle between."""
    touching = defaultdict(set)
    for other, step in job.steps.items():
        if step.spec.urn == "beam:transform:pardo:v1":
            side_inputs = beam_runner_api_pb2.ParDoPayload.FromString(step.spec.payload).side_inputs
            main_inputs = [collection for tag, collection in step.inputs.items() if tag not in side_inputs]
            for collection in [*main_inputs, *step.outputs.values()]:
                touching[collection].add(other)
    found = {name}
    for _ in job.steps:
        found = found.union(*(steps for steps in touching.values() if steps & found))
    return found


def test_a_gpu_job_gets_its_defaults_and_does_not_grow_with_the_corpus(dataflow, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "kgpipe.extract.model.folder.find_model", lambda _: pytest.fail("the launcher opened a model")
    )
    jobs = []
    for name, files in (("a", 1), ("b", 500)):
        (tmp_path / name).mkdir()
        for number in range(files):
            write_corpus(tmp_path / name / f"{number}.jsonl", CORPUS)
        flags = (
            f"--input=file://{tmp_path / name}",
            f"--output=file://{tmp_path}/kg",
            "--model=someone/model",
        )
        jobs.append(submitted(dataflow, *flags, "--device=cuda"))
    small, job = jobs
    assert job.steps.keys() == small.steps.keys()
    assert job.pipeline.ByteSize() == pytest.approx(small.pipeline.ByteSize(), abs=200)
    assert not (tmp_path / "kg").exists()

    assert {image["containerImage"] for image in job.pool["sdkHarnessContainerImages"]} == {
        "localhost/kgpipe:1"
    }
    assert job.pool["diskSizeGb"] == 50
    assert job.options["sdk_location"] == "container"
    assert set(job.accelerators().values()) == {L4}
    # Dataflow gives fused steps the union of their hints, so shuffles must fence the GPU in.
    for name in job.accelerators():
        assert {step for step in fusable_with(job, name) if "AddUp" not in step} == {name}
    # One task lists the files, so a shuffle must come before each step that they fan out to.
    for lister, reader in (("list_input", "split_files"), ("split_files", "read_shards")):
        (first,), (second,) = ([n for n in job.steps if f".{step}/ParDo" in n] for step in (lister, reader))
        assert second not in fusable_with(job, first)


def test_the_job_has_few_enough_paths_for_flinks_planner(dataflow):
    """It walks each of them: five million take it half a minute, and a billion hang it."""
    steps = submitted(dataflow, *REMOTE).steps.values()
    makers = {collection: step for step in steps for collection in step.outputs.values()}

    @functools.cache
    def paths_to(collection):
        return sum(map(paths_to, makers[collection].inputs.values())) or 1

    assert max(map(paths_to, makers)) < 8_000_000


def test_a_hint_of_the_users_moves_to_extraction(dataflow):
    job = submitted(dataflow, *REMOTE, f"--resource_hints=accelerator={A100}", "--disk_size_gb=200")
    assert [(".extract_texts/" in name, hint) for name, hint in job.accelerators().items()] == [(True, A100)]
    assert job.pool["diskSizeGb"] == 200


@pytest.mark.parametrize(
    ("device", "flag", "expected"),
    [
        ("auto", "--machine_type=n2-standard-8", ("cpu", None, None)),
        ("cuda", "--machine_type=n2-standard-8", ("cuda", L4, 50)),
        ("cuda", "--machine_type=g2-standard-8", ("cuda", L4.replace("-4", "-8"), 50)),
        ("cuda", f"--dataflow_service_options=worker_accelerator={A100}", ("cuda", None, 50)),
    ],
)
def test_beams_flags_override_the_defaults(dataflow, device, flag, expected):
    options = PipelineOptions([*dataflow.flags, flag])
    request = build_dataflow.prepare_job(Request("gs://bucket/kg", device=device), options)
    assert (request.device, request.accelerator, options.view_as(WorkerOptions).disk_size_gb) == expected


def test_all_that_is_wrong_is_reported_together(dataflow, tmp_path, tiny_model, monkeypatch):
    monkeypatch.setattr(build_dataflow, "_has_client", lambda: False)
    flags = ("--runner=Dataflow", f"--dataflow_endpoint=http://127.0.0.1:{dataflow.port}")
    code, out, message = run(
        "build", *flags, "--input", tmp_path, "--output", tmp_path / "kg", "--model", tiny_model
    )
    assert (code, out) == (2, "")
    assert [line.split()[0] for line in message.splitlines()[1:]] == [
        *("Dataflow's", "--project", "--region", "--temp_location", "--sdk_container_image"),
        *("--model", "--input", "--output"),
    ]
    assert (
        f"--temp_location {tmp_path} is not" in run("build", *flags, *REMOTE, "--temp_location", tmp_path)[2]
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model=fastest"], "--model fastest is unknown"),
        (["--device=cpu", f"--resource_hints=accelerator={A100}"], "idle"),
        (["--device=cuda", "--flexrs_goal=COST_OPTIMIZED"], "FlexRS"),
        ([f"--experiments=worker_accelerator={A100}", "--resource_hints=min_ram=8GB"], "cannot combine"),
        (["--resource_hints=ram=8GB"], "Unknown resource hint"),
    ],
)
def test_a_mistake_submits_nothing(dataflow, flags, words):
    code, _, message = dataflow.build(*REMOTE, *flags)
    assert (code, dataflow.jobs) == (2, [])
    assert words in message


def test_a_refusal_gives_dataflows_reason(dataflow, one_step):
    dataflow.refusal = "The Dataflow API is disabled"
    code, _, message = dataflow.build(*REMOTE)
    assert code == 2
    assert dataflow.refusal in message


@pytest.mark.parametrize(
    ("state", "error", "exit_code", "words"),
    [
        ("DONE", None, 0, "report.json cannot be read"),
        ("CANCELLED", None, 1, "ended as CANCELLED"),
        ("FAILED", "The quota is exceeded", 1, "The quota is exceeded"),
        ("FAILED", "Traceback\nInputRefused: Too large a prune. [while running 'x']", 3, "large a prune.\n"),
    ],
)
def test_the_end_of_a_job_gives_the_exit_code(
    dataflow, one_step, monkeypatch, state, error, exit_code, words
):
    monkeypatch.setattr(time, "sleep", lambda seconds, sleep=time.sleep: sleep(seconds / 100))
    dataflow.state, dataflow.error = f"JOB_STATE_{state}", error
    code, _, message = dataflow.build(*REMOTE)
    assert code == exit_code
    assert words in message


def test_the_defaults_pass_the_checks_that_beam_makes_for_the_real_service(dataflow, one_step, monkeypatch):
    monkeypatch.setattr(PipelineOptionsValidator, "is_service_runner", lambda _: True)
    monkeypatch.setattr(PipelineOptionsValidator, "validate_endpoint_url", lambda *_: True)  # it has a port
    flags = (*REMOTE, "--device=cuda", "--dry_run=true")
    assert dataflow.build(*flags)[:2] == (0, "The job is valid. Nothing was submitted.\n")
    assert dataflow.jobs == []
    assert "Invalid job_name" in dataflow.build(*flags, "--job_name=No Name")[2]


@pytest.mark.parametrize(
    "flags",
    [
        ["--runner=FlinkRunner", "--flink_master=localhost:1"],
        ["--runner=SparkRunner", "--spark_master_url=spark://localhost:1"],
        ["--runner=PortableRunner", "--job_endpoint=localhost:1"],
    ],
)
def test_no_cluster_is_sent_paths_that_only_the_launcher_has(flags, tmp_path):
    code, _, message = run("build", *flags, "--input", tmp_path, "--output", tmp_path / "kg")
    assert code == 2
    assert f"--input {tmp_path} is a local path" in message
    assert f"--output {tmp_path / 'kg'} is a local path" in message
