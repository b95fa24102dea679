"""What a job on Flink, Spark or Prism is given, without any of them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from apache_beam.options.pipeline_options import JobServerOptions, PrismRunnerOptions
from apache_beam.portability.api import beam_provision_api_pb2, beam_provision_api_pb2_grpc

from kgpipe.pipeline.runners import portable, sdk_worker
from kgpipe.pipeline.runners.options import BeamFlags


def prepared(*given):
    portable.prepare_job(flags := BeamFlags(given, ()))
    return flags.options


@pytest.mark.parametrize("given", ["job-1[a]", "'job-1[a]'"], ids=["flink", "prism"])
def test_a_worker_goes_by_the_id_that_its_runner_registered(monkeypatch, given):
    asked, started = [], []

    class Provision(beam_provision_api_pb2_grpc.ProvisionServiceServicer):
        def GetProvisionInfo(self, request, context):
            asked.append(dict(context.invocation_metadata())["worker_id"])
            return beam_provision_api_pb2.GetProvisionInfoResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    beam_provision_api_pb2_grpc.add_ProvisionServiceServicer_to_server(Provision(), server)
    endpoint = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    monkeypatch.setattr(sys, "argv", ["kgpipe-worker", f"--id={given}", f"--provision_endpoint={endpoint}"])
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "execv", lambda *_: started.append(os.environ["WORKER_ID"]))
    server.start()
    try:
        sdk_worker.main()
    finally:
        server.stop(None).wait()
    assert asked == started == ["job-1[a]"]


def test_prism_is_quiet_unless_asked():
    def level(*given):
        return prepared("--runner=PrismRunner", *given).view_as(PrismRunnerOptions).prism_log_level

    assert (level(), level("--prism_log_level=debug")) == ("warn", "debug")


def test_only_a_local_spark_is_kept_to_loopback_and_the_users_properties_win():
    def properties(*given):
        return prepared("--runner=SparkRunner", *given).view_as(JobServerOptions).job_server_jvm_properties

    assert properties("--job_server_jvm_property=-Dspark.ui.enabled=true") == [
        "-Dspark.driver.host=localhost",
        "-Dspark.ui.enabled=false",
        "-Dspark.ui.enabled=true",
    ]
    assert properties("--spark_master_url=spark://localhost:1") == []
