"""Bytes to documents: find the files, split them into shards, and read each shard."""

from kgpipe.read.faults import file_of, is_file_failure
from kgpipe.read.finding.files import File, FileSystem, LocalFileSystem
from kgpipe.read.finding.listing import Listing, find_files
from kgpipe.read.options import ReadOptions, add_read_flags
from kgpipe.read.reading import read_shard
from kgpipe.read.shards import Shard, split_file

__all__ = [
    "File",
    "FileSystem",
    "Listing",
    "LocalFileSystem",
    "ReadOptions",
    "Shard",
    "add_read_flags",
    "file_of",
    "find_files",
    "is_file_failure",
    "read_shard",
    "split_file",
]
