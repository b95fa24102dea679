"""`kgpipe relations`: checks relations described in words, and tries them on some text."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from kgpipe.cli.graph_arguments import add_format, positive_count, print_json, print_lines
from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError
from kgpipe.extract.device import DEVICES, resolve_device
from kgpipe.records import Document, Extraction
from kgpipe.text.printing import counted, fact_in_words, period_in_words, printable

if TYPE_CHECKING:
    from kgpipe.evaluation.trial import Finding
    from kgpipe.extract.described.examples import Scored
    from kgpipe.extract.described.relation_set import Extract, RelationSet
    from kgpipe.schema import Schema
    from kgpipe.serve.browse.database import Database
    from kgpipe.serve.browse.terminal import Style

_EPILOG = """\
examples:
  kgpipe relations mine.toml --text "Keel Bank gave Vesk Foods a loan."
  kgpipe relations mine.toml --graph kg --containing loan
  kgpipe relations business        # its wordings, and the file to copy"""


def main(argv: list[str]) -> int:
    args = _parser().parse_intermixed_args(argv)

    from rich.console import Console
    from rich.progress import track

    from kgpipe.evaluation.trial import sample_graph, try_relations
    from kgpipe.extract.described.files import SETS, read_sources
    from kgpipe.extract.described.relation_set import RelationSet
    from kgpipe.pipeline.files import read_named_file
    from kgpipe.serve.browse.database import Database
    from kgpipe.serve.browse.terminal import Style
    from kgpipe.serve.snapshot import Snapshot

    if args.graph and args.model:
        raise KgpipeError("A graph has its mentions already, so --model does not apply. Leave it out.")
    db = Database(Snapshot.open(args.graph)) if args.graph else None
    model = db.snapshot.manifest["options"]["model"] if db else args.model or "fast"
    sources = read_sources(args.relations, partial(read_named_file, local_files={}))
    relations = RelationSet.read(sources, _model_schema(db, model))
    if unknown := [name for name in args.relation if name not in relations.definitions]:
        raise KgpipeError(
            printable(f"--relation {unknown[0]} is not one of {', '.join(relations.definitions)}.")
        )
    names = list(dict.fromkeys(args.relation or relations.definitions))
    device = resolve_device(args.device)
    extract = _extractor(model, device)
    if db:
        samples = sample_graph(db, args.limit, args.containing)
    else:
        documents = _documents(args)
        found = extract([document.text for document in documents])
        samples = [(document, each.mentions) for document, each in zip(documents, found, strict=True)]
    if not samples and (args.graph or args.input):
        having = f" has {args.containing!r}" if args.containing else " could be read"
        raise KgpipeError(printable(f"No document of {args.graph or ', '.join(args.input)}{having}."))

    scored: dict[str, list[Scored]] = {}
    findings: list[Finding] = []
    with_examples = [
        name for name in names if relations.definitions[name].right + relations.definitions[name].wrong
    ]
    if samples or with_examples:
        from kgpipe.extract.claims.reader import ClaimReader

        reader = ClaimReader(device)
        relations = relations.fitted_to(scored := relations.score_examples(with_examples, extract, reader))
        quiet = not sys.stderr.isatty()
        for sample in track(samples, "Reading", console=Console(stderr=True), transient=True, disable=quiet):
            findings += try_relations(reader, relations, names, sample)
    findings.sort(key=lambda finding: -finding.confidence)
    results = {
        name: _result(relations, name, scored.get(name, ()), findings, args.near_misses) for name in names
    }
    if args.format == "json":
        print_json({"documents": len(samples), "relations": results})
        return 0
    print_lines(_lines(results, relations, len(samples), Style.of(sys.stdout)))
    if not samples:
        print_lines(
            f"{source.name} is the file {SETS[source.name]}" for source in sources if source.name in SETS
        )
        print("To try them, add --text, --input or --graph.", file=sys.stderr)
    return 0


