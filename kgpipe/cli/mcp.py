"""`kgpipe mcp`: a graph's tools for an agent."""

from kgpipe.cli.graph_arguments import add_embedder, add_folder, add_query_limits
from kgpipe.cli.main import Parser

_EPILOG = """\
A client starts it. Add this to the client's configuration, with full paths:
  {"mcpServers": {"kg": {"command": "/path/to/kgpipe", "args": ["mcp", "/path/to/kg"]}}}"""


def main(argv: list[str]) -> int:
    parser = Parser(
        "kgpipe mcp",
        "Serve the tools search, entity, paths and sparql by the Model Context Protocol,\n"
        "on standard input and output.",
        _EPILOG,
    )
    add_folder(parser)
    add_embedder(parser)
    add_query_limits(parser, seconds=10)
    args = parser.parse_args(argv)

    from kgpipe.serve.mcp.server import GraphServer
    from kgpipe.serve.mcp.sparql import Limits

    GraphServer(args.folder, Limits(args.timeout, args.max_memory), args.embedder).run("stdio")
    return 0
