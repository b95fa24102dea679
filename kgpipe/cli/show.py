"""`kgpipe show`: a graph in figures, or what it knows about one name."""

import sys

from kgpipe.cli.graph_arguments import add_folder, add_format, add_min_confidence, print_json, print_lines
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
    add_format(parser)
    args = parser.parse_intermixed_args(argv)
    if args.limit < 0:
        parser.error("--limit must be 0 or more")
    if not args.name and (args.relation or args.min_confidence):
        parser.error("--relation and --min_confidence choose among one entity's facts, so give a NAME")

    from kgpipe.serve.browse import terminal
    from kgpipe.serve.browse.database import Database
    from kgpipe.serve.browse.facts import Filter
    from kgpipe.serve.browse.overview import overview
    from kgpipe.serve.browse.report import entity_report
    from kgpipe.serve.snapshot import Snapshot

    db = Database(Snapshot.open(args.folder))
    style = terminal.Style.of(sys.stdout)
    name, limit = " ".join(args.name), min(args.limit or sys.maxsize, 2**62)
    only = Filter(args.min_confidence, args.relation and terminal.find_relation(db.schema, args.relation))
    if args.format == "table":
        lines = (
            terminal.describe_name(db, name, only, limit, style)
            if args.name
            else terminal.describe_graph(db, style)
        )
        print_lines(list(lines))
    elif args.name:
        entity, *namesakes = terminal.find_entities(db, name)
        print_json(entity_report(db, entity, only, limit) | {"namesakes": namesakes})
    else:
        print_json(overview(db, 10))
    return 0
