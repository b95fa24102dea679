"""What a run says when it ends."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.facts.ranking import interest
from kgpipe.graph_layout import MANIFEST
from kgpipe.schema import Schema
from kgpipe.store.entity_names import entity_names
from kgpipe.store.manifest import Manifest, parse_manifest, snapshot_number
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.storage import Storage, read
from kgpipe.text.printing import counted, fact_in_words, printable, value_in_words

_SAMPLES = 5
_ASKED_FOR = 10  # more than any fact's interest
_WIDTH, _INDENT = 100, " " * 13
_CORRECTIONS_SHOWN = 20
_CHANGES = {
    "added": "added",
    "edited": "edited",
    "metadata_edited": "with a new source or metadata",
    "unchanged": "unchanged",
    "repeated": "given twice",
    "superseded": "older than the version kept",
    "pruned": "pruned",
    "deleted": "deleted",
    "kept_out": "kept out by --delete",
    "spared": "kept, since their file is empty, offline or has rejects",
}


def summary(report: Mapping[str, Any], storage: Storage, seconds: float, workers: int) -> Iterator[str]:
    rows, extraction = report["rows"], report["extraction"]
    totals = [counted(rows["documents"], "document"), counted(rows["entities"], "entity", "entities")]
    totals += [counted(rows["facts"], "fact"), counted(rows["rejects"], "reject")]
    outcome = "Wrote" if report["status"] == "updated" else "Nothing changed in"
    yield printable(f"{outcome} {storage.root} ({duration(seconds)}): {', '.join(totals)}")

    if changes := [
        f"{count:,} {words}" for name, words in _CHANGES.items() if (count := report["documents"][name])
    ]:
        yield f"  documents  {', '.join(changes)}"
    for table in ("entities", "facts") if snapshot_number(report["snapshot"]) != 1 else ():
        if changed := _by_cause(report[table]):
            yield f"  {table:<10} {changed}"
    if report["status"] == "updated":
        model = printable(report["model"]["name"])
        yield f"  model      {model}: {extraction['extracted']:,} extracted, {extraction['reused']:,} reused"
    if "relations" in report:
        yield from _described(report["relations"], extraction["checked"])
    if report["withheld"]:
        yield f"  withheld   {_by_cause(report['withheld'])} (claims; see the withheld table)"
    if "catalogue" in report:
        yield f"  catalogue  {_by_cause(report['catalogue'])} (entries; see the catalogue_matches table)"
    if report["rejects"]:
        yield f"  rejects    {_by_cause(report['rejects'])} (see the rejects table)"
    if any(report["files"]["skipped"].values()):
        extensions = _by_cause(dict(Counter(report["files"]["skipped_extensions"]).most_common(10)))
        named = printable(f": {extensions}") if extensions else ""
        yield f"  skipped    {_by_cause(report['files']['skipped'])} (files{named})"
    if guessed := report["files"]["guessed_encodings"]:
        yield f"  encodings  {_by_cause(guessed)} (files, by a guess; if names look wrong, give --encoding)"
    if report["flagged"]:
        yield f"  flagged    {_by_cause(report['flagged'])} (see documents.flags)"
    if undated := report["flagged"].get("ambiguous_date"):
        yield (
            f"  dates      {undated:,} left unread, as nothing settles the order in one such as 01/02/2024; "
            "write them as 2024-02-01"
        )
    for erasure in report["erased"]:
        others = f"; these share a name, and stay: {' '.join(erasure['namesakes'][:_SAMPLES])}" * bool(
            erasure["namesakes"]
        )
        yield f"  erased     a person, from {counted(erasure['documents'], 'document')}{others}"
    if report["repaired"]:
        yield f"  repaired   {_repairs(report['repaired'])}"
    if report["documents"]["pruned"] and (older := report["options"]["keep_snapshots"] - 1):
        later = counted(older, "more run changes", "more runs change")
        yield f"  pruned     texts stay in older snapshots until {later} the graph; --delete erases at once"
    yield from (f"  corrected  {line}" for line in _corrected(report, storage))
    if report["unmatched_corrections"]:
        yield f"  unmatched  {_unmatched(report['unmatched_corrections'], storage)}"
    if "sample_share" in report:
        yield f"  estimate   {_estimate(report, workers)}"

    if report["status"] == "updated" and rows["facts"]:
        yield "\nSome facts:"
        manifest = parse_manifest(read(storage, MANIFEST), storage.root)
        yield from (f"  {fact}" for fact in _sample_facts(storage, manifest))


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"


def _by_cause(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in counts.items() if count)


def _described(facts: Mapping[str, int], checked: int) -> Iterator[str]:
    yield f"  relations  {len(facts):,} described in words: {counted(checked, 'document')} read for them"
    found = ", ".join(f"{count:,}\xa0{name}" for name, count in Counter(facts).most_common() if count)
    lacking = ", ".join(name for name, count in facts.items() if not count)
    words = "; ".join(filter(None, [found and f"facts: {found}", lacking and f"no facts: {lacking}"]))
    lines = textwrap.fill(printable(words), _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
    yield lines.replace("\xa0", " ")


def _repairs(paths: list[str]) -> str:
    names = ["/".join(path.split("/")[2:]) for path in paths]
    shown = ", ".join(names[:_SAMPLES]) + ", ..." * (len(names) > _SAMPLES)
    lost = "; earlier rejects are lost" * any(name.startswith("rejects/") for name in names)
    return f"{counted(len(names), 'missing or damaged file')}, written anew: {shown}{lost}"


def _correction_rows(storage: Storage) -> list[str]:
    corrections = parse_manifest(read(storage, MANIFEST), storage.root)["options"]["linking"]["corrections"]
    return [",".join(correction.values()).rstrip(",") for correction in corrections]


def _corrected(report: Mapping[str, Any], storage: Storage) -> Iterator[str]:
    unmatched = set(report["unmatched_corrections"])
    effects = [effect for effect in report["new_corrections"] if effect["correction"] not in unmatched]
    rows = _correction_rows(storage) if effects else []
    for effect in effects[:_CORRECTIONS_SHOWN]:
        row = rows[effect["correction"]]
        if "claims" in effect:
            outcome = (
                "asserted" if row.startswith("right") else f"{counted(effect['claims'], 'claim')} withheld"
            )
        else:
            before, after = (
                counted(effect[key], "entity", "entities") for key in ("entities_before", "entities")
            )
            outcome = f"{before} became {after}" if effect["changed"] else f"no change, still {after}"
            outcome = outcome if effect["entities_before"] else after
            outcome += f" ({counted(effect['clusters'], 'cluster')})"
        yield printable(f"{row}: {outcome}")
    if len(effects) > _CORRECTIONS_SHOWN:
        yield f"and {len(effects) - _CORRECTIONS_SHOWN:,} more (see report.json)"


def _unmatched(numbers: list[int], storage: Storage) -> str:
    written = _correction_rows(storage)
    rows = [written[number] for number in numbers[:_SAMPLES]]
    return printable(f"{counted(len(numbers), 'correction')}: {'; '.join(rows)}") + "; ..." * (
        len(numbers) > _SAMPLES
    )


def _estimate(report: Mapping[str, Any], workers: int) -> str:
    share, extraction = report["sample_share"], report["extraction"]
    documents = report["documents"]["read"] / share
    size = f"the whole input has about {counted(round(documents), 'document')}"
    if not extraction["extracted"]:
        return f"{size}; for the time, sample into a new folder, so that the model runs"
    each = extraction["model_seconds"] / extraction["extracted"]
    each += extraction["checker_seconds"] / max(extraction["checked"], 1)
    seconds = each * documents / workers
    return f"{size}, and would take about {duration(seconds)} to extract with {counted(workers, 'worker')}"


def _sample_facts(storage: Storage, manifest: Manifest) -> Iterator[str]:
    """The most telling facts of one file, no two with the same subject, object or relation."""
    facts = read_parquet(storage, manifest["tables"]["facts"][0])
    schema = Schema.from_manifest(manifest)
    merits = [
        # What the user asked for in words comes first.
        interest(schema, *row) + _ASKED_FOR * bool(schema.relations[row[0]].says)
        for row in rows_of(facts, "predicate", "confidence", "doc_count", "ended")
    ]
    chosen: list[dict[str, Any]] = []
    for fact in facts.take(pc.array_sort_indices(pa.array(merits), "descending")[:200]).to_pylist():
        ends = {fact["subject_id"], fact["object_id"]} - {None}
        is_new = not fact["ended"] and all(
            fact["predicate"] != other["predicate"]
            and ends.isdisjoint((other["subject_id"], other["object_id"]))
            for other in chosen
        )
        if is_new and len(chosen) < _SAMPLES:
            chosen.append(fact)

    ids = [fact[column] for fact in chosen for column in ("subject_id", "object_id")]
    names = entity_names(storage, manifest, ids)
    for fact in chosen:
        target = names.get(fact["object_id"]) or value_in_words(fact["object_value"], fact["currency"])
        words = fact_in_words(names[fact["subject_id"]], fact["predicate_label"], target)
        yield f"{words}  ({fact['confidence']:.2f}, {counted(fact['doc_count'], 'document')})"
