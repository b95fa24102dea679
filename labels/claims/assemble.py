"""Writes the files that the claim checker's recipe trains on."""

import argparse
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from kgpipe.evaluation.extraction import sentence_spans
from labels import corpus
from labels.claims.corpus import FOLDER, read_claims
from labels.claims.derived import derived_claims
from labels.claims.notation import BUNDLED, SYMMETRIC, Claim
from labels.claims.public import CORE, FEWREL, public_records
from labels.claims.wordings import PAST, read_wordings
from labels.notation import Passage
from labels.vocabulary import MEANINGS, TYPES

# Where two labels fall on one claim, the first of these counts.
_PRECEDENCE = ("stated", "ended", "denied", "uncertain", "open", "false")


def claim_record(passage: Passage, claims: Iterable[Claim], complete: Collection[str]) -> dict[str, Any]:
    marks = [mark for mark in passage.marks if mark.entity[0] != "T"]
    clusters = {entity: n for n, entity in enumerate(dict.fromkeys(mark.entity for mark in marks))}
    sentences = sentence_spans(passage.text)
    labels: dict[tuple[int, str, int], tuple[str, list[int]]] = {}
    for claim in sorted(claims, key=lambda claim: _PRECEDENCE.index(claim.status)):
        subject, target = clusters[claim.subject], clusters[claim.object]
        stating = sentences[claim.sentence - 1 : claim.sentence] if claim.sentence else []
        label = (claim.status, [span.start for span in stating])
        labels.setdefault((subject, claim.relation, target), label)
        if claim.symmetric:
            labels.setdefault((target, claim.relation, subject), label)
    free = {
        relation for (_, relation, _), (status, _) in labels.items() if "{" in relation and status != "false"
    }
    return {
        "text": passage.text,
        "mentions": [(start, end, TYPES[entity[0]], clusters[entity]) for start, end, entity in marks],
        "claims": [(*triple, *label) for triple, label in labels.items()],
        "complete": sorted({*complete, *free}),
    }


def corpus_files(data: Path, worded: Collection[str]) -> dict[str, list[dict[str, Any]]]:
    files = defaultdict(list)
    factual = [name for name in worded if name.removeprefix(PAST) in MEANINGS and name not in BUNDLED]
    for _, passage, held_out in corpus.read_passages(sorted(corpus.FOLDER.glob("written/*.txt")), data):
        if not held_out:
            files["facts"].append(claim_record(passage, derived_claims(passage, factual), factual))
    for part in ("real", "written"):
        for _, passage, held_out, claims in read_claims(sorted((FOLDER / part).glob("*.txt")), data):
            complete = [*BUNDLED, *factual] if part == "real" else BUNDLED
            record = claim_record(passage, [*claims, *derived_claims(passage, factual)], complete)
            files[f"{part}_validation" if held_out else part].append(record)
    return files


def main() -> None:
    parser = argparse.ArgumentParser("python -m labels.claims.assemble", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public corpora; the files go to its claims/")
    data = parser.parse_args().data
    wordings, folder = read_wordings(), data / "claims"
    folder.mkdir(exist_ok=True)
    relations = {
        name: {
            "says": says,
            "symmetric": name in (*SYMMETRIC, "sibling", "same_as"),
            "bundled": name in BUNDLED,
        }
        for name, says in wordings.items()
    }
    (folder / "relations.json").write_text(json.dumps(relations), "utf-8")
    public = {"fewrel": list(public_records(FEWREL, data)), "core": list(public_records(CORE, data))}
    for name, records in (corpus_files(data, wordings) | public).items():
        path = folder / f"{name}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        print(f"{path}: {len(records)} passages")


if __name__ == "__main__":
    main()
