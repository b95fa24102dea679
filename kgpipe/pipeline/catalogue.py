"""Takes a catalogue into the graph, joins it to the profiles by name, and reports on its entries."""

import contextlib
import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.entries import CatalogueEntry, read_catalogue
from kgpipe.link.catalogue.lookup import id_spellings
from kgpipe.link.catalogue.matching import DOUBTFUL, MATCHED, UNMATCHED, Listed, listed_for
from kgpipe.link.catalogue.wikidata import BUNDLED_FILE, BUNDLED_NAME
from kgpipe.link.matching.namesakes import pinned_entry, wanted_keys
from kgpipe.link.matching.rows import Considered, GroupedProfile
from kgpipe.link.options import NONE
from kgpipe.pipeline import fingerprints
from kgpipe.pipeline.erasure.blanking import entries_without_erased
from kgpipe.pipeline.erasure.names import Erased
from kgpipe.pipeline.files import InputFiles
from kgpipe.pipeline.request import Request
from kgpipe.pipeline.task import Task
from kgpipe.pipeline.writing import write_table
from kgpipe.schema import Schema
from kgpipe.settings import known_keys
from kgpipe.store.catalogue import StoredCatalogue, filed_rows, store_catalogue
from kgpipe.store.damage import is_damaged
from kgpipe.store.manifest import Manifest
from kgpipe.store.storage import Storage, is_uri
from kgpipe.store.tables import table_of, table_schema
from kgpipe.text.digests import digest

_LISTED_WHOLE = 50_000  # entries; of a larger catalogue, the table lists only those that a document names
_STATUSES = MATCHED, DOUBTFUL, UNMATCHED


class WantedNames(NamedTuple):
    file: int
    keys: list[tuple[str, str]]  # each with the group of profiles that has it


class MatchedEntity(NamedTuple):
    partition: int
    entry_id: str
    entity_id: str


def plan_catalogue(
    request: Request,
    storage: Storage,
    previous: Manifest | None,
    schema: Schema,
    erased: Erased,
    run_name: str,
) -> StoredCatalogue | None:
    """The stored one, unless the file, the erased people, the schema's types or our keys have changed."""
    if request.catalogue == NONE:
        return None
    previous = previous or {"options": {}}
    stored = (
        StoredCatalogue(**known_keys(StoredCatalogue, found))
        if (found := previous.get("catalogue"))
        else None
    )
    kinds = {name: described.kind for name, described in schema.types.items()}
    fingerprint = digest(json.dumps([fingerprints.of_catalogue(), kinds, len(erased.people)]), 8)

    def store(source: str, entries: Iterable[CatalogueEntry]) -> StoredCatalogue:
        kept = entries_without_erased(entries, erased)
        return StoredCatalogue(source, fingerprint, *store_catalogue(kept, schema, storage, run_name))

    if request.catalogue is not None:
        with _opened(request, request.catalogue) as file:
            source = hashlib.file_digest(file, "sha256").hexdigest()[:32]  # type: ignore[call-overload]
            is_same = stored is not None and stored[:2] == (source, fingerprint)
            if stored and is_same and not any(is_damaged(storage, *item) for item in stored.files.items()):
                return stored
            file.seek(0)
            return store(source, read_catalogue(file, request.catalogue, schema))
    if stored:
        return (
            stored if stored.fingerprint == fingerprint else store(stored.source, stored.all_entries(storage))
        )
    rows = (previous["options"].get("linking") or {}).get("catalogue")  # where format 1 keeps it
    entries = (CatalogueEntry(**known_keys(CatalogueEntry, row)) for row in rows or ())
    return store("", entries) if rows else None


def with_local_catalogue(request: Request) -> Request:
    """For workers that cannot see the launcher's disk."""
    if (path := request.catalogue) is None or path in (NONE, BUNDLED_NAME) or is_uri(path):
        return request
    with _opened(request, path) as file:
        return replace(request, local_files={**request.local_files, path: file.read()})


@contextlib.contextmanager
def _opened(request: Request, path: str) -> Iterator[BinaryIO]:
    try:
        if path in request.local_files:
            file: BinaryIO = io.BytesIO(request.local_files[path])
        else:
            file = InputFiles().open(
                str(BUNDLED_FILE) if path == BUNDLED_NAME else InputFiles().resolve(path)
            )
    except OSError as error:
        raise KgpipeError(
            f"--catalogue {path} cannot be read: {error.strerror or error}. Check the path."
        ) from error
    with file:
        yield file if file.seekable() else io.BytesIO(file.read())


def wanted_names(task: Task, segment: int, profiles: Iterable[GroupedProfile]) -> Iterator[WantedNames]:
    if catalogue := task.run.catalogue:
        # Any file may hold an id that a correction names, so the first segment asks of all.
        by_file = defaultdict[int, list](list, {n: [] for n in range(len(catalogue.files)) if not segment})
        for key, group in wanted_keys(profiles):
            by_file[catalogue.number_of(key)].append((key, group))
        yield from map(WantedNames._make, by_file.items())


def look_up(task: Task, file: int, wanted: Iterable[WantedNames]) -> Iterator[Listed | Considered]:
    run, groups = task.run, defaultdict(set)
    assert run.catalogue
    table, rules = run.catalogue.read(task.storage, file), run.linking.link_rules
    for key, group in (pair for row in wanted for pair in row.keys):
        groups[key].add(group)
    for filed in filed_rows(table.filter(pc.is_in(table["key"], pa.array(groups, pa.string())))):
        yield from (listed_for(group, filed, rules) for group in groups[filed.key])

    firsts = table.filter(table["is_first"])
    typed = [each.lower() for name in rules.names() for each in id_spellings(name)]
    corrected = firsts.filter(pc.is_in(pc.utf8_lower(firsts["id"]), pa.array(typed, pa.string())))
    for filed in filed_rows(corrected):
        task.tally.groups["corrections"].update(rules.sides_of_id(id_spellings(filed.entry.id)))
        yield from pinned_entry(filed, rules)
    for filed in filed_rows(firsts) if run.catalogue.entries <= _LISTED_WHOLE else ():
        entry_id, name, *_ = filed.entry
        yield Considered(
            run.partition(entry_id), entry_id, name, UNMATCHED, None, "no document has its name", None
        )


def write_matches(
    task: Task, partition: int, considered: Iterable[Considered], matched: Iterable[MatchedEntity]
) -> None:
    def rank(row: Considered) -> tuple:
        return _STATUSES.index(row.status), row.score is None, -(row.score or 0), row.written, row.reason

    best: dict[str, Considered] = {}
    for row in considered:
        best[row.entry_id] = min(row, best.get(row.entry_id, row), key=rank)
    entities = {row.entry_id: row.entity_id for row in matched}
    task.tally.groups["catalogue"].update(row.status for row in best.values())
    rows = [(*row[1:], entities.get(entry_id)) for entry_id, row in sorted(best.items())]
    write_table(task, "catalogue_matches", partition, table_of(table_schema("catalogue_matches"), rows))
