"""`kgpipe search`: the passages that answer a question."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgpipe.cli.graph_arguments import (
    add_embedder,
    add_folder,
    add_format,
    add_limit,
    print_json,
    print_lines,
)
from kgpipe.cli.main import Parser
from kgpipe.text.printing import fact_in_words, printable

if TYPE_CHECKING:
    from kgpipe.serve.browse.terminal import Style
    from kgpipe.serve.search.hits import Hit


def main(argv: list[str]) -> int:
    parser = Parser(
        "kgpipe search",
        "Find the passages that answer a question, following entities from one document to the next.",
        'example:\n  kgpipe search kg "Where was the husband of Marie Curie born?"',
    )
    add_folder(parser)
    parser.add_argument("question", nargs="+", metavar="QUESTION", help="in words")
    add_limit(parser, "passages", 5)
    add_format(parser)
    add_embedder(parser)
    args = parser.parse_intermixed_args(argv)

    from kgpipe.serve.browse.terminal import Style
    from kgpipe.serve.retrieval import Retrieval
    from kgpipe.serve.snapshot import Snapshot

    hits = Retrieval(Snapshot.open(args.folder), args.embedder).search(" ".join(args.question), args.limit)
    if args.format == "json":
        print_json(hits)
    else:
        style = Style.of(sys.stdout)
        print_lines(line for rank, hit in enumerate(hits, 1) for line in _lines(rank, hit, style))
    if not hits:
        print("No passage has a word of the question. --embedder compares meanings too.", file=sys.stderr)
    return 0


def _lines(rank: int, hit: "Hit", style: "Style") -> Iterator[str]:
    if rank > 1:
        yield ""
    name = f"{hit.title} ({hit.doc_id})" if hit.title else hit.doc_id
    yield f"{rank:>2} {hit.score:.2f} {style.bold(printable(name))} {style.dim(f'[{hit.start}:{hit.end}]')}"
    yield style.indented(printable(" ".join(hit.text.split())))
    for link in hit.chain:
        if link.doc_id is None:
            words = f"from {link.name}, in the question"
        else:
            fact = link.fact and fact_in_words(link.fact.subject, link.fact.relation, link.fact.object)
            words = f"via {link.name}, in {link.doc_id}" + (f": {fact}" if fact else "")
        yield style.dim(style.indented(printable(words)))
