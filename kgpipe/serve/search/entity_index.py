"""A snapshot's entities, mentions and facts as arrays, ordered by where in the corpus they stand.

A position is a document's number in its upper 32 bits, and an offset in its text in the lower.
"""

from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from kgpipe.records import Span
from kgpipe.serve.snapshot import Snapshot

_VIEWS = """
    CREATE TABLE docs AS SELECT doc_id, (row_number() OVER (ORDER BY doc_id) - 1) << 32 AS base FROM contents;
    CREATE TABLE numbered AS
        SELECT *, (row_number() OVER (ORDER BY entity_id) - 1)::INT AS number FROM entities"""
_TABLES = {
    "documents": "SELECT doc_id FROM docs ORDER BY base",
    "entities": "SELECT entity_id, name, aliases[:4] AS aliases, doc_count FROM numbered ORDER BY number",
    "sentences": """SELECT base + unnest(starts) AS position, unnest(ends) AS "end"
                    FROM contents JOIN docs USING (doc_id) ORDER BY 1""",
    "mentions": """SELECT base + start AS position, "end"::INT AS "end", number AS entity
                   FROM mentions JOIN docs USING (doc_id) JOIN numbered USING (entity_id) ORDER BY 1, 2, 3""",
    # A row for each sentence of the evidence for a fact between two entities.
    "statements": """SELECT base + span.start AS position, s.number AS subject, o.number AS object,
                            f.confidence, f.predicate, fact_id
                     FROM (SELECT fact_id, doc_id, unnest(spans) AS span FROM evidence)
                     JOIN docs USING (doc_id) JOIN facts f USING (fact_id)
                     JOIN numbered s ON s.entity_id = subject_id JOIN numbered o ON o.entity_id = object_id
                     ORDER BY 1, 2, 3, 5""",
}


class Mention(NamedTuple):
    start: int
    end: int
    entity: int


class Statement(NamedTuple):
    start: int  # of a sentence of its evidence
    subject: int
    object: int
    confidence: float
    predicate: str
    fact_id: str


class EntityIndex:
    """Its files are mapped into memory, so opening it reads almost nothing."""

    def __init__(self, folder: Path) -> None:
        self.tables = {
            name: pa.ipc.open_file(pa.memory_map(str(folder / name))).read_all() for name in _TABLES
        }
        self.doc_ids: list[str] = self.tables["documents"]["doc_id"].to_pylist()
        self._bases = {doc_id: number << 32 for number, doc_id in enumerate(self.doc_ids)}
        self._arrays = {
            (name, field.name): table[field.name].to_numpy()
            for name, table in self.tables.items()
            for field in table.schema
            if pa.types.is_primitive(field.type)
        }

    def array(self, table: str, column: str) -> np.ndarray:
        return self._arrays[table, column]

    def entity(self, number: int, column: str) -> Any:
        return self.tables["entities"][column][number].as_py()

    def sentences(self, doc_id: str, start: int, end: int) -> list[Span]:
        return list(map(Span, *self._within("sentences", doc_id, start, end, "end")))

    def mentions(self, doc_id: str, start: int, end: int) -> list[Mention]:
        return list(map(Mention, *self._within("mentions", doc_id, start, end, "end", "entity")))

    def statements(self, doc_id: str, start: int, end: int) -> list[Statement]:
        rows = self.tables["statements"][self._rows("statements", doc_id, start, end)]
        (starts,) = self._within("statements", doc_id, start, end)
        return list(map(Statement, starts, *(rows[column].to_pylist() for column in Statement._fields[1:])))

    def _within(self, table: str, doc_id: str, start: int, end: int, *columns: str) -> list[list[int]]:
        rows = self._rows(table, doc_id, start, end)
        starts = self._arrays[table, "position"][rows] - self._bases[doc_id]
        return [starts.tolist(), *(self._arrays[table, column][rows].tolist() for column in columns)]

    def _rows(self, table: str, doc_id: str, start: int, end: int) -> slice:
        base = self._bases[doc_id]
        return slice(*self._arrays[table, "position"].searchsorted((base + start, base + end)).tolist())


def write_entity_index(folder: Path, snapshot: Snapshot, contents: pa.Table) -> None:
    """`contents` lists the documents with their sentences."""
    with snapshot.connect() as connection:
        connection.register("contents", contents)
        try:
            connection.execute(_VIEWS)
            for name, sql in _TABLES.items():
                table = pa.table(connection.sql(sql)).combine_chunks()
                with pa.ipc.new_file(str(folder / name), table.schema) as file:
                    file.write_table(table)
        except duckdb.Error as error:
            raise snapshot.damaged(error) from error
