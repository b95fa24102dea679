"""The indexes of a snapshot. They are kept in the user's cache, so the graph itself may be read-only."""

import shutil
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from kgpipe.errors import KgpipeError, MachineFailure
from kgpipe.serve.search.entity_index import EntityIndex, write_entity_index
from kgpipe.serve.search.text_index import Progress, TextIndex, update_text_index
from kgpipe.serve.search.vectors import Vectors
from kgpipe.serve.snapshot import Snapshot
from kgpipe.store.query_cache import SEARCH, digest, empty_home, forget_graph, home_of

_LAYOUT = 2  # raise it with any change to what is indexed
_FAILURES = (OSError, ValueError, pa.ArrowException)  # Tantivy raises ValueError


class Index:
    def __init__(
        self,
        snapshot: Snapshot,
        embedder: bool = False,
        progress: Progress = lambda *_: None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.snapshot = snapshot
        self._embedder, self._progress = embedder, progress
        # Only the current snapshot is cached, since an earlier one may hold what a build has deleted,
        # and a cluster's build cannot clear this cache.
        if not snapshot.uri and self._is_current():
            try:
                self._open_cached()
                return
            except _FAILURES as error:
                notify(f"Cannot use the cache ({error}), so indexing for this run alone. Set KGPIPE_CACHE.")
            finally:
                if not self._is_current():  # a build ended meanwhile
                    forget_graph(snapshot.folder)
        try:
            self._scratch = tempfile.TemporaryDirectory(prefix="kgpipe-index-")
            self._open(Path(self._scratch.name))
        except _FAILURES as error:
            raise MachineFailure(f"Cannot write the search index: {error}. Set TMPDIR.") from error

    def _is_current(self) -> bool:
        try:
            return Snapshot.open(self.snapshot.folder).manifest["tables"] == self.snapshot.manifest["tables"]
        except KgpipeError:
            return False

    def _open_cached(self) -> None:
        home = home_of(self.snapshot.folder, SEARCH)
        folder = home / digest([_LAYOUT, version("tantivy")])
        with FileLock(home.with_suffix(".lock")):
            if folder.exists():
                try:
                    return self._open(folder)
                except _FAILURES:
                    pass  # a damaged index is made anew
            empty_home(home, self.snapshot.folder)
            folder.mkdir(0o700)
            return self._open(folder)

    def _open(self, folder: Path) -> None:
        update_text_index(folder / "text", self.snapshot, self._progress)
        self.text = TextIndex(folder / "text")
        tables = ("documents", "mentions", "entities", "facts", "evidence")
        files = [file for table in tables for file in self.snapshot.table_files(table)]
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        path = folder / f"entities-{digest(stamps)}"
        if not path.exists():
            for earlier in folder.glob("entities-*"):
                shutil.rmtree(earlier)
            (writing := folder / "entities-writing").mkdir(0o700)
            write_entity_index(writing, self.snapshot, self.text.contents)
            writing.rename(path)
        self.entities = EntityIndex(path)
        # Beside the text, so that they go when that is made anew.
        file = folder / "text" / "vectors.parquet"
        self.vectors = Vectors(self.text, file, self._progress) if self._embedder else None
