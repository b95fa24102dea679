"""`kgpipe diff`: what the last runs changed, for a person, a database or a triple store."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgpipe.cli.graph_arguments import add_vocabulary, print_lines
from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError, StorageFailure
from kgpipe.graph_layout import MANIFEST, REPORT
from kgpipe.store.manifest import parse_whole_manifest
from kgpipe.store.storage import LocalStorage, Storage, is_uri, open_storage, read_if_present
from kgpipe.text.printing import fact_in_words, printable

if TYPE_CHECKING:
    from kgpipe.serve.changes.history import History
    from kgpipe.serve.changes.triples import Batch

_FORMATS = """\
formats:
  text      for a person
  json      the same with every item, and each table's upserts and deletes
  tables    upsert/TABLE.parquet and delete/TABLE.parquet, in the folder named by --to
  sparql    a SPARQL Update
  patch     RDF Patch, as one transaction
  ntriples  deletions.nt and additions.nt, in the folder named by --to"""
_RDF = ("sparql", "patch", "ntriples")
_SIGNS = {"added": "+", "removed": "-", "edited": "~", "changed": "~", "merged": ">"}
_SHOWN = 10


def main(argv: Sequence[str]) -> int:
    parser = Parser(
        "kgpipe diff", "List what the last runs changed, or write it for another store.", _FORMATS
    )
    parser.add_argument("graph", metavar="DIR", help="the graph's folder")
    parser.add_argument("--format", choices=("text", "json", "tables", *_RDF), default="text")
    parser.add_argument(
        "--since", metavar="SNAPSHOT", help="a snapshot's number or name, or a date; 0 gives the whole graph"
    )
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"items of each kind (default: {_SHOWN}; in JSON, all); 0 for the counts alone",
    )
    parser.add_argument("--no_provenance", action="store_true", help="only the bare graph's triples")
    add_vocabulary(parser)
    parser.add_argument("--to", metavar="FOLDER", help="where the formats tables and ntriples write")
    flags = parser.parse_args(argv)
    if (flags.format in ("tables", "ntriples")) != (flags.to is not None):
        parser.error("--to goes with the formats tables and ntriples; the others go to standard output")
    if flags.to and "://" in flags.to:
        parser.error("--to must be a path on this machine")
    if flags.limit is not None and (flags.limit < 0 or flags.format not in ("text", "json")):
        parser.error("--limit takes a number from 0 up, and applies to the formats text and json")
    if flags.vocabulary is not None and flags.format not in _RDF:
        parser.error(f"--vocabulary applies to the formats {', '.join(_RDF)}")
    try:
        _diff(_open(flags.graph), flags)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StorageFailure(f"Cannot compare the snapshots of {flags.graph}: {error}.") from error
    return 0


def _open(folder: str) -> Storage:
    if not is_uri(folder):
        root = os.path.expanduser(folder.removeprefix("file://"))
        if not os.path.isdir(root):
            raise KgpipeError(f"{folder} is not a folder. Name the --output of a build.")
        return LocalStorage(root)
    return open_storage(folder)


def _diff(storage: Storage, flags: argparse.Namespace) -> None:
    from kgpipe.serve.changes.history import History
    from kgpipe.serve.changes.rows import compare
    from kgpipe.serve.changes.tables import tables_as_json, write_tables

    if (data := read_if_present(storage, MANIFEST)) is None:
        raise KgpipeError(f"There is no graph in {storage.root}. Name the --output of a build.")
    history = History.since(storage, parse_whole_manifest(data, storage.root), flags.since)
    if b'"status": "unchanged"' in (read_if_present(storage, REPORT) or b"") and flags.since is None:
        print("The last run changed nothing. This is the last one that did.", file=sys.stderr)

    if flags.format == "text":
        print_lines(_in_words(compare(history, _SHOWN if flags.limit is None else flags.limit)))
    elif flags.format == "json" and flags.limit is not None:
        print(json.dumps(compare(history, flags.limit), indent=1))
    elif flags.format == "json":
        print(json.dumps(compare(history, None), indent=1).removesuffix("\n}"), end=',\n "tables": ')
        sys.stdout.writelines(tables_as_json(history))
        print("\n}")
    elif flags.format == "tables":
        tables = write_tables(history, *_destination(flags))["tables"].values()
        upserts, deletes = (sum(table[action] for table in tables) for action in ("upsert", "delete"))
        heading = _heading(history.start, history.manifest["snapshot"])
        print(f"{heading}: {upserts:,} to upsert, {deletes:,} to delete", file=sys.stderr)
    else:
        _write_rdf(history, flags)


def _destination(flags: argparse.Namespace) -> tuple[Path, int]:
    """The folder, and its files' permissions."""
    from kgpipe.serve.exports.destination import check_destination, export_mode
    from kgpipe.serve.snapshot import Snapshot

    snapshot = Snapshot.open(flags.graph)
    check_destination(folder := Path(flags.to).expanduser(), snapshot)
    return folder, export_mode(snapshot)


