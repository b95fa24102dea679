"""Opens a graph's search index, and shows on standard error how far it is if that has to be made."""

import contextlib
import sys

from kgpipe.serve.search.index import Index
from kgpipe.serve.snapshot import Snapshot
from kgpipe.text.printing import counted


def open_index(snapshot: Snapshot) -> Index:
    with contextlib.ExitStack() as stack:
        bar = None

        def progress(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                print(f"Indexing {counted(total, 'document')}. Each is indexed once.", file=sys.stderr)
                bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
                stack.enter_context(bar).add_task("Indexing", total=total)
            bar.update(bar.task_ids[0], completed=done)

        return Index(snapshot, progress, lambda message: print(message, file=sys.stderr))
