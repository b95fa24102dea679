"""A progress bar, on a terminal only."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kgpipe.pipeline.runners.workers import Workers

_ACTIVITIES = {
    "read": "Reading",
    "compare": "Comparing with the graph",
    "extract": "Extracting",
    "store": "Linking",
    "link": "Linking",
    "identify": "Naming entities",
    "facts": "Weighing facts",
    "write": "Writing facts",
    "commit": "Committing",
}


@contextlib.contextmanager
def progress_bar(workers: "Workers") -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    ended = threading.Event()

    def follow() -> None:
        shown, task = None, bar.add_task("")
        while not ended.is_set():
            stage, counts = workers.stage, workers.counts
            # Only extraction knows its total, and it takes nearly all the time.
            total = counts["characters_to_extract"] if stage == "extract" else None
            if stage != shown:
                bar.remove_task(task)
                shown, task = stage, bar.add_task("", total=total)
            detail = {
                "read": f" {counts['documents_read']:,} documents",
                "extract": f" {counts['texts_done']:,} of {counts['texts_to_extract']:,} documents",
            }.get(stage, "")
            done = counts["characters_done"] if total else 0
            bar.update(task, description=_ACTIVITIES[stage] + detail, completed=done, refresh=True)
            ended.wait(0.2)

    follower = threading.Thread(target=follow, daemon=True)
    with bar:
        follower.start()
        try:
            yield
        finally:
            ended.set()
            follower.join()
