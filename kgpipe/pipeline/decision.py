"""Decides, before the model runs, whether the run may go on, and how it divides its work."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kgpipe.errors import InputRefused, StorageFailure
from kgpipe.pipeline.choosing import DUPLICATE
from kgpipe.pipeline.models import BATCH_CHARACTERS, MODEL_FAILURE
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Tally, Task
from kgpipe.store.damage import redirects_as_rdf
from kgpipe.store.manifest import Manifest
from kgpipe.store.parts import content_and_partition
from kgpipe.store.segments import Segment, segments_of
from kgpipe.text.printing import printable

# A segment is what one task holds in memory. They are small until there are enough to keep the cores busy.
_SEGMENT_CHARACTERS = 250_000
_SEGMENT_DOCUMENTS = 1_000
_ENOUGH_SEGMENTS = 16
_MOST_GROWTH = 8
_ENOUGH_BATCHES = 64
_MOST_CALLS_A_BATCH = 8  # of the model
_CHANGES = ("added", "edited", "metadata_edited", "deleted", "pruned")
_MANY_REPLACED = 100
_RESTARTING_IDS = (
    "If ids start again in each file, add --ids_per_file, or name another field with --id_field."
)


class OldSegment(NamedTuple):
    number: int
    segment: Segment
    successor: int | None  # the segment of the next snapshot that takes its remaining documents as they are


class OldTable(NamedTuple):
    path: str
    name: str


class OldPart(NamedTuple):
    """Of the last snapshot's evidence, withheld claims or triples."""

    partition: int
    path: str


class Checkpoint(NamedTuple):
    path: str


