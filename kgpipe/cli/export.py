"""`kgpipe export`: a graph in another tool's format."""

import contextlib
import sys
from pathlib import Path

from kgpipe.cli.graph_arguments import add_folder, add_min_confidence, add_vocabulary
from kgpipe.cli.main import Parser

_EPILOG = """\
examples:
  kgpipe export kg --format turtle --to kg.ttl.gz
  kgpipe export kg --format graphml --to kg.graphml --min_confidence 0.8
  kgpipe export kg --format neo4j --to neo4j-import
  kgpipe export kg --format parquet --no_text --to partner"""


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe export", "Write a graph in another tool's format.", _EPILOG)
    add_folder(parser)
    parser.add_argument(
        "--format",
        required=True,
        choices=("turtle", "jsonld", "graphml", "neo4j", "parquet", "spreadsheet", "shapes"),
    )
    parser.add_argument(
        "--to",
        required=True,
        metavar="PATH",
        help="a file, compressed if it ends in .gz, or - for standard output; a folder for neo4j or parquet",
    )
    add_min_confidence(parser)
    parser.add_argument(
        "--no_provenance", action="store_true", help="in turtle and jsonld, write names and bare facts alone"
    )
    parser.add_argument(
        "--no_text",
        action="store_true",
        help="leave out texts, sentences, titles, sources and carried fields",
    )
    parser.add_argument(
        "--sentences", action="store_true", help="in graphml and neo4j, quote each edge's best evidence"
    )
    add_vocabulary(parser)
    args = parser.parse_args(argv)
    if args.sentences and (args.no_text or args.format not in ("graphml", "neo4j")):
        parser.error("--sentences is for graphml and neo4j, without --no_text")
    if args.format in ("neo4j", "parquet") and args.to == "-":
        parser.error(f"{args.format} writes several files, so --to must name a folder")
    if args.vocabulary is not None and args.format not in ("turtle", "jsonld"):
        parser.error("--vocabulary applies to the formats turtle and jsonld")
    if "://" in args.to:
        parser.error("--to must be a path on this machine")

    from kgpipe.serve.exports.destination import check_destination, export_mode, replacing
    from kgpipe.serve.exports.graphml import write_graphml
    from kgpipe.serve.exports.linked_data import write_linked_data
    from kgpipe.serve.exports.neo4j import write_neo4j
    from kgpipe.serve.exports.parquet import write_graph
    from kgpipe.serve.exports.property_graph import PropertyGraph
    from kgpipe.serve.exports.selection import Selection
    from kgpipe.serve.exports.shapes import shapes_of
    from kgpipe.serve.exports.spreadsheet import write_facts
    from kgpipe.serve.exports.terms import Terms
    from kgpipe.serve.snapshot import Snapshot
    from kgpipe.text.printing import counted

    snapshot = Snapshot.open(args.folder)
    target = Path(args.to).expanduser()
    check_destination(target, snapshot)
    selection = Selection(snapshot, args.min_confidence, args.no_text)
    terms = Terms(snapshot.schema, snapshot.base_iri, args.vocabulary)
    mode = export_mode(snapshot)
    command = None
    if args.format == "neo4j":
        command = write_neo4j(PropertyGraph(selection, args.sentences), target, mode)
    elif args.format == "parquet":
        write_graph(selection, target, mode)
    else:
        with contextlib.nullcontext(sys.stdout.buffer) if args.to == "-" else replacing(target, mode) as out:
            if args.format == "graphml":
                write_graphml(PropertyGraph(selection, args.sentences), out)
            elif args.format == "spreadsheet":
                write_facts(selection, out)
            elif args.format == "shapes":
                out.write(shapes_of(snapshot.schema).encode())
            else:
                write_linked_data(selection, args.format, not args.no_provenance, terms, out)

    sys.stdout.flush()  # a failure must come before the word of success
    [(entities, facts)] = selection.rows("SELECT (SELECT count(*) FROM entities), count(*) FROM kept_facts")
    sizes = f"{counted(entities, 'entity', 'entities')} and {counted(facts, 'fact')}"
    sizes = "the shapes" if args.format == "shapes" else sizes
    print(f"Wrote {sizes} to {'standard output' if args.to == '-' else target}", file=sys.stderr)
    if command:
        print("With the server stopped, this replaces all that its database `neo4j` holds:", file=sys.stderr)
        print(command)
    return 0
