import os
import socket

import pytest
from apache_beam.internal.gcp import auth
from apache_beam.io.filesystems import FileSystems

from kgpipe.store import buckets
from tests.builds import build_corpus, run
from tests.fake_cloud import FakeCloudStorage, FakeDataflow, serving


@pytest.fixture(autouse=True)
def cloud_storage(monkeypatch):
    """Every test gets one, so that no client falls back to Google's address, or finds real credentials."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "CLOUDSDK_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(auth._Credentials, "_credentials_init", True)
    monkeypatch.setattr(FileSystems, "_pipeline_options", None)
    with serving(FakeCloudStorage()) as storage:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{storage.port}")
        buckets.use_options({})
        yield storage


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    refused = []

    def check(host):
        if host not in ("localhost", "127.0.0.1", "::1"):
            refused.append(host)
            raise RuntimeError(f"A test tried to reach {host}")

    def connect(self, address, original=socket.socket.connect):
        if self.family != socket.AF_UNIX:
            check(address[0])
        return original(self, address)

    def look_up(host, *arguments, original=socket.getaddrinfo, **keywords):
        check(host)
        return original(host, *arguments, **keywords)

    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setenv("no_proxy", "*")
    yield
    assert refused == []  # a client may have swallowed the error


@pytest.fixture
def dataflow(cloud_storage):
    with serving(FakeDataflow(cloud_storage)) as service:
        service.flags = [
            "--runner=Dataflow",
            f"--dataflow_endpoint=http://localhost:{service.port}",
            "--no_auth",
            "--project=some-project",
            "--region=us-central1",
            "--temp_location=gs://bucket/tmp",
            "--sdk_container_image=localhost/kgpipe:1",
        ]
        service.build = lambda *flags: run("build", *service.flags, *flags)
        yield service


@pytest.fixture(scope="session")
def local_graph(tmp_path_factory, tiny_model):
    return build_corpus(tmp_path_factory.mktemp("local"), tiny_model)


@pytest.fixture
def remote_model(cloud_storage, tiny_model):
    for file in tiny_model.iterdir():
        cloud_storage.put("models", f"tiny/{file.name}", file.read_bytes())
    return "gs://models/tiny"
