"""Stand-ins for Dataflow and Cloud Storage on loopback, for Google's real clients to talk to."""

import contextlib
import email
import itertools
import json
import threading
from base64 import b64encode
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import google_crc32c
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms import environments


@contextlib.contextmanager
def serving(service):
    """`service.answer(method, path, query, headers, body)` gives a status, a body and headers."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, data, headers = service.answer(
                self.command, url.path, dict(parse_qsl(url.query)), self.headers, body
            )
            data = data if isinstance(data, bytes) else json.dumps(data).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        service.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield service
        server.shutdown()


def failure(status, message):
    return status, {"error": {"code": status, "message": message}}, {}


class FakeDataflow:
    def __init__(self, storage):
        self.storage = storage
        self.jobs = []
        self.state = "JOB_STATE_DONE"
        self.error = None  # a message of the job's
        self.refusal = None
        self.on_submit = lambda job: None

    def answer(self, method, path, query, headers, body):
        if self.refusal:
            return failure(403, self.refusal)
        if method == "POST":
            self.jobs.append(Job(json.loads(body), self.storage))
            self.on_submit(self.jobs[-1])
        if path.endswith("/messages"):
            message = {"messageText": self.error, "messageImportance": "JOB_MESSAGE_ERROR"}
            return 200, {"jobMessages": [message | {"time": "2026-01-01T00:00:00Z"}]}, {}
        state = "JOB_STATE_RUNNING" if self.error and method == "POST" else self.state
        return 200, {"id": "job-1", "currentState": state}, {}


class Job:
    """A job as Dataflow receives it, with the pipeline that it staged."""

    def __init__(self, description, storage):
        environment = description["environment"]
        self.pool = (environment.get("workerPools") or environment["worker_pools"])[0]
        self.options = (environment.get("sdkPipelineOptions") or environment["sdk_pipeline_options"])[
            "options"
        ]
        bucket, _, name = self.options["pipelineUrl"].removeprefix("gs://").partition("/")
        self.pipeline = beam_runner_api_pb2.Pipeline.FromString(storage.objects[bucket, name][1])
        self.steps = {
            step.unique_name: step
            for step in self.pipeline.components.transforms.values()
            if not step.subtransforms
        }

    def accelerators(self):
        """By step, for those that have one."""
        found = {}
        for name, step in self.steps.items():
            if step.environment_id:
                hints = self.pipeline.components.environments[step.environment_id].resource_hints
                if "beam:resources:accelerator:v1" in hints:
                    found[name] = hints["beam:resources:accelerator:v1"].decode()
        return found

    def execute(self, **runner_options):
        """Runs what was staged and nothing else, here in place of the image."""
        environment = environments.EmbeddedPythonEnvironment.default()
        pipeline = beam_runner_api_pb2.Pipeline.FromString(self.pipeline.SerializeToString())
        for container in pipeline.components.environments.values():
            container.CopyFrom(environment.to_runner_api(None))
        return FnApiRunner(**runner_options).run_via_runner_api(pipeline, PipelineOptions([]))


class FakeCloudStorage:
    """The calls of the JSON API that Beam makes, with generations and the precondition on them."""

    def __init__(self):
        self.objects = {}  # (bucket, name): (generation, data)
        self.bytes_read = Counter()  # by name
        self.is_down = lambda: False  # asked at each request
        self._generations = itertools.count(1)
        self._lock = threading.Lock()

    def put(self, bucket, name, data):
        self.objects[bucket, name] = next(self._generations), data

    def answer(self, method, path, query, headers, body):
        with self._lock:
            if self.is_down():
                return failure(503, "Service unavailable")
            if path.startswith("/batch/"):
                return self._delete(headers, body)
            bucket, _, name = path.partition("/b/")[2].partition("/o")
            name = unquote(name[1:])
            if query.get("uploadType") == "resumable":
                target = f"{path}/{json.loads(body)['name'].encode().hex()}"
                return 200, b"", {"Location": f"http://127.0.0.1:{self.port}{target}"}
            if method == "DELETE":
                return (
                    (204, b"", {})
                    if self.objects.pop((bucket, name), None)
                    else failure(404, "No such object")
                )
            if method == "PUT":
                return self._write(bucket, bytes.fromhex(name).decode(), query, body)
            if method == "POST":
                metadata, data = _parts(headers, body)
                return self._write(bucket, json.loads(metadata)["name"], query, data)
            if path.endswith(f"/b/{bucket}"):
                return 200, {"name": bucket}, {}
            if not name:
                keys = sorted(k for k in self.objects if k[0] == bucket and k[1].startswith(query["prefix"]))
                return 200, {"items": [self._describe(*key) for key in keys]}, {}
            answer = self._read(bucket, name, query, headers)
            self.bytes_read[name] += len(answer[1]) if isinstance(answer[1], bytes) else 0
            return answer

    def _read(self, bucket, name, query, headers):
        if (bucket, name) not in self.objects:
            return failure(404, "No such object")
        if not self._allowed(bucket, name, query):
            return failure(412, "Precondition failed")
        if query.get("alt") != "media":
            return 200, self._describe(bucket, name), {}
        data = self.objects[bucket, name][1]
        if not headers["Range"]:
            return 200, data, {}
        first, last = headers["Range"].removeprefix("bytes=").split("-")
        if int(first) >= len(data):
            return failure(416, "Range not satisfiable")
        return 206, data[int(first) : int(last or len(data)) + 1], {}

    def _write(self, bucket, name, query, data):
        if not self._allowed(bucket, name, query):
            return failure(412, "Precondition failed")
        self.put(bucket, name, data)
        return 200, self._describe(bucket, name), {}

    def _delete(self, headers, body):
        replies = []
        for request in _parts(headers, body):
            bucket, _, name = urlsplit(request.split()[1].decode()).path.partition("/b/")[2].partition("/o/")
            status = "204 No Content" if self.objects.pop((bucket, unquote(name)), None) else "404 Not Found"
            replies.append(f"--b\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 {status}\r\n\r\n{{}}\r\n")
        return 200, f"{''.join(replies)}--b--".encode(), {"Content-Type": "multipart/mixed; boundary=b"}

    def _allowed(self, bucket, name, query):
        return query.get("ifGenerationMatch") in (None, str(self.objects.get((bucket, name), [0])[0]))

    def _describe(self, bucket, name):
        generation, data = self.objects[bucket, name]
        return {
            "bucket": bucket,
            "name": name,
            "generation": str(generation),
            "size": str(len(data)),
            "updated": "2026-01-01T00:00:00.000Z",
            "crc32c": b64encode(google_crc32c.Checksum(data).digest()).decode(),
        }


def _parts(headers, body):
    message = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
    return [part.get_payload(decode=True) for part in message.get_payload()]
