"""Runs a build in a process of its own, and accounts for that process's time and memory."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from kgpipe.graph_layout import STORED_FOLDERS
from kgpipe.read import LocalFileSystem, ReadOptions, find_files, read_shard, split_file
from kgpipe.records import Document

REST = "all but the model"
_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float  # at the peak, of all its processes together
    temporary_megabytes: float


@dataclass(frozen=True)
class Build(Cost):
    report: dict[str, Any]
    stages: dict[str, float]  # processor seconds
    side_input_bytes: int  # the most that every step is given

    def shares(self) -> str:
        return ", ".join(
            f"{name} {spent / self.processor_seconds:.1%}" for name, spent in self.stages.items()
        )


def read_texts(inputs: Iterable[str | Path]) -> Iterator[str]:
    """Of whatever a build can read."""
    files, options = LocalFileSystem(), ReadOptions(language=None)
    for file in find_files(list(map(str, inputs)), files).files:
        for shard in split_file(file, files, options):
            yield from (r.text for r in read_shard(shard, files, options) if isinstance(r, Document))


def write_corpus(path: Path, texts: Iterable[str], first_id: int = 0) -> Path:
    with path.open("w") as file:
        file.writelines(
            json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(texts, first_id)
        )
    return path


def run_python(*arguments: str | Path, temporary: Path | None = None) -> Cost:
    """Memory, and the size of the `temporary` folder, are sampled."""
    started, before, peaks = time.monotonic(), _spent_by_children(), [0, 0]
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    process, ended = psutil.Process(child.pid), threading.Event()

    def sample() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            with contextlib.suppress(psutil.Error, OSError):
                peaks[0] = max(peaks[0], sum(p.memory_info().rss for p in (process, *process.children(True))))
                peaks[1] = max(peaks[1], size_of(temporary.rglob("*")) if temporary else 0)

    threading.Thread(target=sample).start()
    try:
        if child.wait():
            sys.exit(f"This failed: {' '.join(map(str, arguments))}")
    finally:
        ended.set()
    return Cost(time.monotonic() - started, _spent_by_children() - before, peaks[0] / 1e6, peaks[1] / 1e6)


def size_of(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


def stored_files(graph: Path) -> set[Path]:
    """Without `current/`, whose hard links take no space."""
    return {path for name in STORED_FOLDERS for path in (graph / name).rglob("*") if path.is_file()}


def run_build(corpus: Path, output: Path, *flags: str, launcher: Sequence[str | Path] = (__file__,)) -> Build:
    """`launcher` is a script, with any arguments of its own, that hands the rest to `build_with_timers`."""
    timings = output.with_suffix(".json")
    given: list[str | Path] = ["--input", corpus, "--output", output, "--device=cpu", *flags]
    cost = run_python(*launcher, timings, *given, temporary=output / "work")
    stages, side_input = json.loads(timings.read_text())
    stages[REST] = cost.processor_seconds - sum(stages.values())
    report = json.loads((output / "report.json").read_text())
    if report["rejects"]:
        sys.exit(f"The build rejected documents, so its cost would mislead: {report['rejects']}")
    return Build(**vars(cost), report=report, stages=stages, side_input_bytes=side_input)


def _spent_by_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


class _Timers:
    """Each thread's processor time goes to the innermost stage that it is in."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._thread, self._lock = threading.local(), threading.Lock()

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started, earlier = time.thread_time(), getattr(self._thread, "counted", 0.0)
        yield
        spent = time.thread_time() - started
        with self._lock:
            self.seconds[name] += spent - (getattr(self._thread, "counted", 0.0) - earlier)
        self._thread.counted = earlier + spent

    def wrap(self, owner: type, method: str, name: str) -> None:
        original = getattr(owner, method)

        def timed(*arguments: Any, **keywords: Any) -> Any:
            with self.stage(name):
                return original(*arguments, **keywords)

        setattr(owner, method, timed)


def build_with_timers(timings: str, *flags: str) -> int:
    from kgpipe.cli.main import main
    from kgpipe.extract.extractor import Extractor
    from kgpipe.extract.onnx.encoder import OnnxEncoder
    from kgpipe.extract.onnx.heads import OnnxHeads
    from kgpipe.pipeline.runners import spill

    timers, sizes, save_run = _Timers(), [0], spill.save_run
    timers.wrap(OnnxEncoder, "__call__", "encoder")
    timers.wrap(OnnxHeads, "__call__", "tables")
    timers.wrap(Extractor, "extract", "tokens and decoding")
    timers.wrap(Extractor, "__init__", "loading the model")

    def weighed(run: Any, folder: str) -> str:
        sizes.append(size_of([Path(path := save_run(run, folder))]))
        return path

    spill.save_run = weighed
    status = main(["build", *flags])
    stages = dict(sorted(timers.seconds.items(), key=lambda item: -item[1]))
    Path(timings).write_text(json.dumps([stages, max(sizes)]))
    return status


if __name__ == "__main__":
    sys.exit(build_with_timers(*sys.argv[1:]))
