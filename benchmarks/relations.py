"""Measures relations that are described in words, each time through a whole build from raw text.

python benchmarks/relations.py business tests/cases/business.jsonl
python benchmarks/relations.py unseen fewrel/val.jsonl.gz
python benchmarks/relations.py cost wikinews.jsonl.gz
python benchmarks/relations.py sample wikinews.jsonl.gz
"""

import argparse
import gzip
import json
import random
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness import run_python, write_corpus

from kgpipe import Graph
from kgpipe.evaluation.metrics.scores import Score, score_sets
from kgpipe.extract.described import files
from kgpipe.labelled.docred import parse_docred
from kgpipe.labelled.document import LabelledDocument
from kgpipe.records import Mention

WORDINGS = Path(__file__).parent / "wordings"
SETS = Path(files.__file__).parent / "sets"
_SENTENCES = 100  # of each unseen relation
_SAMPLE = 100


class Found(NamedTuple):
    doc_id: str
    subject: list[dict[str, Any]]  # its mentions
    predicate: str
    object: list[dict[str, Any]]
    fact: dict[str, Any]
    spans: list[dict[str, int]]


def build(corpus: Path, output: Path, relations: Sequence[Path]) -> float:
    """Its processor seconds."""
    flags: list[str | Path] = ["--relations", *relations] if relations else []
    command: list[str | Path] = [
        "-m",
        "kgpipe",
        "build",
        "--input",
        corpus,
        "--output",
        output,
        "--device=cpu",
        *flags,
    ]
    return run_python(*command).processor_seconds


def found_facts(corpus: Path, folder: Path, *relations: Path) -> Iterator[Found]:
    """One for each document that asserts a fact in these relations."""
    build(corpus, folder / "kg", relations)
    graph, mentions = Graph(folder / "kg"), defaultdict(list)
    tables = {name: table for path in relations for name, table in tomllib.loads(path.read_text()).items()}
    for row in graph.table("mentions").to_pylist():
        mentions[row["doc_id"], row["cluster"]].append(row)
    facts = {row["fact_id"]: row for row in graph.table("facts").to_pylist()}
    for row in graph.table("evidence").to_pylist():
        if row["predicate"] in tables:
            subject, target = (
                mentions[row["doc_id"], row[f"{end}_cluster"]] for end in ("subject", "object")
            )
            yield Found(row["doc_id"], subject, row["predicate"], target, facts[row["fact_id"]], row["spans"])


def business(path: Path, folder: Path) -> dict[str, list[tuple[str, ...]]]:
    """Facts by outcome. Every relation is asked of every text. A fact marked as ended breaks no `never`."""
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    corpus = write_corpus(folder / "cases.jsonl", (case["text"] for case in cases))
    found = list(found_facts(corpus, folder, WORDINGS / "business_cases.toml"))
    outcomes: dict[str, list[tuple[str, ...]]] = {
        name: [] for name in ("found", "missed", "forbidden", "unlisted")
    }
    listed = set()
    for number, case in enumerate(cases):
        for kind in ("expect", "never"):
            for claim in case[kind]:
                hits = {n for n, f in enumerate(found) if f.doc_id == str(number) and _states(f, *claim)}
                listed |= hits
                if kind == "expect":
                    outcomes["found" if hits else "missed"].append((case["id"], *claim))
                elif any(not found[n].fact["ended"] for n in hits):
                    outcomes["forbidden"].append((case["id"], *claim))
    outcomes["unlisted"] = sorted(
        (
            cases[int(f.doc_id)]["id"],
            f.subject[0]["text"],
            f.predicate,
            f.object[0]["text"],
            "(ended)" * f.fact["ended"],
        )
        for n, f in enumerate(found)
        if n not in listed
    )
    return outcomes


def _states(found: Found, subject: str, relation: str, target: str) -> bool:
    def names(mentions: list[dict[str, Any]], name: str) -> bool:
        return any(name in mention["text"] for mention in mentions)

    forward = names(found.subject, subject) and (
        names(found.object, target) or found.fact["object_value"] == target
    )
    backward = (
        relation in ("competes with", "same as")
        and names(found.object, subject)
        and names(found.subject, target)
    )
    return found.predicate == relation.replace(" ", "_") and (forward or backward)


def report_business(path: Path, folder: Path) -> None:
    outcomes = business(path, folder)
    found, missed, forbidden, unlisted = map(len, outcomes.values())
    for name in ("missed", "forbidden", "unlisted"):
        print(f"{name}:", *(" | ".join(fact) for fact in outcomes[name]), sep="\n  ")
    _print("By the cases' lists", Score(found, found + forbidden, found, found + missed))
    _print(
        "With all unlisted facts as wrong", Score(found, found + forbidden + unlisted, found, found + missed)
    )


