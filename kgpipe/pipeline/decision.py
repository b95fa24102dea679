"""Decides, before the model runs, whether the run may go on and whether it has anything to do."""

import dataclasses
import math
from collections.abc import Iterator

import apache_beam as beam

from kgpipe.pipeline.run import Run
from kgpipe.pipeline.steps import Stage, Step, Task
from kgpipe.pipeline.tally import Tally, add_up
from kgpipe.store.extractions import state_file
from kgpipe.store.failures import InputRefused, StorageFailure
from kgpipe.text.printing import printable
from kgpipe.transforms.extraction import MODEL_FAILURE

# A part is what one task holds in memory as Python objects. Parts start small, and grow once there are
# enough of them, since every part sends a parcel to every other.
_PART_CHARACTERS = 250_000
_PART_DOCUMENTS = 1_000
_ENOUGH_PARTS = 16
_MOST_GROWTH = 8
_CHANGES = ("added", "edited", "metadata_edited", "deleted", "pruned")
_MANY_REPLACED = 100
_RESTARTING_IDS = (
    "If ids start again in each file, add --ids_per_file, or name another field with --id_field."
)


class SizeSnapshot(Stage):
    """Tallies in, and the run with its number of parts out."""

    def expand(self, tallies: beam.PCollection) -> beam.PCollection:
        total = tallies | beam.CombineGlobally(add_up).without_defaults()
        return (total | Step(_decide, self._run))["main"]


def check_rejects(run: Run, tally: Tally) -> None:
    lost = tally.counts["records_lost"]
    rejects, records = tally.groups["rejects"].total() + lost, tally.counts["records_read"] + lost
    # A stored document that fails again is no news, and must not block a small update or a deletion.
    rejects -= min(tally.groups["rejects"][MODEL_FAILURE], tally.counts["failed_before"])
    # With no input, the model may still fail on stored documents.
    records = max(records, tally.counts["texts_extracted"], rejects)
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
    remedy = [_RESTARTING_IDS] * ("duplicate_id" in tally.groups["rejects"])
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


def _check_damage(run: Run, tally: Tally) -> None:
    """All else can be derived again, but texts must come from the input."""
    holders = [path for path in run.previous_holders if path in run.damaged]
    unknown = any(state_file(path) in run.damaged for path in holders) and not run.request.prune
    if tally.counts["documents_unreadable"] or unknown:
        raise StorageFailure(
            f"{run.request.output}/{holders[0]} is missing or damaged, and held texts that are not in this "
            "input. Restore it from a backup, or give the whole corpus with --input and --prune."
        )


def _decide(task: Task, tally: Tally) -> Iterator[Run]:
    run, counts = task.run, tally.counts
    check_rejects(run, tally)
    _check_replacements(run, tally)
    _check_damage(run, tally)
    pruned, before = counts["documents_pruned"], counts["documents_before"]
    if 2 * pruned > before and not run.request.force_prune:
        raise InputRefused(
            f"--prune would remove {pruned:,} of the graph's {before:,} documents, which is more than half. "
            "Check that --input names the whole corpus, or add --force_prune."
        )
    changed = any(counts[f"documents_{change}"] for change in _CHANGES) or tally.groups["reject_lists"]
    if not changed and not run.reshapes:
        yield run
        return
    yield dataclasses.replace(run, parts=count_parts(counts["characters"], counts["documents_after"]))


def count_parts(characters: int, documents: int) -> int:
    small = max(characters / _PART_CHARACTERS, documents / _PART_DOCUMENTS, 1)
    return math.ceil(max(min(small, _ENOUGH_PARTS), small / _MOST_GROWTH))
