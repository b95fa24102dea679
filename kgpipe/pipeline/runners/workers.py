"""The threads and processes of a local build, and its progress."""

import multiprocessing
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any

from kgpipe.errors import MachineFailure
from kgpipe.pipeline.runners.spill import Results


class Workers:
    """Steps in Python need processes. The model stays on threads, which share one copy of it.

    The launcher counts as one of the processes, since a new one spends seconds on imports.
    """

    def __init__(self, count: int, folder: str) -> None:
        self.count, self.folder = count, folder
        self.stage = "read"
        self.counts: Counter[str] = Counter()
        self.failure: BaseException | None = None
        self._threads = ThreadPoolExecutor(count)
        self._one_thread = ThreadPoolExecutor(1)  # taking turns on several costs more processor time
        self._processes: Executor | None = None
        self._counting, self._launcher_busy = threading.Lock(), threading.Lock()

    def run(
        self, run_share: Callable[..., Results], calls: Sequence[tuple[Any, ...]], processes: int
    ) -> Iterator[Results]:
        """Each call has the arguments of `run_share`. They share so many processes or, with none, threads."""
        run = partial(run_share, report_progress=self._report_progress)
        if processes > 1 and len(calls) > 1:
            run = partial(self._run_in_free_process, self._pool(), threading.Semaphore(processes), run_share)
        threads = self._one_thread if processes == 1 else self._threads
        futures = [threads.submit(run, *call) for call in calls]
        try:
            for future in as_completed(futures):
                yield (results := future.result())
                with self._counting:
                    self.counts.update(results[1].counts)
        except BrokenExecutor:
            raise MachineFailure(
                "A worker process was killed, perhaps for want of memory. The graph was left as it was; "
                "run again to resume, with a lower --direct_num_workers."
            ) from None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """On a thread that `stop` waits for."""
        return self._threads.submit(function, *arguments).result()

    def stop(self, failure: BaseException | None = None) -> None:
        """Returns when nothing writes any more. A process that exits inside the model would abort."""
        self.failure = self.failure or failure
        for executor in filter(None, (self._threads, self._one_thread, self._processes)):
            executor.shutdown(cancel_futures=True)

    def _run_in_free_process(
        self, others: Executor, free: threading.Semaphore, run_share: Callable[..., Results], *call: Any
    ) -> Results:
        """The pool starts a process only when all that it has are busy."""
        with free:
            self._stop_if_failed()
            if not self._launcher_busy.acquire(blocking=False):
                return others.submit(run_share, *call).result()
            try:
                return run_share(*call)
            finally:
                self._launcher_busy.release()

    def _stop_if_failed(self) -> None:
        if self.failure:
            raise RuntimeError("The run has failed elsewhere.")

    def _report_progress(self, texts: int, characters: int) -> None:
        self._stop_if_failed()
        with self._counting:
            self.counts.update(texts_done=texts, characters_done=characters)

    def _pool(self) -> Executor:
        if self._processes is None:
            context = multiprocessing.get_context("spawn")
            self._processes = ProcessPoolExecutor(self.count - 1, context, initializer=_follow_parent)
        return self._processes


def _follow_parent() -> None:
    """The lock dies with the launcher, so its workers must too. Ctrl-C is the launcher's to handle."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
