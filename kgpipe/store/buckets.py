"""Objects in a bucket, by their URIs. Failures are OSError.

Beam's file systems lack conditional writes, ranges and batches, so Cloud Storage and S3 are reached through
their own clients, with Beam's options for credentials and endpoints. The clients retry passing faults.
"""

import contextlib
import io
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple, Protocol

from kgpipe.errors import KgpipeError

_EXTRAS = {"gs": "gcp", "s3": "aws"}
_LEAST_READ, _MOST_READ = 1 << 16, 1 << 23  # bytes in one request
_READ_AHEAD_RATIO = 32

_options: dict[str, Any] = {}
_clients: dict[str, "Client"] = {}
_connecting = threading.Lock()


class Blob(NamedTuple):
    uri: str
    size: int
    version: str  # changes whenever it is written


class Client(Protocol):
    def stat(self, uri: str) -> Blob | None: ...

    def list(self, prefix: str) -> Iterator[Blob]: ...

    def read(self, blob: Blob, start: int, end: int) -> bytes:
        """Fails if the object has been written since."""

    def write(self, uri: str, data: bytes, version: str | None = None) -> bool:
        """With a version, only if the object still has it. An empty one stands for no object."""

    def delete(self, uris: Sequence[str]) -> None:
        """A few hundred at most, which need not exist."""


def use_options(options: Mapping[str, Any]) -> None:
    """Beam's pipeline options, by name, for all of this process's later requests."""
    with _connecting:
        _options.clear()
        _options.update(options)
        _clients.clear()


def add_options(options: Mapping[str, Any]) -> None:
    """For a worker. The launcher's process has them already, and those that are its alone."""
    if not options.items() <= _options.items():
        use_options(options)


@contextlib.contextmanager
def connected(uri: str) -> Iterator[Client]:
    scheme = uri.partition("://")[0]
    try:
        with _connecting:
            if scheme not in _clients:
                kind = _CloudStorage if scheme == "gs" else _S3 if scheme == "s3" else _BeamFiles
                _clients[scheme] = kind(uri)
            client = _clients[scheme]
    except (ImportError, ValueError):
        remedy = f"Install kgpipe[{_EXTRAS[scheme]}]." if scheme in _EXTRAS else "Copy the files to a disk."
        raise KgpipeError(f"There is no file system for {uri}. {remedy}") from None
    try:
        yield client
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{uri}: {error}") from error


def open_blob(uri: str) -> BinaryIO:
    with connected(uri) as client:
        if blob := client.stat(uri):
            return _Reader(blob)  # type: ignore[return-value]
    raise FileNotFoundError(f"{uri} does not exist")


class _Reader(io.RawIOBase):
    """Reads further ahead the longer it reads in sequence, so that a seek wastes little."""

    def __init__(self, blob: Blob) -> None:
        self._blob, self._position, self._start, self._data, self._sought = blob, 0, 0, b"", 0

    def read(self, size: int | None = -1) -> bytes:
        start = self._position
        end = self._blob.size if size is None or size < 0 else min(start + size, self._blob.size)
        held_end = self._start + len(self._data)
        if start < end and not self._start <= start < end <= held_end:
            in_sequence = self._start <= start <= held_end
            self._sought = self._sought if in_sequence else start
            ahead = min(max((start - self._sought) // _READ_AHEAD_RATIO, _LEAST_READ), _MOST_READ)
            held = self._data[start - self._start :] if in_sequence else b""
            stop = min(max(end, start + ahead), self._blob.size)
            with connected(self._blob.uri) as client:
                self._start, self._data = start, held + client.read(self._blob, start + len(held), stop)
        self._position = max(start, end)
        return self._data[start - self._start : end - self._start] if start < end else b""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._blob.size)[whence]) < 0:
            raise ValueError("negative seek position")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def _split(uri: str) -> tuple[str, str]:
    return uri.partition("://")[2].partition("/")[::2]


def _beam_options() -> Any:
    from apache_beam.options.pipeline_options import PipelineOptions

    return PipelineOptions([], **_options)


