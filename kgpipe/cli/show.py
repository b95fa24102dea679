"""`kgpipe show`: a graph in figures, or what it knows about one name."""

import sys

from kgpipe.cli.graph_arguments import add_folder, add_min_confidence, tolerate_narrow_terminal_encoding
from kgpipe.cli.main import Parser


def main(argv: list[str]) -> int:
    parser = Parser(
        "kgpipe show",
        "Sum up a graph, or say what it knows about a name, with the sentence behind each fact.",
        'examples:\n  kgpipe show kg\n  kgpipe show kg "Marie Curie" --min_confidence 0.8',
    )
    add_folder(parser)
    parser.add_argument("name", nargs="*", metavar="NAME", help="any name of an entity, or its id")
    add_min_confidence(parser)
    parser.add_argument("--relation", help="only this relation, by its id or label: P17, country")
    parser.add_argument(
        "--limit", type=int, default=50, metavar="N", help="most facts to print (50); 0 for all"
    )
    args = parser.parse_intermixed_args(argv)
    if args.limit < 0:
        parser.error("--limit must be 0 or more")
    if not args.name and (args.relation or args.min_confidence):
        parser.error("--relation and --min_confidence choose among one entity's facts, so give a NAME")

    from kgpipe.serve.browse import terminal
    from kgpipe.serve.browse.database import Database
    from kgpipe.serve.browse.facts import Filter
    from kgpipe.serve.snapshot import Snapshot

    db = Database(Snapshot.open(args.folder))
    style = terminal.Style.of(sys.stdout)
    if args.name:
        predicate = args.relation and terminal.find_relation(db.schema, args.relation)
        only = Filter(args.min_confidence, predicate)
        lines = terminal.describe_name(
            db, " ".join(args.name), only, min(args.limit or sys.maxsize, 2**62), style
        )
    else:
        lines = terminal.describe_graph(db, style)
    tolerate_narrow_terminal_encoding()
    print(*lines, sep="\n")
    return 0
