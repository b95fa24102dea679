"""Spreads the reading of a corpus over workers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam

from kgpipe.read import File, ReadOptions, find_files, read_shard, split_file
from kgpipe.records import Reject
from kgpipe.transforms.composite import Composite
from kgpipe.transforms.files import InputFiles

_GROUP_BYTES = 1 << 20
_GROUP_FILES = 256


class ReadDocuments(Composite):
    """Files, folders and globs in; out come two collections: Documents, and Rejects.

    Ids are not compared: a document that is given twice comes out twice.
    """

    def __init__(
        self,
        inputs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        text_field: str | None = None,
        id_field: str | None = None,
        carry_fields: str | Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._inputs = [
            os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        ]
        carried = (carry_fields,) if isinstance(carry_fields, str) else tuple(carry_fields)
        self._options = ReadOptions(text_field, id_field, carried)

    def expand(self, begin: beam.pvalue.PBegin) -> tuple[beam.PCollection, beam.PCollection]:
        outputs = (
            begin
            | beam.Impulse()
            | "List" >> beam.FlatMap(_list, self._inputs)
            | "SpreadFiles" >> beam.Reshuffle()
            | "Split" >> beam.FlatMap(split_group, self._options)
            | "SpreadShards" >> beam.Reshuffle()
            | "Read" >> beam.FlatMap(_read, self._options).with_outputs("rejects", main="documents")
        )
        return outputs.documents, outputs.rejects


def group_files(files: Iterable[File]) -> Iterator[list[File]]:
    """Small files travel together, and a large one alone."""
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


def split_group(files: Any, options: ReadOptions) -> Iterator[Any]:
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


def _list(_: bytes, inputs: Sequence[str]) -> Iterator[Any]:
    yield from group_files(find_files(inputs, InputFiles()).files)


def _read(shards: Any, options: ReadOptions) -> Iterator[Any]:
    for shard in shards:
        for record in read_shard(shard, InputFiles(), options):
            yield beam.TaggedOutput("rejects", record) if isinstance(record, Reject) else record
