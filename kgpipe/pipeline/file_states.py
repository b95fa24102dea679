"""What each input file gave when it was last read, by which the next run knows that it can skip it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import chain
from typing import NamedTuple

from kgpipe.pipeline.task import Task
from kgpipe.records import Reject
from kgpipe.store.damage import checksum
from kgpipe.store.parquet import parquet_bytes
from kgpipe.store.parts import part_file
from kgpipe.store.segments import FILES_SCHEMA
from kgpipe.store.tables import table_of
from kgpipe.text.digests import digest

SUM_MODULUS = 1 << 64


class KnownFile(NamedTuple):
    name: str
    checksum: str
    record_sum: int  # of the documents and rejects that the graph holds of it
    flags: list[tuple[str, int]]
    lost: list[tuple[str, int]]  # its records that gave way to another of their id, by outcome
    lost_to: list[str]  # the other files that hold those
    kept_out: list[str]  # for each record that a deletion keeps out, the deleted id's key


class FileState(NamedTuple):
    """What a file, or a shard of it, gave. Without a checksum, it is to be read again."""

    partition: int
    known: KnownFile


class Unkept(NamedTuple):
    """Corrects a file's state, for a record of it that the graph does not hold."""

    partition: int
    difference: KnownFile


def reject_number(reject: Reject) -> int:
    return int(digest(repr(astuple(reject)), 8), 16)


def write_file_states(
    task: Task, partition: int, states: Iterable[FileState], unkept: Iterable[Unkept]
) -> None:
    """Even with no new snapshot, or a file that was only saved anew would be parsed every night."""
    run = task.run
    if not (run.partitions or run.has_parsed_files):
        return
    data = parquet_bytes(table_of(FILES_SCHEMA, _merged(states, unkept)))
    if not run.partitions:
        previous = task.previous_manifest() or {}
        if [previous["checksums"][path] for path in previous["state"]["files"]] == [checksum(data)]:
            return
    task.write("files", part_file(run.name, "files", partition, 0, "parquet"), data)


def _merged(states: Iterable[FileState], unkept: Iterable[Unkept]) -> Iterator[KnownFile]:
    """The states of the files that may be skipped."""
    shards, differences = defaultdict(list), defaultdict(list)
    for _, shard in states:
        shards[shard.name].append(shard)
    for _, difference in unkept:
        differences[difference.name].append(difference)
    for name, own in sorted(shards.items()):
        if all(shard.checksum for shard in own):
            *_, sums, flags, lost, lost_to, kept_out = zip(*own, *differences[name], strict=True)
            yield KnownFile(
                name,
                own[0].checksum,
                sum(sums) % SUM_MODULUS,
                _added_up(flags),
                _added_up(lost),
                sorted({*chain(*lost_to)} - {name}),
                sorted(chain(*kept_out)),
            )


def _added_up(counts: Iterable[list[tuple[str, int]]]) -> list[tuple[str, int]]:
    total = Counter[str]()
    for key, count in chain(*counts):
        total[key] += count
    return sorted(total.items())
