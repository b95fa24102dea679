"""A built graph, from Python."""

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
import pyoxigraph as ox
import rdflib
from rdflib import XSD

from kgpipe.errors import KgpipeError
from kgpipe.serve import lookup
from kgpipe.serve.browse.entities import Entity
from kgpipe.serve.exports.linked_data import ntriples_blocks
from kgpipe.serve.exports.property_graph import PropertyGraph
from kgpipe.serve.exports.selection import Selection
from kgpipe.serve.retrieval import Retrieval
from kgpipe.serve.search.hits import Hit
from kgpipe.serve.snapshot import Snapshot
from kgpipe.serve.sparql.store import SparqlStore, Term

if TYPE_CHECKING:
    import networkx as nx

    from kgpipe.serve import paths

_PYTHON_TYPES: dict[str, Callable[[str], Any]] = {
    str(XSD.integer): int,
    str(XSD.decimal): float,
    str(XSD.double): float,
    str(XSD.float): float,
    str(XSD.boolean): lambda text: text in ("true", "1"),
}


class Graph:
    """The snapshot that is current in `folder`, the `--output` of a build, when this object is made.

    Mistakes, such as a folder that holds no graph, raise `KgpipeError`. With `embedder`, `search` also
    compares meanings, and first embeds every passage.
    """

    def __init__(self, folder: str | os.PathLike[str], *, embedder: bool = False) -> None:
        self._snapshot = Snapshot.open(folder)
        self._sparql = SparqlStore(self._snapshot)
        self._retrieval = Retrieval(self._snapshot, embedder)

    def __repr__(self) -> str:
        return f"Graph({self._snapshot.location!r})"

    @property
    def manifest(self) -> dict[str, Any]:
        return copy.deepcopy(self._snapshot.manifest)

    def files(self, table: str) -> list[str]:
        """The Parquet files of a table, for tools that read it in place. A bucket's are temporary copies."""
        return [str(path) for path in self._snapshot.table_files(table)]

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables(self._read(path, columns) for path in self._snapshot.table_files(name))

    def query(self, sparql: str) -> list[dict[str, Any]] | bool:
        """A dictionary for each row, or the answer to an ASK. IRIs and dates are strings; unbound is None."""
        result = self._sparql.query(sparql)
        if isinstance(result, bool):
            return result
        return [dict(zip(result.variables, map(_plain, row), strict=True)) for row in result.rows]

    def search(self, question: str, limit: int = 5) -> list[Hit]:
        """The passages that answer a question, best first. The first search of a snapshot indexes it."""
        return self._retrieval.search(question, limit)

    def find(self, name: str, limit: int = 10) -> list[Entity]:
        """Entities with this name, alias or id, and then those with a similar name."""
        return lookup.find(self._retrieval.database, name, limit)

    def paths(self, name: str, other_name: str, limit: int = 3) -> "list[paths.Path]":
        """How two entities are connected, the closest connection first. Each is given by a name or its id."""
        return self._retrieval.paths(name, other_name, limit)

    def to_networkx(self, *, min_confidence: float = 0.0, sentences: bool = False) -> "nx.MultiDiGraph":
        """Nodes are entity ids and edge keys are fact ids. Literals are lists among a node's attributes."""
        import networkx as nx

        source = PropertyGraph(Selection(self._snapshot, min_confidence), sentences)
        graph = nx.MultiDiGraph()
        for node in source.nodes():
            attributes = node._asdict()
            literals = attributes.pop("literals")
            graph.add_nodes_from([(attributes.pop("entity_id"), attributes | literals)])
        for edge in source.edges():
            attributes = dict(zip(source.edge_fields, edge, strict=False))
            graph.add_edge(
                attributes.pop("subject_id"), attributes.pop("object_id"), edge.fact_id, **attributes
            )
        return graph

    def to_rdflib(self, *, min_confidence: float = 0.0, provenance: bool = True) -> rdflib.Graph:
        graph = rdflib.Graph()
        for prefix, namespace in self._sparql.prefixes.items():
            graph.bind(prefix, namespace)
        for block in ntriples_blocks(Selection(self._snapshot, min_confidence), provenance):
            graph.parse(data=block, format="nt")
        return graph

    def _read(self, path: Path, columns: Sequence[str] | None) -> pa.Table:
        try:
            with pq.ParquetFile(path) as file:
                names = file.schema_arrow.names
                if unknown := [column for column in columns or () if column not in names]:
                    raise KgpipeError(
                        f"There is no column {unknown[0]!r}. The columns are {', '.join(names)}."
                    )
                return file.read(columns)
        except (pa.ArrowException, OSError) as error:
            raise self._snapshot.damaged(f"{path.name}: {error}") from error


def _plain(term: Term | None) -> Any:
    if isinstance(term, ox.Literal):
        return _PYTHON_TYPES.get(term.datatype.value, str)(term.value)
    if isinstance(term, ox.NamedNode):
        return term.value
    return None if term is None else str(term)
