"""The run report, for schedulers. It names no entity and quotes no document."""

import time
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from kgpipe import __version__
from kgpipe.link.catalogue.corrections import OF_FACTS
from kgpipe.link.catalogue.matching import DOUBTFUL, MATCHED, UNMATCHED
from kgpipe.pipeline.run import Run
from kgpipe.pipeline.task import Tally
from kgpipe.read.records.ids import id_key
from kgpipe.store.manifest import Manifest

_STAGES = ("read", "compare", "extract", "store", "link", "identify", "facts", "write", "commit")
_DOCUMENT_COUNTS = (
    *("read", "added", "edited", "metadata_edited", "unchanged", "repeated", "superseded"),
    *("deleted", "pruned", "spared", "kept_out"),
)


def run_report(run: Run, tally: Tally, manifest: Manifest) -> dict[str, Any]:
    now, counts, request = time.time(), tally.counts, run.request
    earlier = run.previous["deleted"] if run.previous else ()
    known = {*tally.groups["deleted_ids"], *(id_key(run.name_source(i)) for i in earlier)}
    linking, entries = run.linking, run.catalogue.entries if run.catalogue else 0
    report = {
        "status": "updated" if run.partitions else "unchanged",
        "exit_code": 0,
        "kgpipe_version": __version__,
        "snapshot": manifest["snapshot"]["name"],
        "started": timestamp(run.started),
        "seconds": round(now - run.started, 3),
        "stage_seconds": _stage_seconds(run.started, tally.stage_ends | {"commit": now}),
        "rows": manifest["rows"],
        "spilled": dict(tally.groups["spilled"]),
        "files": {
            "read": counts["files"],
            "unchanged": counts["files_unchanged"],
            "skipped": dict(sorted(tally.groups["skipped"].items())),
            "skipped_extensions": dict(sorted(tally.groups["skipped_extensions"].items())),
            "guessed_encodings": dict(sorted(tally.groups["guessed_encodings"].items())),
        },
        "documents": {name: counts[f"documents_{name}"] for name in _DOCUMENT_COUNTS},
        "entities": _row_changes(run, tally, "entities")
        | {"merged": counts["entities_merged"], "split": counts["entities_split"]},
        "facts": _row_changes(run, tally, "facts"),
        "flagged": dict(sorted(tally.groups["flagged"].items())),
        "rejects": dict(sorted(tally.groups["rejects"].items())),
        "withheld": dict(sorted(tally.groups["withheld"].items())),
        "extraction": {
            "extracted": counts["texts_extracted"],
            "reused": counts["extractions_reused"],
            "tokens": counts["tokens"],
            "model_seconds": round(counts["model_microseconds"] / 1e6, 3),
            "checked": counts["texts_checked"],
            "checker_seconds": round(counts["checker_microseconds"] / 1e6, 3),
            "device": request.device,
        },
        "unknown_ids": [
            i for i in (*request.delete, *request.restore) if known.isdisjoint(map(id_key, run.spellings(i)))
        ],
        "unmatched_corrections": [
            number
            for number in range(len(linking.corrections))
            if run.partitions
            and not all((number, side) in tally.groups["corrections"] for side in (False, True))
        ],
        "erased": [
            {"position": position, "documents": tally.groups["erased"][person], "namesakes": namesakes}
            for position, person, namesakes in run.erasures
        ],
        "ids_with_erased_names": counts["ids_with_erased_names"],
        "new_corrections": _effects(run, tally) if run.partitions else [],
        "repaired": sorted(run.damaged),
        "model": run.model,
        "options": run.options
        | {
            "link_threshold": linking.link_threshold,
            "corrections": len(linking.corrections),
            "catalogue": entries,
            "relations": run.policy.thresholds,  # their examples may name anyone
        },
    }
    if run.relations.definitions and run.partitions:
        report["relations"] = {name: tally.groups["described"][name] for name in run.relations.definitions}
    if entries and run.partitions:
        named = {status: tally.groups["catalogue"][status] for status in (MATCHED, DOUBTFUL)}
        report["catalogue"] = named | {UNMATCHED: entries - sum(named.values())}
    if request.limit:
        report["sample_share"] = min(1.0, max(counts["sampled_bytes"], 1) / max(counts["input_bytes"], 1))
    return report


def _row_changes(run: Run, tally: Tally, table: str) -> dict[str, int | None]:
    if run.previous is None:
        return {"added": tally.groups["rows"][table], "removed": 0, "changed": 0}
    counts = {change: tally.counts[f"{table}_{change}"] for change in ("added", "removed", "changed")}
    if run.partitions and not tally.counts["change_buckets"]:  # the last snapshot's tables were damaged
        return dict.fromkeys(counts)
    counts["removed"] -= tally.counts[f"{table}_merged"]
    return dict(counts)


def _effects(run: Run, tally: Tally) -> list[dict[str, Any]]:
    """Of each new correction, on the clusters or the claims that it names."""
    moves = defaultdict(list)
    for (rule, old_id, key), clusters in tally.groups["corrected_clusters"].items():
        moves[rule].append((old_id, key, clusters))
    effects = []
    for rule in sorted(run.new_corrections):
        if run.linking.corrections[rule].action in OF_FACTS:
            effects.append({"correction": rule, "claims": tally.groups["corrections"][rule, False]})
            continue
        known = [(old_id, key) for old_id, key, _ in moves[rule] if old_id]
        before = len({old_id for old_id, _ in known})
        effects.append(
            {
                "correction": rule,
                "clusters": sum(clusters for *_, clusters in moves[rule]),
                "entities_before": before,
                "entities": len({key for _, key, _ in moves[rule]}),
                "changed": not len(known) == before == len({key for _, key in known}),
            }
        )
    return effects


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _stage_seconds(started: float, ends: dict[str, float]) -> dict[str, float]:
    """Each stage waits for the one before, so its time runs from that one's end to its own."""
    seconds = {}
    for stage in _STAGES:
        end = max(ends.get(stage, started), started)
        seconds[stage] = round(end - started, 3)
        started = end
    return seconds
