"""A node for each entity, an edge for each fact between two entities, and literals as attributes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kgpipe.serve.exports.selection import Selection
from kgpipe.serve.snapshot import VALUE_IN_WORDS


class Node(NamedTuple):
    entity_id: str
    name: str
    type: str
    aliases: list[str]
    doc_count: int
    same_as: list[str]
    literals: dict[str, list[str]]  # by attribute name, the most confident value first


class Edge(NamedTuple):
    subject_id: str
    object_id: str
    fact_id: str
    predicate: str
    predicate_label: str
    confidence: float
    doc_count: int
    conflict: bool
    first_seen: str | None
    last_seen: str | None
    ended: bool
    valid_from: str | None
    valid_to: str | None
    doc_id: str | None  # of its most confident evidence, unless only a correction gives it
    sentence: str | None = None


class PropertyGraph:
    def __init__(self, selection: Selection, sentences: bool = False) -> None:
        self.edge_fields = Edge._fields if sentences else Edge._fields[:-1]
        self.schema = selection.snapshot.schema
        self._selection = selection
        # Named from the whole schema, so that a name does not depend on which facts there are.
        taken = {*Node._fields, "label", "id"}
        self.relation_names: dict[str, str] = {}
        for predicate, relation in self.schema.relations.items():
            name = identifier(relation.label).lower()
            while name in taken:
                name += "_" + identifier(predicate).lower()
            taken.add(name)
            self.relation_names[predicate] = name

    def attribute_names(self) -> list[str]:
        rows = self._selection.rows("SELECT DISTINCT predicate FROM kept_facts WHERE object_id IS NULL")
        return sorted(self.relation_names[predicate] for (predicate,) in rows)

    def nodes(self) -> Iterator[Node]:
        for *columns, values in self._selection.rows(
            f"""SELECT {", ".join(Node._fields[:-1])}, literals FROM entities LEFT JOIN (
                    SELECT subject_id,
                           list([predicate, {VALUE_IN_WORDS}] ORDER BY confidence DESC, fact_id) AS literals
                    FROM kept_facts WHERE object_id IS NULL GROUP BY subject_id
                ) ON subject_id = entity_id ORDER BY entity_id"""
        ):
            literals: dict[str, list[str]] = {}
            for predicate, value in values or ():
                literals.setdefault(self.relation_names[predicate], []).append(value)
            yield Node._make([*columns, literals])

    def edges(self) -> Iterator[Edge]:
        rows = self._selection.rows(
            f"""WITH best AS (
                    SELECT fact_id, doc_id, spans FROM evidence QUALIFY row_number() OVER (
                        PARTITION BY fact_id ORDER BY confidence DESC, doc_id, spans) = 1),
                quoted AS (
                    SELECT fact_id, doc_id,
                           array_to_string([text[s.start + 1 : s.end] FOR s IN spans], ' … ') AS sentence
                    FROM best JOIN documents USING (doc_id))
                SELECT {", ".join(self.edge_fields)}
                FROM kept_facts
                LEFT JOIN {"quoted" if "sentence" in self.edge_fields else "best"} USING (fact_id)
                WHERE object_id IS NOT NULL ORDER BY fact_id"""
        )
        return (Edge(*row) for row in rows)


def identifier(label: str) -> str:
    """A name that Cypher takes without quotes."""
    name = "_".join(re.findall(r"[^\W_]+", label))
    return name if name[:1].isalpha() else "_" + name
