"""Spreads the reading of a corpus over workers."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam

from kgpipe.pipeline.files import InputFiles, group_files, split_group
from kgpipe.pipeline.runners.options import storage_options
from kgpipe.read import ReadOptions, find_files, read_shard
from kgpipe.read.options import encoding_named
from kgpipe.records import Reject
from kgpipe.store import buckets


class ReadDocuments(beam.PTransform):
    """Files, folders and globs in; out come two collections: Documents, and Rejects.

    Ids are not compared: a document that is given twice comes out twice.
    """

    def __init__(
        self,
        inputs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        text_field: str | None = None,
        id_field: str | None = None,
        carry_fields: str | Sequence[str] = (),
        encoding: str | None = None,
    ) -> None:
        super().__init__()
        self._inputs = [
            os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        ]
        carried = (carry_fields,) if isinstance(carry_fields, str) else tuple(carry_fields)
        self._options = ReadOptions(
            text_field, id_field, carried, encoding=encoding and encoding_named(encoding)
        )

    def expand(self, begin: Any) -> Any:
        of_storage = storage_options(begin.pipeline.options.get_all_options(drop_default=True))
        outputs = (
            begin
            | beam.Impulse()
            | "List" >> beam.FlatMap(_list, self._inputs, of_storage)
            | "SpreadFiles" >> beam.Reshuffle()
            | "Split" >> beam.FlatMap(_split, self._options, of_storage)
            | "SpreadShards" >> beam.Reshuffle()
            | "Read"
            >> beam.FlatMap(_read, self._options, of_storage).with_outputs("rejects", main="documents")
        )
        return outputs.documents, outputs.rejects


def _list(_: bytes, inputs: Sequence[str], of_storage: Any) -> Iterator[Any]:
    buckets.add_options(of_storage)
    return group_files(find_files(inputs, InputFiles()).files)


def _split(files: Any, options: ReadOptions, of_storage: Any) -> Iterator[Any]:
    buckets.add_options(of_storage)
    return split_group(files, options)


def _read(shards: Any, options: ReadOptions, of_storage: Any) -> Iterator[Any]:
    buckets.add_options(of_storage)
    for shard in shards:
        for record in read_shard(shard, InputFiles(), options):
            yield beam.TaggedOutput("rejects", record) if isinstance(record, Reject) else record
