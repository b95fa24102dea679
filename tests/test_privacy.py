"""With a model at hand, kgpipe contacts no one and writes no device id, though the user has set nothing."""

import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kgpipe.link.concepts import encoder
from tests.builds import CORPUS, write_corpus

COMMIT = "c" * 40
SWITCHES = ("ORT_", "HF_", "XDG_", "KGPIPE_", "DO_NOT_TRACK", "DISABLE_TELEMETRY", "TRANSFORMERS_")


@pytest.fixture(scope="module")
def bare_environment():
    """Without the user's switches. It fails before any runtime is loaded if kgpipe does not set its own."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(SWITCHES)}
    check = "import kgpipe, os; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    subprocess.run([sys.executable, "-c", check], env=environment, check=True)
    return environment


@pytest.fixture
def python(bare_environment, tmp_path):
    """Runs Python with an empty home, and a hub on loopback. Both must stay untouched."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.requestline)

    (home := tmp_path / "home").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = bare_environment | {
            "HOME": str(home),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        }

        def python(*arguments):
            command = [sys.executable, *map(str, arguments)]
            result = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            assert requests == []
            assert [path for path in home.rglob("*") if path.is_file()] == []

        yield python
        server.shutdown()


@pytest.fixture
def cached_model(tiny_model, tmp_path):
    repository = tmp_path / "hub/models--toys--tiny"
    shutil.copytree(tiny_model, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    return "toys/tiny"


def test_a_build(python, cached_model, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl", CORPUS)
    flags = ("--input", corpus, "--output", tmp_path / "kg", "--model", cached_model)
    python("-m", "kgpipe", "build", *flags, "--direct_num_workers=1")


@pytest.mark.parametrize("revision", ["", f"@{COMMIT}"])
def test_the_extractor_in_a_program_that_loaded_the_hubs_client_first(python, cached_model, revision):
    program = f"kgpipe.Extractor('{cached_model}{revision}', device='cpu').extract(['Ada lives in Oslo.'])"
    python("-c", f"import huggingface_hub.constants, kgpipe; {program}")


def test_the_concept_encoder(python, tmp_path):
    folder = tmp_path / "hub/models--Xenova--all-MiniLM-L6-v2/snapshots" / encoder._REVISION
    (folder / "onnx").mkdir(parents=True)
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        (folder / name).touch()
    program = f"from {encoder.__name__} import check_encoder; check_encoder(); import onnxruntime"
    python("-c", f"import huggingface_hub.constants; {program}")
