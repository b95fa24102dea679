"""A shard as documents and rejects."""

import os
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from kgpipe.read import limits
from kgpipe.read.content import Content, Inflation
from kgpipe.read.faults import MEMBER, Fault, as_fault, source_of
from kgpipe.read.finding.files import File, FileSystem
from kgpipe.read.finding.listing import is_hidden
from kgpipe.read.formats.archives import Member, tar_members, zip_entries, zip_members
from kgpipe.read.formats.detection import detect_format, extension_of, format_by_name, has_compressed_name
from kgpipe.read.formats.prose import read_prose
from kgpipe.read.formats.rows import RECORD_FORMATS, read_rows
from kgpipe.read.opening import open_input
from kgpipe.read.options import ReadOptions
from kgpipe.read.records.documents import Prose, file_document, record_document
from kgpipe.read.records.ids import text_id
from kgpipe.read.records.rows import Row, with_date_order
from kgpipe.read.shards import Shard, open_zip
from kgpipe.records import Document, Reject
from kgpipe.text.decoding import escape_surrogates

# Counts of files: "skipped" in archives by cause, "skipped_extensions", and "guessed_encodings".
Notes = defaultdict[str, Counter[str]]


def read_shard(
    shard: Shard, fs: FileSystem, options: ReadOptions, notes: Notes | None = None
) -> Generator[Document | Reject, None, None]:
    """Lazy. Bad input gives a reject, after whatever could be read. Only a fault of the machine raises."""
    reader = _Reader(options, defaultdict(Counter) if notes is None else notes, Inflation(shard.file.size))
    try:
        if shard.refusal:
            raise Fault(*shard.refusal)
        with open_input(shard.file.path, fs) as stream:
            yield from reader.read(shard, Content(stream, options.encoding), depth=0)
    except Exception as error:
        yield as_fault(error).reject(shard.file.path)


class _Reader:
    """Reads one input file, and the files inside it."""

    def __init__(self, options: ReadOptions, notes: Notes, inflation: Inflation) -> None:
        self._options, self._notes, self._inflation = options, notes, inflation

    def read(self, shard: Shard, content: Content, depth: int) -> Iterator[Document | Reject]:
        path = shard.file.path
        if not content.head and content.fault:
            raise content.fault
        if not content.head and not content.compression and has_compressed_name(path):
            raise Fault("truncated", "the compressed file is truncated: it has no bytes at all")
        format = detect_format(path, content.head)
        if format == "zip":
            format, archive, content = open_zip(shard.file, content)
        if format == "zip":
            entries = zip_entries(archive, self._inflation.stored_size)[shard.start.offset : shard.end]
            yield from self._members(path, zip_members(archive, entries), depth)
        elif format == "tar":
            content.inflation = content.inflation or Inflation(shard.file.size)
            yield from self._members(path, tar_members(content), depth)
        elif format in ("eml", "mbox"):
            yield from self._mail(path, content, format, depth)
        elif format == "workbook":
            from kgpipe.read.formats.office.workbook import read_workbook

            rows, tables, covers = read_workbook(content.read_whole(limits.BINARY_FILE_BYTES), self._options)
            if covers:
                self._notes["skipped"]["cover_sheet"] += covers
            yield from self._records(shard, rows)
            yield from self._whole(path, tables) if tables else ()
        elif format in RECORD_FORMATS:
            yield from self._records(shard, read_rows(content, format, self._options, shard.start, shard.end))
        else:
            prose = read_prose(content, format)
            yield from self._whole(path, replace(prose, fault=content.fault or prose.fault))
        if content.guessed_encoding and not shard.index:
            self._notes["guessed_encodings"][content.guessed_encoding] += 1

    def _whole(self, path: str, prose: Prose) -> Iterator[Document]:
        yield file_document(prose, source_of(path), self._options)
        if prose.fault:
            raise prose.fault

    def _records(self, shard: Shard, rows: Iterable[Row]) -> Iterator[Document | Reject]:
        path = shard.file.path
        for (line, record, fields), day_first in with_date_order(rows, shard.date_orders):
            if isinstance(record, Fault):
                yield record.reject(path, line)
                continue
            assert fields is not None
            try:
                yield record_document(record, source_of(path, line), self._options, fields, day_first)
            except (ImportError, MemoryError):
                raise
            except Fault as fault:
                yield fault.reject(path, line)
            except Exception as error:
                reason = f"the record could not be read: {type(error).__name__}"
                yield Fault("bad_record", reason).reject(path, line)

    def _mail(self, path: str, content: Content, format: str, depth: int) -> Iterator[Document | Reject]:
        from kgpipe.read.formats.mail import mailbox_messages, read_mail

        if format == "eml":
            mail = read_mail(content.read_whole(limits.RECORD_BYTES), self._options.encoding)
            yield from self._whole(path, replace(mail.prose, fault=content.fault))
            yield from self._members(path, mail.attachments, depth)
            return
        for line, data in mailbox_messages(content):
            try:
                if isinstance(data, Fault):
                    raise data
                mail = read_mail(data, self._options.encoding)
                document = file_document(mail.prose, source_of(path, line), self._options)
            except Exception as error:
                fault = as_fault(error)
                yield Fault(fault.code.replace("damaged", "bad_record"), fault.reason).reject(path, line)
                continue
            doc_id = escape_surrogates(mail.message_id) or text_id(document.text)
            yield replace(document, doc_id=doc_id)
            attachments = [part._replace(name=f"{doc_id}/{part.name}") for part in mail.attachments]
            yield from self._members(path, attachments, depth)

    def _members(self, container: str, members: Iterable[Member], depth: int) -> Iterator[Document | Reject]:
        for name, stream in members:
            if depth >= limits.ARCHIVE_NESTING:
                reason = f"archives are nested deeper than the limit of {limits.ARCHIVE_NESTING}; unpack it"
                raise Fault("file_too_deep", reason)
            # As a name from the disk would be spelled, in any locale.
            spelled = name if "://" in container else os.fsdecode(name.encode("utf-8", "surrogateescape"))
            path = container + MEMBER + spelled if name else container
            if any(map(is_hidden, name.split("/"))):
                self._notes["skipped"]["hidden"] += 1
            elif format_by_name(name) is None:
                self._notes["skipped"]["unknown_format"] += 1
                self._notes["skipped_extensions"][f".{extension_of(name)}"] += 1
            elif isinstance(stream, Fault):
                yield stream.reject(path)
            else:
                try:
                    content = Content(stream, self._options.encoding, self._inflation)
                    yield from self.read(Shard(File(path, 0), 0), content, depth + 1)
                except Exception as error:
                    self._inflation.check()
                    yield as_fault(error).reject(path)
