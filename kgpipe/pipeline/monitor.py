"""A line from steps to a launcher in the same process, for progress and for stopping every thread at once."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator

_monitors: dict[str, "Monitor"] = {}


class Monitor:
    def __init__(self) -> None:
        self.stage = "read"
        self.counts: Counter[str] = Counter()
        self.failure: BaseException | None = None
        self._busy = 0
        self._changed = threading.Condition()

    def advance(self, name: str, amount: int) -> None:
        with self._changed:
            self.counts[name] += amount

    @contextlib.contextmanager
    def step(self, stage: str | None) -> Iterator[None]:
        with self._changed:
            if self.failure is not None:
                raise RuntimeError("The run has failed elsewhere.")
            self.stage = stage or self.stage
            self._busy += 1
        try:
            yield
        except Exception as error:
            self.failure = self.failure or error
            raise
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()

    def stop(self, failure: BaseException) -> None:
        """Returns when no step writes any more. The local runner itself leaves its other threads running."""
        with self._changed:
            self.failure = self.failure or failure
            self._changed.wait_for(lambda: not self._busy, timeout=30)


@contextlib.contextmanager
def watching(launch_id: str) -> Iterator[Monitor]:
    monitor = _monitors[launch_id] = Monitor()
    try:
        yield monitor
    finally:
        # After a failure it stays, to stop threads that are between two steps.
        if monitor.failure is None:
            del _monitors[launch_id]


def monitor_of(launch_id: str) -> Monitor:
    """In another process, one that nobody watches: a failure there must not outlive the bundle's retry."""
    return _monitors.get(launch_id) or Monitor()
