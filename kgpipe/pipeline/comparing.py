"""Compares the input with the graph: which documents leave their segments, and which arrive."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.pipeline.choosing import Choice, choose_version, ids_by_url, part_copies
from kgpipe.pipeline.file_states import KnownFile, Unkept, reject_number
from kgpipe.pipeline.models import MODEL_FAILURE
from kgpipe.pipeline.reading import ById, ByUrl, NewReject, SourceRead, keyed
from kgpipe.pipeline.skipping import EarlierReject, SegmentToScan, SkippedFile
from kgpipe.pipeline.task import MOST_TOUCHED, Task
from kgpipe.pipeline.versions import Version, record_number, stored_state, stored_versions
from kgpipe.read import file_of
from kgpipe.read.records.ids import id_key
from kgpipe.read.records.revisions import Revision, are_related
from kgpipe.records import Reject
from kgpipe.store.parquet import read_parquet, rows_of

LAST_GOOD_KEPT = "; the last good version was kept"


class KnownText(NamedTuple):
    text_hash: str
    extraction: str


class Changed(NamedTuple):
    """A document of the next snapshot that no segment holds as it is."""

    text_hash: str
    version: Version


class Removed(NamedTuple):
    segment: int
    doc_id: str


class Relocated(NamedTuple):
    """A document that stays in its segment under another source or revision, as when a line above it goes."""

    segment: int
    version: Version  # without its text and extraction


class KeptReject(NamedTuple):
    partition: int
    reject: Reject


def note_changes(task: Task, _: int) -> None:
    run, tally = task.run, task.tally
    compares_all = (
        len(tally.touched) > MOST_TOUCHED or run.request.delete or run.renames or not run.same_model
    )
    task.run = replace(
        run,
        touched=None if compares_all else frozenset(tally.touched),
        failed_files=frozenset(tally.groups.pop("failed_files", ())),
        records_at_risk=tally.counts["new_dumps_broken"] > 0,
        has_parsed_files=tally.counts["files"] > tally.counts["files_unchanged"],
    )
    tally.touched.clear()


def scan_segment(
    task: Task, number: int, segments: Iterable[SegmentToScan], skipped_files: Iterable[SkippedFile]
) -> Iterator[ById | ByUrl | KnownText]:
    """Gives the documents that this run may change. The others cost no work in Python."""
    run, ((_, segment),) = task.run, segments
    skipped = {file.name for file in skipped_files}
    state = stored_state(
        task, segment, ["id_key", "url_hash", "text_hash", "record_hash", "file", "characters"]
    )
    in_input = pc.is_in(state["file"], pa.array(skipped, pa.string()))
    if run.touched is None or not run.can_keep(segment):
        affected = pa.repeat(True, len(state))
    else:
        touched = pa.array(run.touched, pa.string())
        affected = pc.or_(pc.is_in(state["id_key"], touched), pc.is_in(state["url_hash"], touched))
        affected = pc.or_(affected, pc.equal(state["record_hash"], ""))  # the model is to try again
        affected = pc.or_(affected, pc.invert(in_input)) if run.request.prune else affected
        if (copied := pc.and_not(pc.is_in(state["text_hash"], touched), affected)).to_numpy().any():
            known = read_parquet(task.storage, segment.file("extractions"), KnownText._fields).filter(copied)
            yield from map(KnownText._make, rows_of(known))

    if run.can_keep(segment):
        task.count(number, len(state), "segment_documents")
        task.count(number, pc.sum(state["characters"]).as_py(), "segment_characters")
    others = state.filter(pc.invert(affected))
    task.count("documents_before", len(others))
    task.count("documents_unchanged", pc.sum(pc.and_not(in_input, affected)).as_py() or 0)
    if len(others) == len(state):
        return
    for version in stored_versions(task, number, segment, affected):
        yield keyed(version, is_stored=True)
        if file_of(version.source) in skipped:
            yield keyed(version._replace(origin=None, extraction=None, superseded=()), is_stored=False)
        if version.extraction:
            yield KnownText(version.text_hash, version.extraction)


def match_urls(task: Task, _: str, rows: Iterable[ByUrl]) -> Iterator[ById]:
    stored, given = _stored_and_given(rows)
    for version, doc_id in zip(given, ids_by_url(stored, given) if given else [], strict=True):
        yield ById(id_key(doc_id), False, version._replace(doc_id=doc_id))
    for version in stored:
        key = id_key(version.doc_id)
        # Or the page's other parts would be kept out too.
        is_deleted_part = len(stored) > 1 and key in task.run.deleted
        yield ById(key, True, version._replace(url_hash="") if is_deleted_part else version)


def choose_versions(
    task: Task, key: str, rows: Iterable[ById]
) -> Iterator[Changed | Removed | Relocated | NewReject | Unkept]:
    run, (stored, given) = task.run, _stored_and_given(rows)
    task.count("documents_before", len(stored))
    if not stored and (known := [version for version in given if version.recognition in run.recognitions]):
        yield from _keep_out(task, run.recognitions[known[0].recognition], [], known)
        given = [version for version in given if version.recognition not in run.recognitions]
    kept = stored
    if key in run.deleted:
        kept = []
        yield from _keep_out(task, key, stored, given)
    elif given:
        choices = [_update(task, *versions) for versions in part_copies(stored, given)]
        kept = [choice.kept for choice in choices]
        yield from (row for choice in choices for row in _refusals(choice))
    elif run.request.prune:
        kept = [version for version in stored if version.document and run.may_still_exist(version.source)]
        task.count("documents_spared", len(kept))
        task.count("documents_pruned", len(stored) - len(kept))

    arriving = list(kept)
    for version in stored:
        if not (version.origin and version.origin.can_stay):
            continue
        segment = version.origin.segment
        if same := next((other for other in arriving if _can_stay_as(task, version, other)), None):
            arriving.remove(same)
            if same.state != version.state:
                yield Relocated(segment, Version(*same.state))
        else:
            task.count(segment, -1, "segment_documents")
            task.count(segment, -version.characters, "segment_characters")
            yield Removed(segment, version.doc_id)
    for version in arriving:
        task.count("documents_arriving")
        task.count("characters_arriving", version.characters)
        task.count("documents_unreadable", version.document is None)
        task.count("failed_before", not version.record_hash)
        yield Changed(version.text_hash, version._replace(extraction=None))


def merge_rejects(
    task: Task,
    file: str,
    new: Iterable[NewReject],
    earlier: Iterable[EarlierReject],
    read: Iterable[SourceRead],
) -> Iterator[KeptReject]:
    """A reject stands until it is pruned, or its file is read again, or in a sample its record."""
    sources, rejects = {row.source for row in read}, [row.reject for row in new]
    # Any other text on which the model failed is in the graph, and is tried again.
    stored = [r for _, r in earlier if r.code != MODEL_FAILURE or r.reason.endswith(LAST_GOOD_KEPT)]
    if not task.run.request.prune:
        rejects += [reject for reject in stored if sources.isdisjoint((reject.source, file))]
    if (rejects or stored) and Counter(rejects) != Counter(stored):
        task.count("reject_lists_changed")
    yield from (KeptReject(0, reject) for reject in rejects)


def _can_stay_as(task: Task, stored: Version, kept: Version) -> bool:
    """Whether its mentions, claims and profiles still hold. None of them depends on where it was read."""
    if task.run.erased.people and file_of(stored.source) != file_of(kept.source):
        return False  # arrivals are checked for erased names in their files' names
    ours, theirs = ((v.doc_id, v.text_hash, v.record_hash) for v in (stored, kept))
    return bool(stored.extraction and stored.record_hash) and ours == theirs


def _stored_and_given(rows: Iterable[ById] | Iterable[ByUrl]) -> tuple[list[Version], list[Version]]:
    sides: tuple[list[Version], list[Version]] = [], []
    for _, is_stored, version in rows:
        sides[not is_stored].append(version)
    return sides


def _keep_out(task: Task, key: str, stored: Sequence[Version], given: Sequence[Version]) -> Iterator[Unkept]:
    task.count("documents_deleted", len(stored))
    task.count("documents_kept_out", len(given))
    task.count(key, group="deleted_ids")
    for version in stored:
        if version.recognition:
            task.count((version.recognition, key), group="recognitions")
    for version in given:
        yield Unkept(0, KnownFile(file_of(version.source), "", -record_number(version), [], [], [], [key]))


def _refusals(choice: Choice) -> Iterator[NewReject | Unkept]:
    yield from (NewReject(file_of(reject.source), reject) for *_, reject in choice.outcomes if reject)
    for version, outcome, reject in choice.losers:
        number = (reject_number(reject) if reject else 0) - record_number(version)
        lost_to = [file_of(choice.kept.source)]
        yield Unkept(0, KnownFile(file_of(version.source), "", number, [], [(outcome, 1)], lost_to, []))


def _update(task: Task, spellings: Sequence[Version], given: Sequence[Version]) -> Choice:
    """A stored graph may hold one id in several `spellings`, of which one goes on."""
    request = task.run.request
    stored = min(spellings, key=lambda version: (len(version.doc_id), version.doc_id), default=None)
    task.count("documents_pruned", len(spellings[1:]))
    if stored and stored.document is None:  # any text is better than none
        stored = stored._replace(revision=Revision(), superseded=(), characters=0)
    is_gone = (
        stored is not None
        and request.prune
        and all(file_of(version.source) != file_of(stored.source) for version in given)
        and not task.run.may_still_exist(stored.source)
    )
    choice = choose_version(stored, given, request.prune, request.force_replace, is_gone)
    for _, outcome, reject in choice.outcomes:
        if reject:
            task.tally.add_reject(reject)
        else:
            task.count(f"documents_{outcome}")
    if stored is None:
        return choice
    file = file_of((kept := choice.kept).source)
    if is_taken_over := file not in (kept.source, file_of(stored.source)):
        task.count(file, group="taken_over")
    is_edited = stored.text_hash != kept.text_hash
    if is_edited and not are_related(stored.sketch, kept.sketch):
        task.count("replaced")
        if is_taken_over:
            task.count(file, group="replaced")
        task.tally.add_example("replaced", (f"{kept.doc_id!r} of {stored.source}", kept.source))
    last_good = stored if is_edited and stored.extraction and stored.document else None
    return choice._replace(kept=kept._replace(origin=stored.origin, last_good=last_good))
