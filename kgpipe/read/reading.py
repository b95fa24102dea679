"""A shard as documents and rejects."""

import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from kgpipe.read import limits
from kgpipe.read.content import Content
from kgpipe.read.faults import Fault, as_fault, source_of
from kgpipe.read.finding.files import FileSystem
from kgpipe.read.formats.csv_header import find_header
from kgpipe.read.formats.csv_rows import csv_rows
from kgpipe.read.formats.detection import binary_fault, detect_format, has_compressed_name
from kgpipe.read.formats.json_records import json_records
from kgpipe.read.formats.json_values import Piece, cut_json, json_layout
from kgpipe.read.opening import open_input
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.documents import Prose, file_document, record_document
from kgpipe.read.records.fields import Fields, Record
from kgpipe.read.shards import Shard, seekable
from kgpipe.records import Document, Reject
from kgpipe.text.decoding import decode, looks_binary

# A record with its line or row, and its fields where a header has settled them for all.
_Row = tuple[int, Record | Fault, Fields | None]


def read_shard(
    shard: Shard, fs: FileSystem, options: ReadOptions
) -> Generator[Document | Reject, None, None]:
    """Lazy. Bad input gives a reject, after whatever could be read. Only a fault of the machine raises."""
    try:
        if shard.refusal:
            raise Fault(*shard.refusal)
        with open_input(shard.file.path, fs) as stream:
            yield from _read(shard, Content(stream), options)
    except Exception as error:
        yield as_fault(error).reject(shard.file.path)


def _read(shard: Shard, content: Content, options: ReadOptions) -> Iterator[Document | Reject]:
    path = shard.file.path
    if not content.head and content.fault:
        raise content.fault
    if not content.head and not content.compression and has_compressed_name(path):
        raise Fault("truncated", "the compressed file is truncated: it has no bytes at all")
    format = detect_format(path, content.head)
    if format == "json":
        rows = _json_rows(shard, content, options)
    elif format in ("csv", "tsv"):
        rows = _table_rows(shard, content, format, options)
    elif format == "parquet":
        rows = _parquet_rows(shard, content, options)
    else:
        prose = _prose(content, format)
        if content.fault:
            prose = replace(prose, fault=content.fault)
        yield file_document(prose, source_of(path), options)
        if prose.fault:
            raise prose.fault
        return
    for line, record, fields in rows:
        if isinstance(record, Fault):
            yield record.reject(path, line)
            continue
        if "kgpipe_version" in record and "exit_code" in record:
            continue  # a report of ours, which a scheduler keeps beside the corpus
        try:
            yield record_document(record, source_of(path, line), options, fields)
        except (ImportError, MemoryError):
            raise
        except Fault as fault:
            yield fault.reject(path, line)
        except Exception as error:
            yield Fault("bad_record", f"the record could not be read: {type(error).__name__}").reject(
                path, line
            )


def _json_rows(shard: Shard, content: Content, options: ReadOptions) -> Iterator[_Row]:
    layout = json_layout(content.head)
    may_be_whole = layout != "array" and shard.start.offset == 0
    # One piece of lookahead tells a file's only value, which may wrap the records, from the first of many.
    pieces = _until_fault(cut_json(content, layout, shard.start))
    for piece, following in pairwise(chain(pieces, [None])):
        if isinstance(piece, Fault):
            raise piece
        assert piece is not None
        position, data = piece
        if shard.end is not None and position.offset >= shard.end:
            return
        records = (
            [data]
            if isinstance(data, Fault)
            else json_records(data, layout, may_be_whole and not following, options)
        )
        yield from ((position.line, record, None) for record in records)
        may_be_whole = False


def _until_fault(pieces: Iterator[Piece]) -> Iterator[Piece | Fault]:
    try:
        yield from pieces
    except Fault as fault:
        yield fault


def _table_rows(shard: Shard, content: Content, format: str, options: ReadOptions) -> Iterator[_Row]:
    header = find_header(content.head, format, options)
    if header is None:
        if content.fault:
            raise content.fault
        return
    for position, record in csv_rows(content, header, max(shard.start, header.body)):
        if shard.end is not None and position.offset >= shard.end:
            return
        yield position.line, record, header.fields


def _parquet_rows(shard: Shard, content: Content, options: ReadOptions) -> Iterator[_Row]:
    from kgpipe.read.formats.parquet import ParquetTable

    table = ParquetTable(seekable(content), options)
    return ((row, record, table.fields) for row, record in table.rows(shard.start.offset, shard.end))


def _prose(content: Content, format: str) -> Prose:
    # The parsers take up to a second to import, so only those in use are.
    if format == "pdf":
        from kgpipe.read.formats.pdf.document import read_pdf

        return read_pdf(content.read_whole(limits.BINARY_FILE_BYTES))
    if format == "docx":
        from kgpipe.read.formats.office.docx import read_docx

        return read_docx(content.read_whole(limits.BINARY_FILE_BYTES))
    data = content.read_whole(limits.RECORD_BYTES)
    if looks_binary(content.head):
        raise binary_fault()
    if format == "html":
        from kgpipe.read.formats.markup.html import read_html

        declared = re.search(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", data[:4096], re.IGNORECASE)
        return read_html(decode(data, declared[1].decode() if declared else None))
    if format == "markdown":
        from kgpipe.read.formats.markup.markdown import read_markdown

        return read_markdown(decode(data))
    return Prose(decode(data))
