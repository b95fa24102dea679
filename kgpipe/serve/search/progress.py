"""Opens a graph's search index, and shows on standard error how far it is if that has to be made."""

import contextlib
import sys

from kgpipe.serve.search.index import Index
from kgpipe.serve.snapshot import Snapshot
from kgpipe.text.printing import counted


def open_index(snapshot: Snapshot, embedder: bool = False) -> Index:
    with contextlib.ExitStack() as stack:
        bars = {}

        def progress(activity: str, unit: str, done: int, total: int) -> None:
            if activity not in bars:
                from rich.console import Console
                from rich.progress import Progress

                stack.close()
                print(f"{activity} {counted(total, unit)}, once.", file=sys.stderr)
                bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
                bars[activity] = bar, stack.enter_context(bar).add_task(activity, total=total)
            bar, task = bars[activity]
            bar.update(task, completed=done)

        return Index(snapshot, embedder, progress, lambda message: print(message, file=sys.stderr))