def report_unseen(path: Path, folder: Path) -> None:
    """Every relation is asked of every sentence. Only the labelled pair is scored, as only it is labelled."""
    wordings = WORDINGS / "fewrel_val.toml"
    tables = tomllib.loads(wordings.read_text())
    # At random, since a relation's later sentences in the file are the harder ones.
    sentences = [
        s for name in tables for s in random.Random(1).sample(named_sentences(path, name), _SENTENCES)
    ]
    corpus = write_corpus(folder / "sentences.jsonl", (document.text for document, *_ in sentences))
    gold = {(number, name, True) for number, (_, name, _, _) in enumerate(sentences)}
    predicted = set()
    for found in found_facts(corpus, folder, wordings):
        _, name, head, tail = sentences[number := int(found.doc_id)]
        symmetric = tables[found.predicate].get("symmetric", False)
        if _overlaps(found.subject, head) and _overlaps(found.object, tail):
            predicted.add((number, found.predicate, True))
        elif (
            _overlaps(found.subject, tail)
            and _overlaps(found.object, head)
            and (symmetric or found.predicate == name)
        ):
            predicted.add((number, found.predicate, symmetric))
    for name in tables:
        _print(
            name, score_sets(*({fact for fact in facts if fact[1] == name} for facts in (gold, predicted)))
        )
    _print(f"All {len(gold)}", score_sets(gold, predicted))


def named_sentences(path: Path, name: str) -> list[tuple[LabelledDocument, str, Mention, Mention]]:
    """Those of one relation whose ends both start with a capital."""
    sentences = []
    for record in _records(path):
        if f"val_{record['labels'][0]['r']}" == name:
            for entity in record["vertexSet"]:
                for mention in entity:
                    mention["type"] = "MISC"
            document, label = parse_docred(record, ""), record["labels"][0]
            head, tail = (next(m for m in document.mentions if m.cluster == label[end]) for end in "ht")
            if head.text[0].isupper() and tail.text[0].isupper():
                sentences.append((document, name, head, tail))
    return sentences


def _overlaps(mentions: list[dict[str, Any]], labelled: Mention) -> bool:
    return any(mention["start"] < labelled.end and labelled.start < mention["end"] for mention in mentions)


def report_cost(path: Path, folder: Path) -> None:
    """Ten are the first of the news relations, which news keeps busiest. Thirty add the business set."""
    news, business = ((SETS / f"{name}.toml").read_text().split("\n\n")[1:] for name in ("news", "business"))
    base = build(path, folder / "0", [])
    print(f"No relations: {base:.0f} s", flush=True)
    for tables in (news[:10], [*business, *news][:30]):
        (relations := folder / "relations.toml").write_text("\n\n".join(tables))
        count = len(tomllib.loads(relations.read_text()))
        seconds = build(path, folder / str(count), [relations])
        print(f"{count} relations: {seconds:.0f} s, {seconds / base:.2f} times", flush=True)


def report_sample(path: Path, folder: Path) -> None:
    """Random facts of the even-numbered stories, with their evidence, for a reader to judge."""
    stories = {
        story["id"]: story for story in _records(path) if int(story["id"].removeprefix("wn-")) % 2 == 0
    }
    (corpus := folder / "even.jsonl").write_text(
        "".join(json.dumps(story) + "\n" for story in stories.values())
    )
    found = list(found_facts(corpus, folder, SETS / "news.toml", SETS / "business.toml"))
    facts = list(
        {
            f.fact["fact_id"]: f for f in sorted(found, key=lambda f: (f.doc_id, str(f.spans), f.predicate))
        }.values()
    )
    texts = {row["doc_id"]: row["text"] for row in Graph(folder / "kg").table("documents").to_pylist()}
    for number, f in enumerate(random.Random(1).sample(facts, min(_SAMPLE, len(facts))), 1):
        evidence = " … ".join(
            " ".join(texts[f.doc_id][span["start"] : span["end"]].split()) for span in f.spans
        )
        print(f"{number}. {f.subject[0]['text']} | {f.predicate} | {f.object[0]['text']}\n    {evidence}")
    print(f"{len(facts)} facts; {len({f.doc_id for f in found})} of {len(stories)} stories have one")


def _records(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def _print(name: str, score: Score) -> None:
    print(f"{name}: precision {score.precision:.1%}, recall {score.recall:.1%}, F1 {score.f1:.1%}")


def main() -> None:
    reports = {
        "business": report_business,
        "unseen": report_unseen,
        "cost": report_cost,
        "sample": report_sample,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=reports)
    parser.add_argument("corpus", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        reports[args.measure](args.corpus, Path(folder))


if __name__ == "__main__":
    main()
