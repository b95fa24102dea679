"""A run: the request, completed from the graph that it updates. Every step gets it, so it lists no files."""

import json
from collections.abc import Container, Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any

from kgpipe import __version__
from kgpipe.extract.described.relation_set import RelationSet
from kgpipe.facts.rows import Policy
from kgpipe.link.catalogue.corrections import Correction
from kgpipe.link.matching.setup import Setup
from kgpipe.link.options import LinkingOptions
from kgpipe.pipeline.erasure.finding import Erasure
from kgpipe.pipeline.erasure.names import Erased
from kgpipe.pipeline.request import Request
from kgpipe.read import ReadOptions, file_of
from kgpipe.read.faults import respelled, without_line
from kgpipe.read.finding.locations import Locations
from kgpipe.read.records.ids import id_in_file, id_key
from kgpipe.schema import Schema
from kgpipe.store.catalogue import StoredCatalogue
from kgpipe.store.segments import Segment
from kgpipe.text.digests import digest, hash_number


@dataclass(frozen=True, eq=False)
class Run:
    request: Request
    number: int  # of the snapshot that it may write
    name: str
    started: float
    previous: dict[str, Any] | None  # the last manifest, without its lists of files, schema and corrections
    previous_checksum: str | None
    model: dict[str, Any]
    schema: Schema  # the model's, and the described relations
    relations: RelationSet
    options: dict[str, Any]
    linking: LinkingOptions
    earlier_corrections: frozenset[Correction]
    code: dict[str, str]  # the fingerprints of reading, of what segments hold, of linking and of RDF
    locations: Locations
    size: int  # about how many characters it handles
    catalogue: StoredCatalogue | None = None
    erased: Erased = field(default_factory=Erased)
    erasures: tuple[Erasure, ...] = ()  # those that are new

    # Known once the input is listed.
    deleted: frozenset[str] = frozenset()  # by `id_key`
    deleted_in_any_file: frozenset[str] = frozenset()  # those from before --ids_per_file
    recognitions: Mapping[str, str] = field(default_factory=dict)  # see `Version`; each gives a deleted id
    damaged: frozenset[str] = frozenset()  # files of the previous snapshot
    offline: tuple[str, ...] = ()  # this and the next are folders of the input: see `Listing`
    emptied: frozenset[str] = frozenset()

    # Once it is read.
    touched: frozenset[str] | None = None  # see `Tally`; None if every stored document is to be compared
    failed_files: frozenset[str] = frozenset()
    records_at_risk: bool = False
    has_parsed_files: bool = False

    # Once it is compared.
    partitions: int = 0  # of the new snapshot's tables; 0 if nothing has changed
    arrival_segments: int = 0  # the first so many take in the arriving documents
    batches: int = 0  # for the model

    @cached_property
    def linker(self) -> Setup:
        return Setup(self.schema, self.linking, partitions=self.partitions)

    @cached_property
    def policy(self) -> Policy:
        thresholds = self.relations.thresholds(self.options["chosen_min_confidence"])
        return Policy(self.schema, self.options["min_confidence"], self.partitions, thresholds)

    @cached_property
    def new_corrections(self) -> frozenset[int]:
        """By their positions."""
        rows = enumerate(self.linking.corrections)
        return frozenset(number for number, row in rows if row not in self.earlier_corrections)

    @property
    def read_options(self) -> ReadOptions:
        text_field, id_field = self.options["text_field"], self.options["id_field"]
        carried, encoding = tuple(self.options["carry_fields"]), self.options["encoding"]
        return ReadOptions(text_field, id_field, carried, self.model["language"], encoding)

    @property
    def same_model(self) -> bool:
        return (
            self.previous is not None and self.previous["model"]["fingerprint"] == self.model["fingerprint"]
        )

    @cached_property
    def reader_fingerprint(self) -> str:
        return _fingerprint(self.code["reading"], astuple(self.read_options), self.options["ids_per_file"])

    @cached_property
    def segment_fingerprint(self) -> str:
        options = [self.options[name] for name in ("base_iri", "carry_fields", "ids_per_file")]
        options += [len(self.erased.people)]  # any text may hold a name
        options += self.linking.cannot_links  # they split clusters
        options += self.relations.keys.values()
        return _fingerprint(self.code["segments"], self.model["fingerprint"], self.schema.to_dict(), options)

    @property
    def fingerprint(self) -> str:
        """Of all that shapes a snapshot, but for its documents."""
        thresholds = self.options["min_confidence"], self.policy.thresholds
        options = thresholds, self.options["concepts"], self.linking.to_dict()
        return _fingerprint(
            __version__, self.code["linking"], self.segment_fingerprint, options, self.catalogue
        )

    def rdf_fingerprint(self, relations: Container[str]) -> str:
        """While it stays, the same rows of these relations give the same triples."""
        iris = [
            {name: term.iri for name, term in self.schema.types.items()},
            {name: term.iri for name, term in self.schema.relations.items() if name in relations},
        ]
        return _fingerprint(self.code["rdf"], self.options["base_iri"], iris)

    def can_keep(self, segment: Segment) -> bool:
        is_current = self.same_model and segment.fingerprint == self.segment_fingerprint
        return is_current and self.damaged.isdisjoint(segment.files) and not self.renames

    @property
    def checkpoint_folder(self) -> str:
        """Inside a run's work folder. It is named for the model, so that two are never mixed."""
        return f"extractions-{digest(self.model['fingerprint'], 8)}"

    @property
    def has_full_paths(self) -> bool:
        """Whether the stored graph names files by their paths, as those of release 0.1.0 do."""
        return self.previous is not None and "inputs" not in self.previous

    @property
    def renames(self) -> bool:
        return self.has_full_paths or (self.options["ids_per_file"] and not self._had_ids_per_file)

    @property
    def _had_ids_per_file(self) -> bool:
        return self.previous is None or self.previous["options"].get("ids_per_file", False)

    def name_source(self, source: str) -> str:
        """A source that is a name already stays as it is."""
        return self.locations.name(respelled(source)) or source

    def name_document(self, doc_id: str, source: str) -> tuple[str, str]:
        """The id and the source in this graph of a document as it was read or stored."""
        name = self.name_source(source)
        if doc_id == source:
            return name, name
        return (id_in_file(doc_id, without_line(name)) if self.options["ids_per_file"] else doc_id), name

    def spellings(self, doc_id: str) -> set[str]:
        """A whole file may be given by its id, or by its path, full or relative."""
        paths = {doc_id, self.request.full_paths.get(doc_id, doc_id)}
        return paths | set(map(self.name_source, paths))

    def is_deleted(self, doc_id: str, source: str) -> bool:
        named = id_key(self.name_document(doc_id, source)[0])
        return named in self.deleted or id_key(doc_id) in self.deleted_in_any_file

    def may_still_exist(self, source: str) -> bool:
        """Whether a stored document that is not in the input may only be missing tonight."""
        file = file_of(source)
        if file in self.failed_files or (self.records_at_risk and file != source):
            return True
        paths, folders = self.locations.paths(file), tuple(f"{folder}/" for folder in self.offline)
        in_empty_dump = file != source and any(path.rpartition("/")[0] in self.emptied for path in paths)
        return in_empty_dump or any(path.startswith(folders) for path in paths)

    def carried(self, fields: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        """A date that could not be read is always carried."""
        wanted = {"date", *self.options["carry_fields"]}
        return tuple((name, value) for name, value in fields if name in wanted)

    def resolved(self, renamed: Mapping[str, str]) -> "Run":
        """With the documents that deletions and corrections speak of, once the input's files have names."""
        request, previous = self.request, self.previous or {}
        restored = {id_key(name) for doc_id in request.restore for name in self.spellings(doc_id)}
        given = map(self.spellings, request.delete)
        stored = [{doc_id, self.name_source(doc_id)} for doc_id in previous.get("deleted", ())]
        keys = ({*map(id_key, names)} for names in (*stored, *given))
        deleted = frozenset().union(*(names for names in keys if names.isdisjoint(restored)))
        anywhere = previous.get("deleted_in_any_file" if self._had_ids_per_file else "deleted", ())

        def name(doc_id: str) -> str:
            return renamed.get(doc_id) or self.name_source(doc_id)

        corrections = {
            row._replace(doc_id=name(row.doc_id), other_doc_id=name(row.other_doc_id))
            for row in self.linking.corrections
        }
        linking = replace(self.linking, corrections=tuple(sorted(corrections)))
        return replace(
            self,
            deleted=deleted,
            deleted_in_any_file=deleted.intersection(
                map(id_key, anywhere if self.options["ids_per_file"] else ())
            ),
            recognitions={
                key: name for key, name in previous.get("recognitions", {}).items() if name in deleted
            },
            linking=linking,
        )

    def partition(self, key: str) -> int:
        return hash_number(key) % self.partitions

    def segment_for(self, doc_id: str) -> int:
        return hash_number(doc_id) % self.arrival_segments


def _fingerprint(*parts: Any) -> str:
    return digest(json.dumps(parts), 8)
