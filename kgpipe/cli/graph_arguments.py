"""Arguments that the commands which read a graph have in common."""

import argparse
import dataclasses
import io
import json
import sys
from collections.abc import Iterable


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the --output folder of a build")


def add_min_confidence(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min_confidence",
        type=probability,
        default=0.0,
        metavar="P",
        help="leave out facts below this confidence, from 0 to 1",
    )


def add_vocabulary(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vocabulary", metavar="TERMS.ttl", help="write RDF in the terms that this maps ours to"
    )


def add_limit(parser: argparse.ArgumentParser, things: str, default: int) -> None:
    parser.add_argument(
        "--limit",
        type=positive_count,
        default=default,
        metavar="N",
        help=f"most {things} to print ({default})",
    )


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json"), default="table", help="default: table")


def add_embedder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embedder",
        action="store_true",
        help="search by meaning too: downloads a model of 23 MB, and embeds each passage once",
    )


def add_query_limits(parser: argparse.ArgumentParser, seconds: float) -> None:
    parser.add_argument(
        "--timeout",
        type=_limit,
        default=seconds,
        metavar="SECONDS",
        help=f"stop a query then (default: {seconds or 'never'})",
    )
    parser.add_argument(
        "--max_memory",
        type=_limit,
        default=1.0,
        metavar="GB",
        help="stop a query that takes more (default: 1); 0 for no limit",
    )


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, default=dataclasses.asdict))


def print_lines(lines: Iterable[str]) -> None:
    tolerate_narrow_terminal_encoding()
    for line in lines:
        print(line)


def tolerate_narrow_terminal_encoding() -> None:
    """A name that the terminal's encoding lacks is spelled out, instead of ending the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def positive_count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def probability(text: str) -> float:
    try:
        if 0 <= (value := float(text)) <= 1:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.8")


def _limit(text: str) -> float:
    try:
        if (value := float(text)) >= 0:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up, such as 30")