def decide(task: Task, _: int) -> Iterator[OldSegment | OldTable | OldPart | Checkpoint]:
    run, tally, counts = task.run, task.tally, task.tally.counts
    previous = task.previous_manifest()
    segments = segments_of(previous) if previous else []
    check_rejects(run, tally)
    _check_replacements(run, tally)
    _check_damage(run, tally, segments)
    pruned, before = counts["documents_pruned"], counts["documents_before"]
    if 2 * pruned > before and not run.request.force_prune:
        raise InputRefused(
            f"--prune would remove {pruned:,} of the graph's {before:,} documents, which is more than half. "
            "Check that --input names the whole corpus, or add --force_prune."
        )
    task.run = run = replace(run, touched=None, failed_files=frozenset())
    changed = any(counts[f"documents_{change}"] for change in _CHANGES) or counts["reject_lists_changed"]
    is_current = previous and run.same_model and previous.get("fingerprint") == run.fingerprint
    if is_current and not changed and not run.damaged:
        return

    documents, characters = tally.groups["segment_documents"], tally.groups["segment_characters"]
    arriving = counts["characters_arriving"]
    counts["characters"] = characters.total() + arriving
    sizes = {number: _size(characters[number], count) for number, count in documents.items() if count}
    successors, arrival_segments, partitions = pack_segments(
        sizes, _size(arriving, counts["documents_arriving"])
    )
    partitions = _steady_partitions(previous.get("partitions") if previous else None, partitions)
    call = BATCH_CHARACTERS[run.request.device]
    batches = max(min(4 * arriving // call, _ENOUGH_BATCHES), arriving // (_MOST_CALLS_A_BATCH * call), 1)
    size = max(run.size, counts["characters"])
    task.run = replace(
        run, size=size, partitions=partitions, arrival_segments=arrival_segments, batches=batches
    )

    yield from (
        OldSegment(number, segment, successors.get(number)) for number, segment in enumerate(segments)
    )
    yield from _old_tables(previous, run.damaged) if previous else ()
    if previous and previous.get("partitions") == partitions:
        for path in (*previous["tables"]["evidence"], *previous["tables"]["withheld"], *previous["rdf"]):
            if path.startswith("parts/"):
                yield OldPart(content_and_partition(path)[1], path)
    for path in task.storage.walk("work") if counts["documents_arriving"] else ():
        if f"/{run.checkpoint_folder}/" in path and path.endswith(".parquet"):
            yield Checkpoint(path)


def _old_tables(previous: Manifest, damaged: frozenset[str]) -> Iterator[OldTable]:
    for name in ("entities", "redirects"):
        for path in previous["tables"][name]:
            if path not in damaged:
                yield OldTable(path, name)
            elif name == "redirects" and redirects_as_rdf(path) in {*previous["rdf"]} - damaged:
                yield OldTable(redirects_as_rdf(path), "rdf_redirects")


def pack_segments(sizes: dict[int, float], arriving: float) -> tuple[dict[int, int], int, int]:
    """Each old segment's successor, how many segments take arrivals, and how many a fresh build would have.

    Sizes count small segments. Those under half of the full size are joined, and so is a small arrival.
    """
    total = max(sum(sizes.values()) + arriving, 1)
    fresh = math.ceil(max(min(total, _ENOUGH_SEGMENTS), total / _MOST_GROWTH))
    full = total / fresh
    count = arrival_segments = math.ceil(arriving / full - 1e-9)
    successors = {}
    filling, filled = 0, (arriving if arrival_segments == 1 else full)
    for number, size in sorted(sizes.items(), key=lambda item: (item[1], item[0])):
        if filled >= full / 2 or (size >= full / 2 and filled + size > full * 1.001):
            filling, filled, count = count, 0.0, count + 1
        successors[number] = filling
        filled += size
    return successors, arrival_segments, fresh


def _steady_partitions(before: int | None, wanted: int) -> int:
    """The last run's number, doubled or halved if need be, so that files can be compared pair by pair."""
    count = before or wanted
    while 3 * count < 2 * wanted:
        count *= 2
    while count > 2 * wanted:
        count = wanted if count % 2 else count // 2
    return count


def _size(characters: int, documents: int) -> float:
    return max(characters / _SEGMENT_CHARACTERS, documents / _SEGMENT_DOCUMENTS)


def check_rejects(run: Run, tally: Tally) -> None:
    lost = tally.counts["records_lost"]
    rejects, records = tally.groups["rejects"].total() + lost, tally.counts["records_read"] + lost
    # A stored document that fails again is no news, and must not block a small update or a deletion.
    rejects -= min(tally.groups["rejects"][MODEL_FAILURE], tally.counts["failed_before"])
    # With no input, the model may still fail on stored documents.
    records = max(records, tally.counts["texts_extracted"], tally.counts["texts_checked"], rejects)
    limit = run.options["max_reject_rate"]
    # A night with nothing new is no fault, but there is no graph to make of it, or to mirror.
    expected = tally.counts["records_read"] or run.previous is None or run.request.prune
    if expected and not tally.counts["documents_read"]:
        problem = "Nothing in the input could be read, so the graph was left as it was."
    elif rejects and rejects / records > limit:
        problem = (
            f"{'About ' * bool(lost)}{rejects:,} of {records:,} records ({rejects / records:.1%}) "
            f"were rejected, over --max_reject_rate {limit:g}, so the graph was left as it was. "
            "Mend them, or raise the limit."
        )
    else:
        return
    causes = (
        printable(f"  {code} ({count:,}), such as {': '.join(tally.examples[code])}")
        for code, count in sorted(tally.groups["rejects"].items(), key=lambda item: (-item[1], item[0]))
    )
    remedy = [_RESTARTING_IDS] * (DUPLICATE in tally.groups["rejects"])
    raise InputRefused("\n".join([problem, *causes, *remedy]))


def _check_replacements(run: Run, tally: Tally) -> None:
    counts = tally.counts
    replaced = counts["replaced"]
    sent_again = sum(counts[f"documents_{change}"] for change in ("edited", "metadata_edited", "unchanged"))
    taken_over = tally.groups["taken_over"]
    by_one_file = any(
        2 * count > max(taken_over[file], 2) for file, count in tally.groups["replaced"].items()
    )
    is_many = by_one_file or replaced >= _MANY_REPLACED or 2 * replaced > max(sent_again, 4)
    if is_many and not run.request.force_replace:
        stored, given = tally.examples["replaced"]
        raise InputRefused(
            printable(
                f"This run would replace {replaced:,} documents with unrelated texts, such as {stored} with "
                f"{given}, so the graph was left as it was. {_RESTARTING_IDS} "
                "If it is meant, add --force_replace."
            )
        )


def _check_damage(run: Run, tally: Tally, segments: list[Segment]) -> None:
    """All else can be derived again, but texts and the catalogue must be given again."""
    if run.catalogue and (lost_files := run.damaged & run.catalogue.files.keys()):
        raise StorageFailure(
            f"{run.request.output}/{min(lost_files)} is missing or damaged. Name the catalogue again with "
            "--catalogue, or give --catalogue none."
        )
    lost = [segment for segment in segments if segment.file("documents") in run.damaged]
    unknown = any(segment.file("extractions") in run.damaged for segment in lost) and not run.request.prune
    if tally.counts["documents_unreadable"] or unknown:
        raise StorageFailure(
            f"{run.request.output}/{lost[0].file('documents')} is missing or damaged, and held texts that "
            "are not in this input. Restore it from a backup, or give the whole corpus with --input "
            "and --prune."
        )
