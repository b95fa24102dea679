"""`kgpipe evaluate search`."""

import json
import sys
from pathlib import Path

from kgpipe.cli.graph_arguments import print_json
from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError

EPILOG = """\
QUESTIONS is MuSiQue, HotpotQA or 2Wiki, or your own JSON lines of {"question": ..., "doc_ids": [...]}.
The embedder is downloaded once (23 MB), and reads every passage.

example:
  kgpipe evaluate search musique.jsonl --write_text passages.jsonl
  kgpipe build --input passages.jsonl --output kg
  kgpipe evaluate search musique.jsonl --graph kg"""


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe evaluate search", "Score a graph's search beside BM25 and an embedder.", EPILOG)
    parser.add_argument(
        "questions", type=Path, metavar="QUESTIONS", help="JSON or JSON lines, gzipped or not"
    )
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--graph", metavar="DIR", help="the graph to search")
    task.add_argument(
        "--write_text", type=Path, metavar="FILE", help="pool the questions' passages as a corpus"
    )
    parser.add_argument("--no_titles", action="store_true", help="with --write_text, leave the titles out")
    parser.add_argument("--half", choices=("odd", "even"), help="score only these questions, counting from 1")
    parser.add_argument(
        "--single_hop", action="store_true", help="ask each step of MuSiQue's questions instead"
    )
    parser.add_argument("--no_embedder", action="store_true", help="leave out the systems that need it")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    args = parser.parse_args(argv)

    from kgpipe.evaluation.search_questions import pooled_documents, read_questions

    questions = read_questions(args.questions, None if args.write_text else args.half)
    if args.write_text:
        _write_corpus(args.write_text, pooled_documents(questions, not args.no_titles))
        return 0
    if args.single_hop:
        questions = [hop for question in questions for hop in question.single_hops]
    if not questions:
        raise KgpipeError(
            f"{args.questions} has no such questions. --single_hop needs MuSiQue's decompositions."
        )

    from kgpipe.evaluation.search import evaluate_search
    from kgpipe.serve.snapshot import Snapshot

    report = evaluate_search(Snapshot.open(args.graph), questions, not args.no_embedder)
    if args.json:
        print_json(report)
        return 0
    print("{questions:,} questions, {passages:,} passages\n".format(**report))
    print(f"{'':<18}" + "".join(f"{name:>11}" for name in report["systems"]["search"]))
    for system, figures in report["systems"].items():
        print(f"{system:<18}" + "".join(f"{figure:11.1f}" for figure in figures.values()))
    return 0


def _write_corpus(path: Path, texts: list[str]) -> None:
    if not texts:
        raise KgpipeError("These questions name documents and bring no passages. Give their --graph.")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.writelines(json.dumps({"id": f"p{n}", "text": text}) + "\n" for n, text in enumerate(texts))
    except OSError as error:
        raise KgpipeError(f"Cannot write {path}: {error.strerror}.") from error
    print(f"Wrote {len(texts):,} passages to {path}", file=sys.stderr)
