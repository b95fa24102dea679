"""Search and paths on one snapshot, from any thread. Each part is loaded when it is first needed."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.entities import Entity
from kgpipe.serve.lookup import resolve
from kgpipe.serve.search.candidates import check_question
from kgpipe.serve.search.hits import Hit, search
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.progress import open_index
from kgpipe.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from kgpipe.serve.paths import Path, PathFinder


class Retrieval:
    def __init__(self, snapshot: Snapshot, embedder: bool = False, database: Database | None = None) -> None:
        self._embedder, self._database = embedder, database
        self.snapshot = snapshot
        self._loading = threading.Lock()

    @cached_property
    def database(self) -> Database:
        return self._database or Database(self.snapshot)

    def search(self, question: str, limit: int) -> list[Hit]:
        check_question(question)  # before indexing, which may take minutes
        with self._loading:
            index = self._index
        return search(index, question, limit)

    def paths(self, name: str, other_name: str, limit: int) -> "list[Path]":
        return self.paths_between(resolve(self.database, name), resolve(self.database, other_name), limit)

    def paths_between(self, first: Entity, last: Entity, limit: int) -> "list[Path]":
        with self._loading:
            finder = self._path_finder
        return finder.paths(first, last, limit)

    @cached_property
    def _index(self) -> Index:
        return open_index(self.snapshot, self._embedder)

    @cached_property
    def _path_finder(self) -> "PathFinder":
        from kgpipe.serve.paths import PathFinder  # SciPy is slow to import

        return PathFinder(self._index.entities, self.database)
