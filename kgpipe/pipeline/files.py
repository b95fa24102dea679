"""Input files, on a disk or in a bucket, and how they are shared out to be read."""

from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

from kgpipe.read import File, LocalFileSystem, ReadOptions, Shard, split_file
from kgpipe.read.finding.files import FolderFilter
from kgpipe.store.buckets import Blob, connected, open_blob
from kgpipe.store.storage import is_uri

_GROUP_BYTES = 1 << 20
_GROUP_FILES = 256


class InputFiles(LocalFileSystem):
    def resolve(self, path: str) -> str:
        return path if is_uri(path) else super().resolve(path)

    def size(self, path: str) -> int | None:
        if not is_uri(path):
            return super().size(path)
        return blob.size if (blob := _stat(path)) else None

    def walk(self, folder: str, enter: FolderFilter | None = None) -> Iterator[File]:
        if not is_uri(folder):
            return super().walk(folder, enter)
        with connected(folder) as client:
            blobs = list(client.list(folder.rstrip("/") + "/"))
        return (File(blob.uri, blob.size) for blob in blobs if not blob.uri.endswith("/"))

    def open(self, path: str) -> BinaryIO:
        return open_blob(path) if is_uri(path) else super().open(path)

    def checksum(self, path: str) -> str:
        return str(_stat(path)) if is_uri(path) else super().checksum(path)


def read_named_file(path: str, local_files: Mapping[str, bytes]) -> bytes:
    """A small file that a flag names. The launcher has read those on its own disk."""
    if path in local_files:
        return local_files[path]
    with InputFiles().open(path) as file:
        return file.read()


def group_files(files: Iterable[File]) -> Iterator[list[File]]:
    """Small files are read together, and a large one alone."""
    group: list[File] = []
    size = 0
    for file in files:
        if group and (size + file.size > _GROUP_BYTES or len(group) == _GROUP_FILES):
            yield group
            group, size = [], 0
        group.append(file)
        size += file.size
    if group:
        yield group


def split_group(files: Iterable[File], options: ReadOptions) -> Iterator[list[Shard]]:
    """Lists of shards, each a task's worth."""
    whole = []
    for file in files:
        shards = split_file(file, InputFiles(), options)
        if len(shards) == 1:
            whole += shards
        else:
            yield from ([shard] for shard in shards)
    if whole:
        yield whole


def _stat(uri: str) -> Blob | None:
    with connected(uri) as client:
        return client.stat(uri) if not uri.endswith("/") and uri.count("/") > 2 else None