def _parser() -> Parser:
    parser = Parser(
        "kgpipe relations",
        "Check relations described in words, and print their hits and near misses. It writes nothing.",
        _EPILOG,
    )
    parser.add_argument("relations", nargs="+", metavar="FILE_OR_SET", help="TOML files, business or news")
    on = parser.add_mutually_exclusive_group()
    on.add_argument("--text", action="append", help="try them on this text; may be repeated")
    on.add_argument("--input", action="append", metavar="PATH", help="on the first documents of a corpus")
    on.add_argument("--graph", metavar="DIR", help="on a sample of a graph's documents")
    parser.add_argument("--limit", type=positive_count, default=50, metavar="N", help="most documents (50)")
    parser.add_argument("--containing", default="", metavar="WORDS", help="only documents that have these")
    parser.add_argument("--relation", action="append", default=[], metavar="NAME", help="only this one")
    parser.add_argument(
        "--near_misses", type=positive_count, default=5, metavar="N", help="most to print for a relation (5)"
    )
    parser.add_argument("--model", help="the one that finds the names (default: fast)")
    parser.add_argument("--device", choices=DEVICES, default="auto", help="default: auto")
    add_format(parser)
    return parser


def _model_schema(db: "Database | None", model: str) -> "Schema":
    from kgpipe.pipeline.models import open_model
    from kgpipe.schema import Schema

    if db is None:
        return open_model(model).schema
    return Schema(
        db.schema.types, {name: each for name, each in db.schema.relations.items() if not each.says}
    )


def _extractor(model: str, device: str) -> "Extract":
    """It loads the model only if there is a text for it."""
    from kgpipe.extract.extractor import Extractor
    from kgpipe.pipeline.models import local_model

    load = cache(lambda: Extractor(local_model(model), device))

    def extract(texts: Sequence[str]) -> list[Extraction]:
        return load().extract(texts) if texts else []

    return extract


def _documents(args: argparse.Namespace) -> list[Document]:
    from kgpipe.pipeline.files import InputFiles, split_group
    from kgpipe.read import ReadOptions, find_files, read_shard
    from kgpipe.text.decoding import replace_surrogates

    if not args.input:
        return [Document("", "", replace_surrogates(text)) for text in args.text or ()]
    records = (
        record
        for file in find_files(args.input, InputFiles()).files
        for shards in split_group([file], ReadOptions())
        for shard in shards
        for record in read_shard(shard, InputFiles(), ReadOptions())
    )
    wanted = (r for r in records if isinstance(r, Document) and args.containing.lower() in r.text.lower())
    return list(islice(wanted, args.limit))


def _result(
    relations: "RelationSet", name: str, scored: Sequence["Scored"], findings: Sequence["Finding"], most: int
) -> dict[str, Any]:
    threshold, own = relations.thresholds()[name], [each for each in findings if each.predicate == name]
    return {
        "says": relations.definitions[name].says,
        "min_confidence": threshold,
        "examples": [
            vars(each.example)
            | {
                "right": each.is_right,
                "confidence": round(each.score, 4),
                "misjudged": each.is_misjudged(threshold),
            }
            for each in scored
        ],
        "hits": [each for each in own if not each.missed],
        "near_misses": [each for each in own if each.missed][:most],
    }


def _lines(
    results: Mapping[str, Mapping[str, Any]], relations: "RelationSet", documents: int, style: "Style"
) -> Iterator[str]:
    for name, result in results.items():
        relation = relations.schema.relations[name]
        if documents and not (result["examples"] or result["hits"] or result["near_misses"]):
            continue
        says = " or ".join(f"“{says}”" for says in result["says"])
        yield style.bold(printable(name)) + printable(f"  {says}, from {result['min_confidence']:.2f}")
        for example in result["examples"]:
            words = fact_in_words(example["subject"], relation.label, example["object"])
            kind, note = "right" if example["right"] else "wrong", style.warning("  [misjudged]")
            yield f"  {kind} {example['confidence']:.2f}  {words}" + note * example["misjudged"]
            yield style.dim(style.indented(printable(f"“{' '.join(example['text'].split())}”")))
        for each in (*result["hits"], *result["near_misses"]):
            words = fact_in_words(each.subject, relation.label, each.object)
            note = each.missed or period_in_words(each.ended, each.valid_from, each.valid_to, relation.event)
            kind = "miss" if each.missed else "hit"
            yield f"  {kind:<5} {each.confidence:.2f}  {words}" + f"  [{note}]" * bool(note)
            yield style.dim(
                style.indented(printable(f"“{each.text}”" + f" ({each.doc_id})" * bool(each.doc_id)))
            )
        yield from [""] * bool(documents)
    if documents:
        hits = sum(len(result["hits"]) for result in results.values())
        without = ", ".join(name for name, result in results.items() if not result["hits"])
        yield printable(
            f"{counted(hits, 'hit')} in {counted(documents, 'document')}"
            + f"; none for {without}" * bool(without)
        )
