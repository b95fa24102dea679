"""Writes the corpus, and KnowledgeNet, as the files that the bundled recipes train on."""

import argparse
import gzip
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from kgpipe import Extractor
from kgpipe.evaluation.corpora.knowledgenet import parse_knowledgenet
from labels.corpus import FOLDER, read_passages
from labels.records import label_record
from labels.web import web_record, with_named_subjects


def corpus_files(data: Path) -> dict[str, list[dict[str, Any]]]:
    files = defaultdict(list)
    for part, pattern in (("real", "*.jsonl"), ("written", "*.txt")):
        for name, passage, held_out in read_passages(sorted((FOLDER / part).glob(pattern)), data):
            files[f"{part}_validation" if held_out else part].append(label_record(name, passage))
    return files


def web_files(data: Path, model: str) -> dict[str, list[dict[str, Any]]]:
    with gzip.open(data / "knowledgenet/folds_1_to_3.jsonl.gz") as lines:
        records = list(map(json.loads, lines))
    extractor, files = Extractor(model), {}
    for name, folds in (("web", (1, 2)), ("web_validation", (3,))):
        sentences = [parse_knowledgenet(record) for record in records if record["fold"] in folds]
        sentences = [sentence for sentence in sentences if sentence.annotated]
        if name == "web":
            sentences = list(with_named_subjects(sentences))
        found = extractor.extract([sentence.text for sentence in sentences])
        files[name] = [record for record in map(web_record, sentences, found) if record["mentions"]]
    return files


def main() -> None:
    parser = argparse.ArgumentParser("python -m labels.assemble", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder of public corpora; the files go to its assembled/"
    )
    parser.add_argument("--model", required=True, help="finds the names that KnowledgeNet does not mark")
    args = parser.parse_args()
    (args.data / "assembled").mkdir(exist_ok=True)
    for name, records in (corpus_files(args.data) | web_files(args.data, args.model)).items():
        path = args.data / "assembled" / f"{name}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        print(f"{path}: {len(records)} passages")


if __name__ == "__main__":
    main()
