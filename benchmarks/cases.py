"""Builds one graph of small cases, and counts the facts that it should assert and those that it must not.

python benchmarks/cases.py tests/cases/facts.jsonl [--model accurate]
"""

import argparse
import contextlib
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from kgpipe import Graph
from kgpipe.cli.main import main as kgpipe

# Readers, not models, decide what these say.
LEFT_OUT = ("table-", "superscript-")


def judge_cases(path: Path, model: str, folder: Path) -> dict[str, list[tuple[str, list[str], bool]]]:
    """For `expect` and `never`: each fact's case, the fact, and whether the case's documents assert it."""
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    cases = [case for case in cases if not case["name"].startswith(LEFT_OUT)]
    records = (
        {"id": f"{case['name']}/{number}", "text": text}
        for case in cases
        for number, text in enumerate(case["documents"])
    )
    (corpus := folder / "cases.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records), "utf-8")
    with contextlib.redirect_stdout(sys.stderr):
        if code := kgpipe(
            ["build", "--input", str(corpus), "--output", str(folder / "kg"), "--model", model]
        ):
            sys.exit(code)
    asserted = _asserted(Graph(folder / "kg"))
    return {
        kind: [
            (case["name"], fact, tuple(map(str.casefold, fact)) in asserted[case["name"]])
            for case in cases
            for fact in case[kind]
        ]
        for kind in ("expect", "never")
    }


def _asserted(graph: Graph) -> defaultdict[str, set[tuple[str, ...]]]:
    """By case, each fact under all the names that its document gives its ends."""
    names: defaultdict[Any, set[str]] = defaultdict(set)
    for row in graph.table("mentions").to_pylist():
        names[row["doc_id"], row["cluster"]].add(row["text"].casefold())
    labels = {row["predicate"]: row["predicate_label"] for row in graph.table("facts").to_pylist()}
    asserted: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for row in graph.table("evidence").to_pylist():
        subjects, objects = (names[row["doc_id"], row[f"{end}_cluster"]] for end in ("subject", "object"))
        facts = {(subject, labels[row["predicate"]], target) for subject in subjects for target in objects}
        asserted[row["doc_id"].rpartition("/")[0]] |= facts
    return asserted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--model", default="fast")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        judged = judge_cases(args.cases, args.model, Path(folder))
    for kind, facts in judged.items():
        print(f"{kind}: {sum(asserted for *_, asserted in facts)} of {len(facts)} asserted")
        for case, fact, asserted in facts:
            if asserted == (kind == "never"):
                print(f"  {case}: {' | '.join(fact)}")


if __name__ == "__main__":
    main()
