"""`kgpipe paths`: how two entities are connected."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgpipe.cli.graph_arguments import add_folder, add_format, add_limit, print_json, print_lines
from kgpipe.cli.main import Parser
from kgpipe.text.printing import fact_in_words, printable

if TYPE_CHECKING:
    from kgpipe.serve.browse.terminal import Style
    from kgpipe.serve.paths import Path


def main(argv: list[str]) -> int:
    parser = Parser(
        "kgpipe paths",
        "Say how two entities are connected, with a sentence for each step.",
        'example:\n  kgpipe paths kg "Pierre Curie" Poland',
    )
    add_folder(parser)
    parser.add_argument("names", nargs=2, metavar="NAME", help="any name of an entity, or its id")
    add_limit(parser, "paths", 3)
    add_format(parser)
    args = parser.parse_intermixed_args(argv)

    from kgpipe.serve.browse.terminal import Style
    from kgpipe.serve.retrieval import Retrieval
    from kgpipe.serve.snapshot import Snapshot

    first, last = args.names
    paths = Retrieval(Snapshot.open(args.folder)).paths(first, last, args.limit)
    if args.format == "json":
        print_json(paths)
    else:
        style = Style.of(sys.stdout)
        print_lines(line for rank, path in enumerate(paths, 1) for line in _lines(rank, path, style))
    if not paths:
        print(printable(f"No facts or sentences connect {first} and {last}."), file=sys.stderr)
    return 0


def _lines(rank: int, path: "Path", style: "Style") -> Iterator[str]:
    if rank > 1:
        yield ""
    yield style.bold(printable(" › ".join(entity.name for entity in path.entities)))
    for step in path.steps:
        if step.relation:
            fact = fact_in_words(step.subject.name, step.relation, step.object.name)
            yield f"  {step.confidence:.2f}  {fact}"
        else:
            yield printable(f"     ~  {step.subject.name} and {step.object.name} share a sentence")
        yield style.indented(printable(f"“{step.sentence}”"))
        yield style.dim(
            style.indented(printable(f"{step.title} ({step.doc_id})" if step.title else step.doc_id))
        )
