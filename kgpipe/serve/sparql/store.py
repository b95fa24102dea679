"""SPARQL on a snapshot's RDF, which is loaded into an Oxigraph store in the user's cache once."""

import contextlib
import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import pyoxigraph as ox
from filelock import FileLock

from kgpipe.errors import KgpipeError
from kgpipe.serve.snapshot import Snapshot
from kgpipe.serve.sparql.errors import check_syntax
from kgpipe.store.query_cache import digest, empty_home, forget_graph, home_of
from kgpipe.store.rdf.vocabulary import prefixes

Term = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple


class Solutions(NamedTuple):
    variables: list[str]
    rows: Iterator[tuple[Term | None, ...]]
    are_triples: bool = False


class SparqlStore:
    def __init__(self, snapshot: Snapshot, notify: Callable[[str], None] = lambda message: None) -> None:
        self.prefixes = prefixes(snapshot.base_iri)
        self._snapshot = snapshot
        self._notify = notify
        self._store: ox.Store | None = None

    def query(self, sparql: str) -> Solutions | bool:
        """CONSTRUCT and DESCRIBE give rows of subject, predicate and object."""
        check_syntax(sparql, self.prefixes)  # before a load that may take minutes
        store = self.load()
        with _query_errors():
            result = store.query(sparql, prefixes=self.prefixes)
        if isinstance(result, ox.QueryBoolean):
            return bool(result)
        if isinstance(result, ox.QueryTriples):
            return Solutions(["subject", "predicate", "object"], _rows(result), are_triples=True)
        names = [variable.value for variable in result.variables]
        if not re.search(r"(?i)\bSELECT\s+(DISTINCT\s+|REDUCED\s+)?\*", sparql.partition("{")[0]):
            return Solutions(names, _rows(result))
        # For `*` Oxigraph sorts the variables by name, but readers expect the order that they wrote.
        written = re.findall(r"[?$](\w+)", sparql) + names
        order = sorted(range(len(names)), key=lambda column: written.index(names[column]))
        rows = (tuple(row[column] for column in order) for row in _rows(result))
        return Solutions([names[column] for column in order], rows)

    def load(self) -> ox.Store:
        if self._store is None:
            files = self._snapshot.rdf_files()
            cached = self._cached(files)
            self._store = self._load(ox.Store(), files) if cached is None else cached
        return self._store

    def _cached(self, files: list[Path]) -> ox.Store | None:
        """Only the current snapshot is cached, since an earlier one may hold what a build has deleted."""
        if self._snapshot.uri or not self._is_current():  # a cluster's build cannot clear this cache
            return None
        store = None
        try:
            store = self._open_cached(files)
        except OSError as error:
            self._notify(f"Cannot use the cache ({error}), so loading into memory. Set KGPIPE_CACHE.")
        finally:
            if not self._is_current():  # a build ended during the load
                forget_graph(self._snapshot.folder)
                store = None
        return store

    def _is_current(self) -> bool:
        try:
            return Snapshot.open(self._snapshot.folder).manifest["rdf"] == self._snapshot.manifest["rdf"]
        except KgpipeError:
            return False

    def _open_cached(self, files: list[Path]) -> ox.Store:
        home = home_of(self._snapshot.folder)
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        path = home / digest([stamps, ox.__version__])
        with FileLock(home.with_suffix(".lock")):
            if path.exists():
                with contextlib.suppress(OSError, RuntimeError):  # a damaged store is loaded again
                    return ox.Store.read_only(str(path))
            self._notify("Loading the RDF. This is done once for each snapshot.")
            empty_home(home, self._snapshot.folder)  # of earlier snapshots, and what a killed load left
            store = self._load(ox.Store(home / "loading"), files)
            store.flush()
            del store  # the only way to close one
            (home / "loading").rename(path)
            return ox.Store.read_only(str(path))

    def _load(self, store: ox.Store, files: list[Path]) -> ox.Store:
        def triples() -> Iterator[ox.Quad]:
            for file in files:
                try:
                    with gzip.open(file) as stream:
                        yield from ox.parse(cast(BinaryIO, stream), ox.RdfFormat.N_TRIPLES)
                except (OSError, EOFError, SyntaxError, zlib.error) as error:
                    raise self._snapshot.damaged(f"{file.name}: {error}") from error

        # One call, since each bulk load writes its own set of index files.
        store.bulk_extend(triples())
        return store


def _rows(result: ox.QuerySolutions | ox.QueryTriples) -> Iterator[tuple[Term | None, ...]]:
    with _query_errors():
        yield from map(tuple, result)


@contextlib.contextmanager
def _query_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise KgpipeError(f"The query failed: {error}") from error
