"""`kgpipe query`: SPARQL on a graph."""

import io
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kgpipe.cli.graph_arguments import add_folder, add_query_limits, tolerate_narrow_terminal_encoding
from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError

if TYPE_CHECKING:
    from kgpipe.serve.sparql.store import Solutions

_EPILOG = """\
These prefixes are built in: rdf rdfs xsd owl skos prov dcterms schema wd wdt,
kg (our vocabulary), and entity, fact and document (this graph's ids).

examples:
  kgpipe query kg 'SELECT ?who ?where { ?p wdt:P19/rdfs:label ?where ; rdfs:label ?who }'
  kgpipe query kg - --format csv < births.rq"""


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe query", "Run a SPARQL 1.1 query on a graph.", _EPILOG)
    add_folder(parser)
    parser.add_argument("sparql", metavar="SPARQL", help="the query, or - to read it from standard input")
    parser.add_argument(
        "--format",
        choices=("table", "csv", "spreadsheet", "json", "turtle"),
        help="default: table, or turtle for CONSTRUCT; spreadsheet is CSV in which no text becomes a formula",
    )
    add_query_limits(parser, seconds=0)
    parser.add_argument(
        "--no_service", action="store_true", help="refuse a query that would ask another host"
    )
    args = parser.parse_args(argv)

    from kgpipe.cli.watchdog import Watchdog
    from kgpipe.serve.snapshot import Snapshot
    from kgpipe.serve.sparql.errors import check_syntax
    from kgpipe.serve.sparql.service import refuse_service
    from kgpipe.serve.sparql.store import SparqlStore

    store = SparqlStore(Snapshot.open(args.folder), notify=lambda message: print(message, file=sys.stderr))
    query = (
        sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape") if args.sparql == "-" else args.sparql
    )
    with Watchdog() as watchdog:
        watchdog.limit(args.timeout, args.max_memory)
        if args.no_service:
            refuse_service(query, store.prefixes)
        check_syntax(query, store.prefixes)  # before a load that may take minutes
        watchdog.limit(0, 0)  # a load that was stopped each time would never reach the cache
        store.load()
        watchdog.limit(args.timeout, args.max_memory)
        _print(store.query(query), args.format, store.prefixes)
    return 0


def _print(result: "Solutions | bool", format_name: str | None, prefixes: Mapping[str, str]) -> None:
    from kgpipe.serve.sparql import results
    from kgpipe.text.printing import counted

    if not isinstance(result, bool) and result.are_triples and format_name in (None, "turtle"):
        results.write_turtle(result, prefixes, sys.stdout)
    elif format_name == "turtle":
        raise KgpipeError("Only CONSTRUCT and DESCRIBE give triples. Choose another --format.")
    elif format_name in (None, "table"):
        tolerate_narrow_terminal_encoding()
        rows = results.write_table(result, prefixes, sys.stdout)
        if not isinstance(result, bool):
            sys.stdout.flush()
            print(f"({counted(rows, 'row')})", file=sys.stderr)
    elif format_name == "csv":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        results.write_csv(result, sys.stdout)
    elif format_name == "spreadsheet":
        results.write_spreadsheet(result, sys.stdout.buffer)
    else:
        results.write_json(result, sys.stdout)