class _CloudStorage:
    def __init__(self, _: str) -> None:
        from apache_beam.io.gcp.gcsio import GcsIO
        from google.cloud.storage.retry import DEFAULT_RETRY

        self._client, self._retry = GcsIO(pipeline_options=_beam_options()).client, DEFAULT_RETRY

    def stat(self, uri: str) -> Blob | None:
        bucket, name = _split(uri)
        found = self._client.bucket(bucket).get_blob(name)
        return found and Blob(uri, found.size, str(found.generation))

    def list(self, prefix: str) -> Iterator[Blob]:
        bucket, name = _split(prefix)
        for found in self._client.list_blobs(bucket, prefix=name):
            yield Blob(f"gs://{bucket}/{found.name}", found.size, str(found.generation))

    def read(self, blob: Blob, start: int, end: int) -> bytes:
        return self._blob(blob.uri).download_as_bytes(
            start=start, end=end - 1, raw_download=True, checksum=None, if_generation_match=int(blob.version)
        )

    def write(self, uri: str, data: bytes, version: str | None = None) -> bool:
        from google.api_core.exceptions import PreconditionFailed

        generation = None if version is None else int(version or 0)
        try:
            self._blob(uri).upload_from_string(
                data, "application/octet-stream", if_generation_match=generation, retry=self._retry
            )
        except PreconditionFailed:
            return False
        return True

    def delete(self, uris: Sequence[str]) -> None:
        from google.api_core.exceptions import GoogleAPIError

        try:
            with self._client.batch():
                for uri in uris:
                    self._blob(uri).delete()
        except GoogleAPIError:  # a batch is not retried, and tells of one failure alone
            for uri in filter(self.stat, uris):
                self._blob(uri).delete(retry=self._retry)

    def _blob(self, uri: str) -> Any:
        bucket, name = _split(uri)
        return self._client.bucket(bucket).blob(name)


class _S3:
    def __init__(self, _: str) -> None:
        import boto3
        from botocore.config import Config

        self._client = boto3.session.Session().client(
            "s3",
            use_ssl=not _options.get("s3_disable_ssl"),
            config=Config(retries={"mode": "standard", "max_attempts": 10}),
            **{
                name: _options.get(f"s3_{name}")
                for name in ("region_name", "api_version", "verify", "endpoint_url")
            },
            **{
                f"aws_{name}": _options.get(f"s3_{name}")
                for name in ("access_key_id", "secret_access_key", "session_token")
            },
        )

    def stat(self, uri: str) -> Blob | None:
        found = self._call("head_object", uri, ("404", "NoSuchKey"))
        return found and Blob(uri, found["ContentLength"], found["ETag"])

    def list(self, prefix: str) -> Iterator[Blob]:
        bucket, name = _split(prefix)
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=name):
            yield from (
                Blob(f"s3://{bucket}/{o['Key']}", o["Size"], o["ETag"]) for o in page.get("Contents", ())
            )

    def read(self, blob: Blob, start: int, end: int) -> bytes:
        return self._call("get_object", blob.uri, Range=f"bytes={start}-{end - 1}", IfMatch=blob.version)[
            "Body"
        ].read()

    def write(self, uri: str, data: bytes, version: str | None = None) -> bool:
        condition = {} if version is None else {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        refusals = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey") if condition else ()
        return self._call("put_object", uri, refusals, Body=data, **condition) is not None

    def delete(self, uris: Sequence[str]) -> None:
        objects = [{"Key": _split(uri)[1]} for uri in uris]
        answer = self._client.delete_objects(Bucket=_split(uris[0])[0], Delete={"Objects": objects})
        for error in answer.get("Errors", ()):
            raise OSError(f"{error['Key']} cannot be deleted: {error['Message']}")

    def _call(self, method: str, uri: str, expected_errors: Sequence[str] = (), **arguments: Any) -> Any:
        bucket, key = _split(uri)
        try:
            return getattr(self._client, method)(Bucket=bucket, Key=key, **arguments)
        except self._client.exceptions.ClientError as error:
            if error.response["Error"]["Code"] in expected_errors:
                return None
            raise


class _BeamFiles:
    """Any other of Beam's file systems. Its writes are compared and made in two steps, not atomically."""

    def __init__(self, uri: str) -> None:
        from apache_beam.io.filesystems import FileSystems

        FileSystems.set_options(_beam_options())
        self._files = FileSystems.get_filesystem(uri)

    def stat(self, uri: str) -> Blob | None:
        if not self._files.exists(uri):
            return None
        return Blob(uri, self._files.size(uri), str(self._files.last_updated(uri)))

    def list(self, prefix: str) -> Iterator[Blob]:
        # Beam's patterns have no escape, so a special character is matched loosely and checked afterwards.
        (match,) = self._files.match([re.sub(r"[\[*?]", "?", prefix) + "**"])
        for file in (file for file in match.metadata_list if file.path.startswith(prefix)):
            yield Blob(file.path, file.size_in_bytes, str(file.last_updated_in_seconds))

    def read(self, blob: Blob, start: int, end: int) -> bytes:
        with self._files.open(blob.uri, compression_type="uncompressed") as file:
            file.seek(start)
            return file.read(end - start)

    def write(self, uri: str, data: bytes, version: str | None = None) -> bool:
        if version is not None and version != getattr(self.stat(uri), "version", ""):
            return False
        with self._files.create(uri, compression_type="uncompressed") as file:
            file.write(data)
        return True

    def delete(self, uris: Sequence[str]) -> None:
        self._files.delete(list(filter(self._files.exists, uris)))
