"""Runs a build in a process of its own, and accounts for that process's time and memory."""

import contextlib
import gc
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kgpipe.read import LocalFileSystem, ReadOptions, find_files, read_shard, split_file
from kgpipe.records import Document

START_UP = "start-up and Beam"


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float  # at the peak


@dataclass(frozen=True)
class Build(Cost):
    report: dict[str, Any]
    stages: dict[str, float]  # processor seconds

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


def write_corpus(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(texts))
    return path


def run_python(*arguments: str | Path) -> Cost:
    started, command = time.monotonic(), [sys.executable, *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, megabytes)


def run_build(corpus: Path, output: Path, *flags: str, launcher: Sequence[str | Path] = (__file__,)) -> Build:
    """`launcher` is a script, with any arguments of its own, that hands the rest to `build_with_timers`."""
    timings = output.with_suffix(".json")
    cost = run_python(*launcher, timings, "--input", corpus, "--output", output, "--device=cpu", *flags)
    stages, megabytes = json.loads(timings.read_text())
    stages[START_UP] = cost.processor_seconds - sum(stages.values())
    report = json.loads((output / "report.json").read_text())
    if report["rejects"]:
        sys.exit(f"The build rejected documents, so its cost would mislead: {report['rejects']}")
    return Build(cost.seconds, cost.processor_seconds, megabytes or cost.megabytes, report, stages)


def _own_peak_megabytes() -> float | None:
    """On Linux, the peak that a parent is told of is never less than the parent's own."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) / 1024 if peak else None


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
    gc.disable()  # as a build all but does while it imports these
    from kgpipe.pipeline.monitor import Monitor

    from kgpipe.cli.main import main
    from kgpipe.extract.extractor import Extractor
    from kgpipe.extract.onnx.encoder import OnnxEncoder
    from kgpipe.extract.onnx.heads import OnnxHeads

    gc.enable()
    timers, step = _Timers(), Monitor.step
    timers.wrap(OnnxEncoder, "__call__", "encoder")
    timers.wrap(OnnxHeads, "__call__", "tables")
    timers.wrap(Extractor, "extract", "tokens and decoding")
    timers.wrap(Extractor, "__init__", "loading the model")

    @contextlib.contextmanager
    def timed_step(monitor: Monitor, stage: str | None) -> Iterator[None]:
        with step(monitor, stage), timers.stage("store" if monitor.stage == "extract" else monitor.stage):
            yield

    Monitor.step = timed_step  # type: ignore[method-assign, assignment]
    status = main(["build", *flags])
    stages = dict(sorted(timers.seconds.items(), key=lambda item: -item[1]))
    Path(timings).write_text(json.dumps([stages, _own_peak_megabytes()]))
    return status


if __name__ == "__main__":
    sys.exit(build_with_timers(*sys.argv[1:]))
