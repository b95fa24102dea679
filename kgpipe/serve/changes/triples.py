"""The feed for a triple store. Like that of tables, it suits a store at any of the runs' snapshots."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import AnyStr, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.errors import KgpipeError
from kgpipe.schema import Schema
from kgpipe.serve.changes.history import History
from kgpipe.serve.changes.rdf_files import changed_triples, stored_triples
from kgpipe.serve.exports.terms import Terms
from kgpipe.store.changes import RDF_TABLES
from kgpipe.store.differences import stacked
from kgpipe.store.manifest import Manifest
from kgpipe.store.rdf import vocabulary
from kgpipe.store.rdf.labels import Label, relation_labels
from kgpipe.store.rdf.ntriples import iris
from kgpipe.store.rdf.triples import GRAPH, PROVENANCE, evidence_iris, snapshot_table

_BATCH = 5_000
_ROWS_RENDERED = 10_000
# The columns that hold the subjects of a table's triples in the bare graph.
_SUBJECTS = {
    "entities": "entity_id",
    "facts": "subject_id",
    "concept_links": "subject_id",
    "redirects": "old_id",
}


class Batch(NamedTuple):
    is_added: bool
    lines: list[bytes]


class TripleFeed:
    def __init__(self, history: History, terms: Terms, provenance: bool) -> None:
        self._history, self._terms = history, terms
        self._parts = (GRAPH, PROVENANCE) if provenance else (GRAPH,)
        self._tables = RDF_TABLES if provenance else tuple(_SUBJECTS)
        self._former = [entry["former_rdf"] for entry in history.entries if "former_rdf" in entry]
        self._labels = set(relation_labels(Schema.from_manifest(history.manifest)))

    def batches(self) -> Iterator[Batch]:
        """For formats that must name each triple that they delete."""
        if self._history.start is None:
            return self._everything()
        if (batches := self._named_changes()) is None:
            cause = (
                "an erasure has left no copy"
                if self._history.keys_only
                else "the IRIs have changed, and there is no copy"
            )
            raise KgpipeError(
                f"Since snapshot {self._history.start['number']}, {cause} of the triples to delete. "
                "Use --format sparql, which needs none, or empty your store and give --since 0."
            )
        return batches

    def update(self) -> Iterator[Batch | str]:
        """For SPARQL, which can delete by a pattern too."""
        history = self._history
        if history.start and (batches := self._named_changes()) is not None:
            yield from batches
        elif history.start and not self._former:
            yield from self._by_subject()
        else:
            if history.manifest["snapshot"]["number"] > 1:
                yield from self._clear_all()
                yield from self._label_batches(False, set().union(*self._former_labels()) - self._labels)
            yield from self._everything()

    def _named_changes(self) -> Iterator[Batch] | None:
        history = self._history
        if (
            (self._former or history.compared)
            and not self._terms.are_mapped
            and (older := history.start_manifest())
        ):
            files = map(self._files, (older, history.manifest))
            return map(Batch._make, changed_triples(history.storage, *files))
        return None if self._former or history.keys_only else self._from_rows()

    def _from_rows(self) -> Iterator[Batch]:
        for name in self._tables:
            for changes in self._history.passes(name):
                deletions: set[bytes] = set()
                additions: set[bytes] = set()
                for removed, added in changes:
                    before, after = set(self._lines(name, removed)), set(self._lines(name, added))
                    gone, come = before - after, after - before
                    deletions, additions = (deletions - come) | gone, (additions - gone) | come
                if name == "facts":
                    deletions.difference_update(
                        self._still_stated(stacked(name, [old for old, _ in changes]))
                    )
                yield from _batches(False, sorted(deletions))
                yield from _batches(True, sorted(additions))
        yield from self._changed_labels()
        yield from self._snapshot()

    def _still_stated(self, facts: pa.Table) -> Iterator[bytes]:
        """Where relations share a term, or amounts a number, another fact may give a triple that has gone."""
        of_amounts = facts.filter(pc.field("currency").is_valid())["predicate"].unique().to_pylist()
        shared = pc.field("predicate").isin(pa.array(self._terms.shared_relations + of_amounts, pa.string()))
        if len(facts := facts.filter(shared)):
            ends = pa.concat_arrays([facts[end].combine_chunks() for end in ("subject_id", "object_id")])
            for rows in self._history.current("facts"):
                yield from self._lines(
                    "facts", rows.filter(shared & pc.field("subject_id").isin(ends)), [GRAPH]
                )

    def _by_subject(self) -> Iterator[Batch | str]:
        """Without the old rows: deletes all that we say of each subject that changed, and says it anew."""
        history, base = self._history, self._terms.base_iri
        touched = {
            name: stacked(
                name, (rows for changes in history.passes(name) for change in changes for rows in change)
            )
            for name in self._tables
        }
        entities = pa.concat_arrays(
            [touched[name][column].combine_chunks() for name, column in _SUBJECTS.items()]
        ).unique()
        # By table, a column and its values, for which all rows are said anew.
        subjects, again = (
            [iris(base, entities)],
            {name: (column, entities) for name, column in _SUBJECTS.items()},
        )
        if PROVENANCE in self._parts:
            facts = pa.concat_arrays(
                [touched[name]["fact_id"].combine_chunks() for name in ("facts", "evidence")]
            ).unique()
            documents = touched["documents"]["doc_id"].combine_chunks().unique()
            subjects += [iris(base + vocabulary.FACTS, facts), iris(base + vocabulary.DOCUMENTS, documents)]
            subjects.append(evidence_iris(touched["evidence"], base).unique())
            again |= {"evidence": ("fact_id", facts), "documents": ("doc_id", documents)}

        ours, turned = self._terms.properties(), self._terms.inverse_properties()
        for terms in _chunks(term for column in subjects for term in column.to_pylist()):
            yield _deletion("?s", terms, _one_of(ours))
        for terms in _chunks(subjects[0].to_pylist() if turned else ()):
            yield _deletion("?o", terms, _one_of(turned))

        for name, (column, values) in again.items():
            for rows in history.current(name) if len(values) else ():
                is_touched = pc.is_in(rows[column], values)
                if name == "facts" and turned:
                    is_touched = pc.or_(is_touched, pc.is_in(rows["object_id"], values))
                parts = [GRAPH] if name in _SUBJECTS else [PROVENANCE]
                yield from _batches(True, self._lines(name, rows.filter(is_touched), parts))
                if name == "facts" and PROVENANCE in self._parts:
                    rows = rows.filter(pc.is_in(rows["fact_id"], again["evidence"][1]))
                    yield from _batches(True, self._lines(name, rows, [PROVENANCE]))
        yield from self._changed_labels()
        yield from self._snapshot()

    def _former_labels(self) -> list[set[Label]]:
        """Each other set of labels that the store may hold."""
        history = self._history
        former = [entry["former_labels"] for entry in history.entries if "former_labels" in entry]
        former += [relation_labels(Schema.from_manifest(history.compared))] if history.compared else []
        return [{(iri, words) for iri, words in labels} for labels in former]

    def _changed_labels(self) -> Iterator[Batch]:
        former = self._former_labels()
        yield from self._label_batches(False, set().union(*former) - self._labels)
        yield from self._label_batches(True, self._labels - self._labels.intersection(*former))

    def _label_batches(self, is_added: bool, labels: Iterable[Label]) -> Iterator[Batch]:
        return _batches(is_added, (line.encode() for line in self._terms.labels(labels)))

    def _clear_all(self) -> Iterator[str]:
        """Only our properties of our ids, since a store may hold the user's own triples too."""
        properties = {
            *self._terms.properties(),
            *(f"<{iri}>" for rdf in self._former for iri in rdf["relations"]),
        }
        kinds = "|".join(
            (vocabulary.FACTS, vocabulary.DOCUMENTS, vocabulary.EVIDENCE, f"{vocabulary.SNAPSHOT}$")
        )
        for base in sorted({self._terms.base_iri, *(rdf["base_iri"] for rdf in self._former)}):
            is_ours = f'REGEX(STRAFTER(STR(?s), "{base}"), "^(e[0-9a-f]{{20}}$|{kinds})")'
            yield _deletion("?p", sorted(properties), f'STRSTARTS(STR(?s), "{base}") && {is_ours}')

    def _everything(self) -> Iterator[Batch]:
        history = self._history
        if not self._terms.are_mapped:
            for path in sorted(self._files(history.manifest), key=lambda path: "graph-snapshot" in path):
                yield from _batches(True, stored_triples(history.storage, path))
            return
        for name in self._tables:
            for rows in history.current(name):
                yield from _batches(True, self._lines(name, rows))
        yield from self._label_batches(True, self._labels)
        yield from self._snapshot()

    def _snapshot(self) -> Iterator[Batch]:
        """Last, so that a feed that breaks off leaves the store at its old number."""
        history = self._history
        if history.manifest["format_version"] > 1:
            number = history.manifest["snapshot"]["number"]
            earlier = range(history.start["number"] if history.start else number, number)
            if earlier or history.start is None:
                yield from _batches(False, self._lines("snapshot", snapshot_table(earlier)))
                yield from _batches(True, self._lines("snapshot", snapshot_table([number])))

    def _lines(self, name: str, rows: pa.Table, parts: Iterable[str] = ()) -> Iterator[bytes]:
        for start in range(0, len(rows), _ROWS_RENDERED):
            triples = self._terms.ntriples(name, rows.slice(start, _ROWS_RENDERED))
            for part in sorted(triples.keys() & set(parts or self._parts)):
                yield from triples[part].cast(pa.large_binary()).to_pylist()

    def _files(self, manifest: Manifest) -> list[str]:
        return manifest["rdf"] if PROVENANCE in self._parts else manifest["rdf_parts"][GRAPH]


def _deletion(variable: str, values: Iterable[str], test: str) -> str:
    pattern = f"VALUES {variable} {{ {' '.join(values)} }} ?s ?p ?o FILTER({test})"
    return f"DELETE {{ ?s ?p ?o }} WHERE {{ {pattern} }}"


def _one_of(properties: Iterable[str]) -> str:
    return f"?p IN ({', '.join(properties)})"


def _batches(is_added: bool, lines: Iterable[bytes]) -> Iterator[Batch]:
    return (Batch(is_added, chunk) for chunk in _chunks(lines))


def _chunks(items: Iterable[AnyStr]) -> Iterator[list[AnyStr]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, _BATCH)):
        yield chunk
