"""Models from a hub of the test's own, on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.tiny import STORIES, write_jsonl, write_recipe

COMMIT = "c" * 40


@pytest.fixture
def hub(tmp_path):
    """Repositories by id, and a way to run kgpipe against them."""
    repositories = {}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, _, rest = self.path[1:].partition("/resolve/")
            path = repositories.get(repository, tmp_path / "none") / rest.partition("/")[2]
            body = path.read_bytes() if rest and path.is_file() else b""
            self.send_response(200 if body else 404)
            if not body:
                known = repository in repositories or "/tree/" in self.path
                self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "cache"),
        }

        def kgpipe(*arguments):
            command = [sys.executable, "-m", "kgpipe", *map(str, arguments)]
            return subprocess.run(command, env=environment, capture_output=True, text=True)

        yield repositories, kgpipe
        server.shutdown()


def test_a_repository_id_works_as_a_model(hub, tiny_model, tmp_path):
    repositories, kgpipe = hub
    repositories["toys/tiny"] = tiny_model
    evaluate = (
        "evaluate",
        "extraction",
        write_jsonl(tmp_path / "labels.jsonl", STORIES),
        "--json",
        "--model",
    )
    assert '"relation_f1": 100.0' in kgpipe(*evaluate, "toys/tiny").stdout
    missing = kgpipe(*evaluate, "toys/absent")
    assert missing.returncode == 2
    assert missing.stderr.startswith("kgpipe: Cannot get the model toys/absent")


def test_adapters_leave_their_base_on_the_hub_at_a_pinned_commit(hub, tmp_path):
    from safetensors.numpy import load_file

    repositories, kgpipe = hub
    recipe = write_recipe(tmp_path, architecture="adapter_rank = 4", family="roberta")
    repositories["toys/base"] = tmp_path / "encoder"
    recipe.write_text(recipe.read_text().replace(str(tmp_path / "encoder"), "toys/base"))
    result = kgpipe("train", recipe, "--output", tmp_path / "model", "--threads", 1)
    assert '"relation_f1": 100.0' in result.stdout, result.stderr
    assert f'"revision": "{COMMIT}"' in (tmp_path / "model" / "config.json").read_text()
    stored = load_file(tmp_path / "model" / "weights.safetensors")
    assert "encoder.base.encoder.layer.0.output.dense.adapter_up" in stored
    assert "encoder.base.encoder.layer.0.output.dense.weight" not in stored
