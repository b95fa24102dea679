"""How a build's steps hand rows to each other.

A step sends rows to a key on a channel. Rows for one key leave as one parcel, so Beam shuffles few elements.
The local runner keeps shuffles in memory, so there a parcel only points into a spilled file.
"""

import contextlib
import pickle
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import Metrics

from kgpipe.pipeline.monitor import monitor_of
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.tally import Tally
from kgpipe.store.failures import StorageFailure
from kgpipe.store.manifest import snapshot_folder
from kgpipe.store.parquet import write_parquet
from kgpipe.store.rdf.triples import rdf_shards
from kgpipe.store.storage import read
from kgpipe.transforms.composite import Composite
from kgpipe.transforms.files import open_storage

TALLY = "tally"


class Task:
    """One call of a step."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.storage = open_storage(run.request.output)
        self.spills = open_storage(run.request.scratch or run.request.output)
        self.monitor = monitor_of(run.request.launch_id)
        self.tally = Tally()
        self._outbox: defaultdict[tuple[str, int | str], list[Any]] = defaultdict(list)

    def send(self, channel: str, key: int | str, row: Any) -> None:
        self._outbox[channel, key].append(row)

    def count(self, name: str, amount: int = 1, group: str = "counts") -> None:
        self.tally.groups[group][name] += amount

    def spill(self, rows: list[Any]) -> str:
        return self._write_spill(_pack(rows))

    def read_spill(self, path: str) -> list[Any]:
        return _unpack(read(self.spills, path))

    def write_table(self, name: str, part: int, table: pa.Table) -> None:
        """Writes a part of a table, and its triples. A retry writes the same bytes to the same paths."""
        self.write_part(name, part, table)
        self.count(name, len(table), "rows")
        for kind, data in rdf_shards(name, table, self.run.schema, self.run.options["base_iri"]).items():
            path = f"{snapshot_folder(self.run.name)}/rdf/{kind}-{name}-{part:05d}.nt.gz"
            self.storage.write(path, data)
            self.tally.files[f"rdf/{kind}"].add(path)

    def write_part(self, name: str, part: int, table: pa.Table) -> None:
        if len(table):
            path = f"{snapshot_folder(self.run.name)}/{name}/part-{part:05d}.parquet"
            write_parquet(self.storage, path, table)
            self.tally.files[name].add(path)

    def parcels(self) -> list[tuple[str, tuple[int | str, tuple[Any, ...]]]]:
        packed = {address: _pack(rows) for address, rows in self._outbox.items()}
        if self.run.request.distributed or not packed:
            return [(channel, (key, (channel, data))) for (channel, key), data in packed.items()]
        path = self._write_spill(b"".join(packed.values()))
        parcels: list[tuple[str, tuple[int | str, tuple[Any, ...]]]] = []
        offset = 0
        for (channel, key), data in packed.items():
            parcels.append((channel, (key, (channel, (path, offset, len(data))))))
            offset += len(data)
        return parcels

    def _write_spill(self, data: bytes) -> str:
        # Each attempt has its own file, and only the winner's is ever pointed to.
        path = f"work/{self.run.name}/spill/{uuid.uuid4().hex}"
        self.spills.write(path, data, durable=False)
        return path


class Inbox:
    """The rows that were sent to one key, in no particular order."""

    def __init__(self, task: Task, parcels: Iterable[tuple[str, Any]]) -> None:
        self._spills = task.spills
        self._parcels = defaultdict(list)
        for channel, content in parcels:
            self._parcels[channel].append(content)

    def __getitem__(self, channel: str) -> Iterator[Any]:
        for content in self._parcels[channel]:
            if not isinstance(content, bytes):
                path, offset, length = content
                with self._spills.open(path) as file:
                    file.seek(offset)
                    content = file.read(length)
            yield from _unpack(content)


Channels = dict[str, beam.PCollection]


class Stage(Composite):
    """A part of the build whose steps need the run."""

    def __init__(self, run: beam.PCollection) -> None:
        super().__init__()
        self._run = run


class Step(Composite):
    """Calls `function(task, element, *side_inputs)`, and gives a collection for each channel in `sends`.

    What the function yields is the collection "main", and its tally the collection "tally".
    """

    def __init__(
        self, function: Callable[..., Any], run: beam.PCollection, *side_inputs: Any,
        sends: Iterable[str] = (), stage: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(function.__name__.strip("_").title().replace("_", ""))
        do_fn = _StepFn(function, stage)
        self._par_do = beam.ParDo(do_fn, beam.pvalue.AsSingleton(run), *side_inputs)
        self._tags = (TALLY, *sends)

    def expand(self, elements: beam.PCollection) -> Channels:
        outputs = elements | "Run" >> self._par_do.with_outputs(*self._tags, main="main")
        return {tag: outputs[tag] for tag in ("main", *self._tags)}


class Receive(Step):
    """Brings the parcels of several channels together, and calls `function(task, key, inbox, ...)` a key."""

    def expand(self, channels: Iterable[beam.PCollection]) -> Channels:
        self._par_do.fn.receives = True
        keyed = tuple[Any, Any]
        parcels = tuple(channels) | beam.Flatten().with_output_types(keyed)
        return super().expand(parcels | beam.GroupByKey())


class _StepFn(beam.DoFn):
    def __init__(self, function: Callable[..., Any], stage: str | None) -> None:
        self._function = function
        self._stage = stage
        self.receives = False

    def process(self, element: Any, run: Any, *side_inputs: Any) -> Iterator[Any]:
        task = Task(run)
        with task.monitor.step(self._stage), storage_errors(run.request.output):
            arguments = (element[0], Inbox(task, element[1])) if self.receives else (element,)
            # Nothing is yielded from in here, since Beam would run the fused steps inside these guards.
            outputs = list(self._function(task, *arguments, *side_inputs) or ())
            parcels = task.parcels()
        if self._stage:
            task.tally.stage_ends[self._stage] = time.time()
        _publish(task)
        yield from outputs
        yield from (beam.TaggedOutput(channel, parcel) for channel, parcel in parcels)
        yield beam.TaggedOutput(TALLY, task.tally)


@contextlib.contextmanager
def storage_errors(output: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageFailure(
            f"Cannot update {output}: {error}. Mend this, and run again to resume."
        ) from error


def _publish(task: Task) -> None:
    for name, amount in task.tally.counts.items():
        task.monitor.advance(name, amount)
        Metrics.counter("kgpipe", name).inc(amount)
    for table, amount in task.tally.groups["rows"].items():
        Metrics.counter("kgpipe", table).inc(amount)


def _pack(rows: list[Any]) -> bytes:
    data = pickle.dumps(rows, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(8) + pa.compress(data, "lz4", asbytes=True)


def _unpack(data: bytes) -> list[Any]:
    return pickle.loads(pa.decompress(data[8:], int.from_bytes(data[:8]), "lz4"))
