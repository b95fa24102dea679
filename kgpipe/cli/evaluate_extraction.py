"""`kgpipe evaluate extraction`."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError
from kgpipe.evaluation.corpora.dwie import parse_dwie
from kgpipe.evaluation.corpora.knowledgenet import parse_knowledgenet
from kgpipe.evaluation.mapped import MappedDocument, score_mapped
from kgpipe.extract.device import DEVICES, resolve_device
from kgpipe.labelled.document import LabelledDocument, leave_out
from kgpipe.labelled.readers import parse_record, read_labelled
from kgpipe.records import Extraction
from kgpipe.schema import Schema

Scored = LabelledDocument | MappedDocument


def main(argv: list[str]) -> int:
    args = _parse(argv)
    documents = read_labelled(args.labels, partial(_parse_record, fold=args.fold))
    documents = list(filter(None, documents))[args.start : args.stop]
    if not documents:
        raise KgpipeError(f"--start, --stop and --fold select no document of {args.labels}.")
    if len(set(map(type, documents))) > 1:
        raise KgpipeError(f"{args.labels} mixes the labels of several corpora. Score each by itself.")
    if args.write_text:
        _write_text(documents, args.write_text)
        return 0
    if all(isinstance(d, LabelledDocument) and not d.mentions for d in documents):
        raise KgpipeError(
            f"{args.labels} has no labels to score against. To learn how accurate a graph of these documents "
            "is, judge a sample of its facts with `kgpipe audit DIR`."
        )
    training = [document for path in args.train for document in read_labelled(path)]

    from kgpipe.evaluation.extraction import score_extractions, without_job_titles

    if args.graph:
        from kgpipe.evaluation.built import built_extractions

        schema, extractions = built_extractions(args.graph, documents)
    else:
        schema, extractions = _extract(documents, args)
    if isinstance(documents[0], MappedDocument):
        scores = score_mapped(documents, extractions)
    else:
        if unknown := set(args.not_labelled_in) - schema.relations.keys():
            raise KgpipeError(
                f"--not_labelled_in names {', '.join(sorted(unknown))}, which the schema lacks."
            )
        documents = [leave_out(document, schema, args.not_labelled_in) for document in documents]
        scores = score_extractions([without_job_titles(d, schema) for d in documents], extractions, training)
    if args.json:
        print(json.dumps(scores, indent=1))
    else:
        print("\n".join(f"{name:<26}{'-' if value is None else value:>8}" for name, value in scores.items()))
    return 0


def _parse_record(record: dict[str, Any], doc_id: str, fold: int | None) -> Scored | None:
    if fold is not None and record.get("fold") != fold:
        return None
    if "facts" in record and "annotated" in record:
        return parse_knowledgenet(record)
    if "entities" in record and "relations" in record and "mentions" not in record:
        return parse_dwie(record)
    return parse_record(record, doc_id)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "kgpipe evaluate extraction", "Score a model or a built graph against labelled documents."
    )
    parser.add_argument("labels", type=Path, help="JSON Lines, DocRED, PubTator, KnowledgeNet or DWIE")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", default="fast", help="the model to score (default: fast)")
    source.add_argument("--graph", type=Path, metavar="DIR", help="score a graph built from these documents")
    source.add_argument("--write_text", type=Path, metavar="JSONL", help="write them as input for a build")
    parser.add_argument("--train", type=Path, nargs="+", default=[], help="training labels, for Ign F1")
    parser.add_argument("--start", type=int, help="the first document, counted from 0")
    parser.add_argument("--stop", type=int, help="the document to stop before")
    parser.add_argument("--fold", type=int, help="of KnowledgeNet, only this fold")
    parser.add_argument(
        "--not_labelled_in", nargs="+", default=[], metavar="RELATION", help="relations to leave unscored"
    )
    parser.add_argument("--min_confidence", type=float, help="default: the model's own")
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--reference", action="store_true", help="on a CPU, use PyTorch in float32, not int8")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    if args.min_confidence is not None and not 0 <= args.min_confidence <= 1:
        parser.error("--min_confidence must lie between 0 and 1")
    if args.graph and (args.min_confidence is not None or args.reference):
        parser.error("a graph is scored as it was built, so --min_confidence and --reference do not apply")
    return args


def _extract(documents: list[Scored], args: argparse.Namespace) -> tuple[Schema, list[Extraction]]:
    from rich.console import Console
    from rich.progress import track

    from kgpipe.evaluation.extraction import as_built
    from kgpipe.extract.extractor import Predictor
    from kgpipe.extract.model.folder import read_model_info

    info = read_model_info(args.model)
    predictor = Predictor.load(info, resolve_device(args.device), reference=args.reference)
    threshold = info.min_confidence if args.min_confidence is None else args.min_confidence
    batches = [documents[start : start + 32] for start in range(0, len(documents), 32)]
    return info.schema, [
        as_built(extraction, info.schema, threshold)
        for batch in track(
            batches, "Extracting", console=Console(stderr=True), disable=not sys.stderr.isatty()
        )
        for extraction in predictor.extract([document.text for document in batch])
    ]


def _write_text(documents: list[Scored], path: Path) -> None:
    # Ids are positions, since titles may repeat.
    lines = (
        json.dumps({"id": str(n), "title": d.doc_id, "text": d.text}) + "\n" for n, d in enumerate(documents)
    )
    try:
        path.write_text("".join(lines), "utf-8")
    except OSError as error:
        raise KgpipeError(f"Cannot write {path}: {error.strerror}.") from error
