"""Builds on a real Flink, with its workers in processes of their own."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.builds import CORPUS, NEWCOMER, Output, write_corpus

JAR = Path(__file__).parents[3] / "deploy/flink/target/job-server.jar"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("java") and JAR.exists()), reason="needs Java, and `mvn -f deploy/flink package`"
    ),
]


def workers_of(launcher):
    try:
        children = psutil.Process(launcher.pid).children(recursive=True)
        return [child for child in children if any("sdk_worker_main" in part for part in child.cmdline())]
    except psutil.NoSuchProcess:
        return []


def test_an_update_equals_the_local_one_though_a_worker_is_killed(local_graph, tmp_path):
    remote, local = (
        Output(shutil.copytree(local_graph.path, tmp_path / name)) for name in ("flink", "local")
    )
    corpus = write_corpus(tmp_path / "more.jsonl", {"c": CORPUS["c"] + " So it is said.", "e": NEWCOMER})
    flags = ("--input", corpus, "--delete", "b")
    local.build(*flags)

    command = [sys.executable, "-m", "kgpipe", "build", "--output", remote.path, *flags, "--parallelism=2"]
    command += ["--runner=FlinkRunner", f"--flink_job_server_jar={JAR}"]
    command += [
        "--job_server_jvm_property=-XX:TieredStopAtLevel=1"
    ]  # halves the JVM's work in so short a run
    seen, killed = set(), None
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as launcher:
        while launcher.poll() is None:
            workers = workers_of(launcher)
            seen |= {worker.pid for worker in workers}
            if workers and not killed and any(remote.path.glob("segments/*remote*")):
                (killed := workers[0]).kill()
            time.sleep(1)
    assert launcher.returncode == 0, (tmp_path / "log").read_text()
    assert killed
    assert len(seen) > 2
    assert remote.content() == local.content()