def _write_rdf(history: "History", flags: argparse.Namespace) -> None:
    from kgpipe.schema import Schema
    from kgpipe.serve.changes.triples import TripleFeed
    from kgpipe.serve.exports.destination import replacing
    from kgpipe.serve.exports.terms import Terms

    manifest = history.manifest
    terms = Terms(Schema.from_manifest(manifest), manifest["options"]["base_iri"], flags.vocabulary)
    feed = TripleFeed(history, terms, not flags.no_provenance)
    if flags.format == "sparql":
        sys.stdout.buffer.writelines(_sparql(feed.update()))
        return
    batches = feed.batches()
    if history.start is None and manifest["snapshot"]["number"] > 1:
        print("This deletes nothing, so apply it to an empty store, or use --format sparql.", file=sys.stderr)
    if flags.format == "patch":
        sys.stdout.buffer.writelines(_patch(batches))
        return
    folder, mode = _destination(flags)
    with (
        replacing(folder / "additions.nt", mode) as additions,
        replacing(folder / "deletions.nt", mode) as deletions,
    ):
        for is_added, lines in batches:
            (additions if is_added else deletions).writelines(lines)


def _heading(start: Mapping[str, Any] | None, end: Mapping[str, Any]) -> str:
    earlier = f"snapshot {start['number']}" if start else "an empty graph"
    return f"From {earlier} to snapshot {end['number']} ({end['created']})"


def _in_words(changes: Mapping[str, Any]) -> Iterator[str]:
    yield _heading(changes["from"], changes["to"])
    for table in ("documents", "entities", "facts"):
        kinds = {
            kind: change for kind, change in changes[table].items() if change["count"] or kind != "changed"
        }
        counts = ", ".join(f"{change['count']:,} {kind}" for kind, change in kinds.items())
        yield f"\n{table.capitalize()}: {counts}"
        for kind, change in kinds.items():
            yield from (f"  {_SIGNS[kind]} {printable(_item(table, kind, item))}" for item in change["items"])
            if change["items"] and (more := change["count"] - len(change["items"])):
                yield f"  {_SIGNS[kind]} and {more:,} more"


def _item(table: str, kind: str, item: Any) -> str:
    """After an erasure, only the ids of removed rows are known."""
    if table == "documents":
        return item
    if table == "facts":
        words = item["subject"], item["predicate_label"], item["object"]
        return item["fact_id"] if None in words else fact_in_words(*words)
    if kind == "merged":
        old = f"{item['old_name']} ({item['old_id']})" if item["old_name"] else item["old_id"]
        return f"{old} merged into {item['new_name']} ({item['new_id']})"
    return f"{item['name']} ({item['type']}, {item['entity_id']})" if item["name"] else item["entity_id"]


def _sparql(operations: Iterable["Batch | str"]) -> Iterator[bytes]:
    for number, operation in enumerate(operations):
        yield b";\n" * bool(number)
        if isinstance(operation, str):
            yield f"{operation}\n".encode()
        else:
            yield (b"INSERT" if operation.is_added else b"DELETE") + b" DATA {\n"
            yield from operation.lines
            yield b"}\n"


def _patch(batches: Iterable["Batch"]) -> Iterator[bytes]:
    yield b"TX .\n"
    for is_added, lines in batches:
        yield from ((b"A " if is_added else b"D ") + line for line in lines)
    yield b"TC .\n"
