"""`kgpipe COMMAND`: imports the one command that was asked for, so that help is instant."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from kgpipe import __version__
from kgpipe.cli.standard_output import checked_output, report
from kgpipe.errors import KgpipeError

# Each is a module of this package with `main(argv) -> int`.
COMMANDS = {
    "build": "build a graph from a corpus, or bring it up to date",
    "relations": "check relations described in words, and try them on a text or a graph",
    "show": "sum up a graph, or say what it knows about a name",
    "search": "find the passages that answer a question",
    "paths": "say how two entities are connected",
    "query": "run SPARQL on a graph",
    "explore": "browse and correct a graph in a local web page",
    "audit": "estimate a graph's precision by judging a sample of its facts",
    "mcp": "serve a graph to an agent, by the Model Context Protocol",
    "export": "write a graph as Turtle, JSON-LD, GraphML or Neo4j CSV",
    "diff": "list what the last run added, removed and merged",
    "catalogue": "make a catalogue of known entities from Wikidata",
    "train": "train a model on labelled documents",
    "evaluate": "score extraction, linking, search or coreference chains",
}


class Parser(argparse.ArgumentParser):
    """Takes no abbreviations, since a misspelled flag is an error, and reports mistakes in one line."""

    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog=prog,
            description=description,
            epilog=epilog,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def error(self, message: str) -> NoReturn:
        raise KgpipeError(f"{message}. See `{self.prog} --help`.")


def dispatch(parser: Parser, commands: dict[str, str], module_prefix: str, argv: Sequence[str]) -> int:
    parser.epilog = "commands:\n" + "\n".join(f"  {name:<12}{text}" for name, text in commands.items())
    parser.add_argument("command", choices=commands, metavar="COMMAND", help="one of those below")
    command = parser.parse_args(argv[:1]).command
    return importlib.import_module(module_prefix + command).main(list(argv[1:]))


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("kgpipe", "Turn a corpus into a knowledge graph.")
    parser.add_argument("--version", action="version", version=f"kgpipe {__version__}")
    try:
        with checked_output():
            return dispatch(parser, COMMANDS, "kgpipe.cli.", sys.argv[1:] if argv is None else argv)
    except KgpipeError as error:
        report(str(error))
        return error.exit_code
    except KeyboardInterrupt:
        report("interrupted")
        return 130
    except BrokenPipeError:
        report(None)  # the reader, such as `head`, has all that it wants
        return 141
