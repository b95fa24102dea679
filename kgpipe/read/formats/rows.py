"""The records of a JSON, CSV or Parquet file, or of a part of one."""

from collections.abc import Iterator
from itertools import chain, pairwise

from kgpipe.read.content import Content, Position
from kgpipe.read.faults import Fault
from kgpipe.read.formats.csv_header import find_header
from kgpipe.read.formats.csv_rows import csv_rows
from kgpipe.read.formats.json_records import json_records
from kgpipe.read.formats.json_values import Piece, cut_json, json_layout
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.fields import choose_fields
from kgpipe.read.records.rows import Row

RECORD_FORMATS = ("json", "csv", "tsv", "parquet")


def read_rows(
    content: Content, format: str, options: ReadOptions, start: Position, end: int | None
) -> Iterator[Row]:
    if format == "json":
        yield from _json_rows(content, options, start, end)
    elif format == "parquet":
        from kgpipe.read.formats.parquet import ParquetTable

        table = ParquetTable(content.seekable_file(), options)
        yield from ((row, record, table.fields) for row, record in table.rows(start.offset, end))
    elif header := find_header(content, format, options):
        for position, record in csv_rows(content, header, max(start, header.body)):
            if end is not None and position.offset >= end:
                return
            yield position.line, record, header.fields
    elif content.fault:
        raise content.fault


def _json_rows(content: Content, options: ReadOptions, start: Position, end: int | None) -> Iterator[Row]:
    layout = json_layout(content.head)
    may_be_whole = layout != "array" and start.offset == 0
    # One piece of lookahead tells a file's only value, which may wrap the records, from the first of many.
    pieces = _until_fault(cut_json(content, layout, start))
    for piece, following in pairwise(chain(pieces, [None])):
        if isinstance(piece, Fault):
            raise piece
        assert piece is not None
        (offset, line), data = piece
        if end is not None and offset >= end:
            return
        is_whole, may_be_whole = may_be_whole and not following, False
        records = (
            [data]
            if isinstance(data, Fault)
            else json_records(content.decode(data), layout, is_whole, options)
        )
        for record in records:
            if isinstance(record, Fault):
                yield line, record, None
            elif not ("kgpipe_version" in record and "exit_code" in record):  # a report of ours is no record
                try:
                    yield line, record, choose_fields(tuple(record), options)
                except Fault as fault:
                    yield line, fault, None


def _until_fault(pieces: Iterator[Piece]) -> Iterator[Piece | Fault]:
    try:
        yield from pieces
    except Fault as fault:
        yield fault
