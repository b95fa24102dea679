"""A shuffle through files, for one machine. Workers import this, so it leaves Beam alone."""

import contextlib
import gc
import os
import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Tally, Task
from kgpipe.steps import Step, run_step
from kgpipe.store.storage import storage_errors
from kgpipe.text.digests import hash_number

SMALL_RUN = 200_000  # characters; other processes would take longer to start than to help
_LEAST_SLOTS, _MOST_SLOTS = 16, 512
_SLOT_CHARACTERS = 2_000_000
_CHUNK_ROWS = 1_024
_CODEC = "lz4_raw"  # zstd saves a quarter of the disk, and takes over twice as long


class Spill(NamedTuple):
    """Rows of one type, divided among slots by the hash of their keys."""

    path: str
    slots: int
    chunks: dict[int, list[tuple[int, int, int]]]  # by slot: the offset, and the packed and unpacked sizes


class Share(NamedTuple):
    """The keys whose hash is `slot`, modulo `slots`."""

    slot: int
    slots: int


Results = tuple[dict[str, Spill], Tally]  # the spills by their type's name


def count_slots(run: Run) -> int:
    """A power of two that never falls during a run, so that a later slot lies within an earlier one."""
    wanted = min(max(run.size // _SLOT_CHARACTERS, _LEAST_SLOTS), _MOST_SLOTS)
    return 1 if run.size < SMALL_RUN else 1 << (wanted - 1).bit_length()


def save_run(run: Run, folder: str) -> str:
    Path(path := os.path.join(folder, uuid.uuid4().hex)).write_bytes(pickle.dumps(run))
    return path


@lru_cache(maxsize=1)
def load_run(path: str) -> Run:
    return pickle.loads(Path(path).read_bytes())


def narrow(spills: Iterable[Spill], share: Share) -> list[Spill]:
    """Only the chunks that may hold the share's keys."""
    found = ((spill, share.slot % spill.slots) for spill in spills)
    return [
        spill._replace(chunks={slot: spill.chunks[slot]}) for spill, slot in found if slot in spill.chunks
    ]


def run_share(
    step: Step,
    run_path: str,
    inputs: Sequence[Sequence[Spill]],
    share: Share,
    report_progress: Callable[[int, int], None] | None = None,
) -> Results:
    task = Task(load_run(run_path))
    task.report_progress = report_progress or task.report_progress
    with storage_errors(task.storage.root):
        rows = [chain.from_iterable(_chunks(spills, share)) for spills in inputs]
        outputs = run_step(step, task.context_of(step), rows)
        return write_spills(outputs, task, os.path.dirname(run_path)), task.tally


def run_share_uncollected(*arguments: Any, **keywords: Any) -> Results:
    """For steps whose rows form no cycles. Python's collector would walk them over and over as they wait."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return run_share(*arguments, **keywords)
    finally:
        if was_enabled:
            gc.enable()


def write_spills(rows: Iterable[Any], task: Task, folder: str) -> dict[str, Spill]:
    codec = pa.Codec(_CODEC)
    files: dict[type, tuple[BinaryIO, Spill]] = {}
    waiting: dict[type, list[list[tuple[Any, ...]]]] = {}  # by slot

    def flush(kind: type, slot: int) -> None:
        file, spill = files[kind]
        packed = codec.compress(data := pickle.dumps(chunk := waiting[kind][slot], pickle.HIGHEST_PROTOCOL))
        spilled = task.tally.groups["spilled"]
        spilled["rows"] += len(chunk)
        spilled["bytes"] += len(data)
        spill.chunks.setdefault(slot, []).append((file.tell(), len(packed), len(data)))
        file.write(packed)
        chunk.clear()

    with contextlib.ExitStack() as stack:
        for row in rows:
            if (chunks := waiting.get(kind := type(row))) is None:
                slots = count_slots(task.run)  # which a barrier changes before it gives rows
                path = os.path.join(folder, uuid.uuid4().hex)
                files[kind] = stack.enter_context(open(path, "wb")), Spill(path, slots, {})
                chunks = waiting[kind] = [[] for _ in range(slots)]
            key = row[0]
            slot = (key if type(key) is int else hash_number(key)) % len(chunks)
            (chunk := chunks[slot]).append(row[:])  # a plain tuple, which pickles faster
            if len(chunk) == _CHUNK_ROWS:
                flush(kind, slot)
        for kind, chunks in waiting.items():
            for slot in compress(range(len(chunks)), chunks):
                flush(kind, slot)
    return {kind.__name__: spill for kind, (_, spill) in files.items()}


def _chunks(spills: Iterable[Spill], share: Share) -> Iterator[list[tuple[Any, ...]]]:
    codec = pa.Codec(_CODEC)
    for spill in spills:
        with open(spill.path, "rb", buffering=0) as file:
            for offset, length, size in chain.from_iterable(spill.chunks.values()):
                file.seek(offset)
                rows = pickle.loads(codec.decompress(file.read(length), size))
                if spill.slots < share.slots:
                    hashes = (row[0] if type(row[0]) is int else hash_number(row[0]) for row in rows)
                    rows = list(compress(rows, (key % share.slots == share.slot for key in hashes)))
                yield rows
