"""Checks the form of the labels, counts them, and scores the second labelling against the first."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.metrics.scores import Score, score_sets
from kgpipe.records import ASSERTED
from labels.corpus import FOLDER, Entry, read_passages
from labels.notation import Passage


def agreement(first: Passage, second: Passage) -> tuple[Score, Score]:
    """Of asserted facts, whose ends agree where they overlap; and of the status of shared facts."""

    def same(ours: str, theirs: str) -> bool:
        return any(
            a.start < b.end and b.start < a.end
            for a in first.marks
            for b in second.marks
            if (a.entity, b.entity) == (ours, theirs)
        )

    pairs = [
        (a, b)
        for a in first.facts
        for b in second.facts
        if a.relation == b.relation and same(a.subject, b.subject) and same(a.object, b.object)
    ]
    agreed = [pair for pair in pairs if all(fact.status in ASSERTED for fact in pair)]
    counts = [sum(fact.status in ASSERTED for fact in passage.facts) for passage in (first, second)]
    facts = Score(len({b for _, b in agreed}), counts[1], len({a for a, _ in agreed}), counts[0])
    return facts, score_sets({(a, a.status) for a, _ in pairs}, {(a, b.status) for a, b in pairs})


def _describe(name: str, entries: Sequence[Entry]) -> str:
    statuses = Counter(fact.status for entry in entries for fact in entry.passage.facts)
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    held_out = sum(entry.held_out for entry in entries)
    return f"{name}: {len(entries):,} passages, {held_out} of them held out; facts: {counts or 'none'}"


def _check_corpus(data: Path | None) -> None:
    real = read_passages(sorted(FOLDER.glob("real/*.jsonl")), data)
    print(_describe("real", real))
    print(_describe("written", read_passages(sorted(FOLDER.glob("written/*.txt")), data)))
    first = {entry.name: entry.passage for entry in real}
    second = read_passages([FOLDER / "second_labelling.jsonl"], data)
    scores = [agreement(first[entry.name], entry.passage) for entry in second if entry.name in first]
    facts, statuses = (sum(column, Score()) for column in zip(*scores, strict=True))
    print(f"agreement on {len(scores)} passages: F1 {facts.f1:.1%} for facts, {statuses.f1:.1%} for status")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m labels.check", description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="default: the whole corpus")
    parser.add_argument("--data", type=Path, help="the folder of public corpora, to check the real texts too")
    args = parser.parse_args(argv)
    try:
        for path in args.files:
            print(_describe(str(path), read_passages([path], args.data)))
        if not args.files:
            _check_corpus(args.data)
    except KgpipeError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
