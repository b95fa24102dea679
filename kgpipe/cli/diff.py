"""`kgpipe diff`: what the last run changed, for a person or for a triple store."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError, StorageFailure
from kgpipe.store.manifest import MANIFEST, REPORT, Manifest, parse_whole_manifest
from kgpipe.store.storage import LocalStorage, Storage, is_uri, open_storage, read_if_present
from kgpipe.text.printing import fact_in_words, printable

_FORMATS = """\
formats:
  text      for a person
  json      the same, with every item
  sparql    a SPARQL Update: DELETE DATA, then INSERT DATA
  patch     RDF Patch, as one transaction
  ntriples  deletions.nt and additions.nt, in the folder named by --to"""
_SIGNS = {"added": "+", "removed": "-", "edited": "~", "merged": ">"}
_SHOWN = 10

Changes = Iterable[tuple[bool, list[bytes]]]


def main(argv: Sequence[str]) -> int:
    parser = Parser("kgpipe diff", "List what the last run added, removed and merged.", _FORMATS)
    parser.add_argument("graph", metavar="DIR", help="the graph's folder")
    parser.add_argument("--format", choices=("text", "json", "sparql", "patch", "ntriples"), default="text")
    parser.add_argument(
        "--since", metavar="SNAPSHOT", help="a kept snapshot's number or name; 0 is the empty graph"
    )
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"items of each kind (default: {_SHOWN}; in JSON, all); 0 for the counts alone",
    )
    parser.add_argument("--no_provenance", action="store_true", help="only the bare graph's triples")
    parser.add_argument("--to", metavar="FOLDER", help="where --format ntriples writes")
    flags = parser.parse_args(argv)
    if (flags.format == "ntriples") != (flags.to is not None):
        parser.error("--format ntriples and --to go together; other formats go to standard output")
    if flags.limit is not None and (flags.limit < 0 or flags.format not in ("text", "json")):
        parser.error("--limit takes a number from 0 up, and applies to the formats text and json")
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
    from kgpipe.serve.changes.rows import compare, earlier_manifest
    from kgpipe.serve.changes.triples import changed_triples

    if (data := read_if_present(storage, MANIFEST)) is None:
        raise KgpipeError(f"There is no graph in {storage.root}. Name the --output of a build.")
    new = parse_whole_manifest(data, storage.root)
    old = earlier_manifest(storage, new, flags.since)
    if b'"status": "unchanged"' in (read_if_present(storage, REPORT) or b"") and flags.since is None:
        print("The last run changed nothing. This is the last one that did.", file=sys.stderr)

    if flags.format == "json":
        print(json.dumps(compare(storage, old, new, flags.limit), indent=1))
    elif flags.format == "text":
        changes = compare(storage, old, new, _SHOWN if flags.limit is None else flags.limit)
        encoding = sys.stdout.encoding or "utf-8"
        print("\n".join(_in_words(changes)).encode(encoding, "backslashreplace").decode(encoding))
    else:
        new_files = _rdf_files(new, flags.no_provenance)
        triples = changed_triples(storage, _rdf_files(old, flags.no_provenance) if old else [], new_files)
        if flags.format == "ntriples":
            _write_ntriples(triples, Path(flags.to))
        else:
            sys.stdout.buffer.writelines(_sparql(triples) if flags.format == "sparql" else _patch(triples))


def _rdf_files(manifest: Manifest, bare: bool) -> list[str]:
    return manifest["rdf_parts"]["graph"] if bare else manifest["rdf"]


def _in_words(changes: Mapping[str, Any]) -> Iterator[str]:
    start = f"snapshot {changes['from']['number']}" if changes["from"] else "an empty graph"
    yield f"From {start} to snapshot {changes['to']['number']} ({changes['to']['created']})"
    for table in ("documents", "entities", "facts"):
        counts = ", ".join(f"{change['count']:,} {kind}" for kind, change in changes[table].items())
        yield f"\n{table.capitalize()}: {counts}"
        for kind, change in changes[table].items():
            yield from (f"  {_SIGNS[kind]} {printable(_item(table, kind, item))}" for item in change["items"])
            if change["items"] and (more := change["count"] - len(change["items"])):
                yield f"  {_SIGNS[kind]} and {more:,} more"


def _item(table: str, kind: str, item: Any) -> str:
    if table == "documents":
        return item
    if table == "facts":
        return fact_in_words(item["subject"], item["predicate_label"], item["object"])
    if kind == "merged":
        return f"{item['old_name']} ({item['old_id']}) merged into {item['new_name']} ({item['new_id']})"
    return f"{item['name']} ({item['type']}, {item['entity_id']})"


def _sparql(changes: Changes) -> Iterator[bytes]:
    for number, (added, lines) in enumerate(changes):
        yield b";\n" * bool(number) + (b"INSERT" if added else b"DELETE") + b" DATA {\n"
        yield from lines
        yield b"}\n"


def _patch(changes: Changes) -> Iterator[bytes]:
    yield b"TX .\n"
    for added, lines in changes:
        yield from ((b"A " if added else b"D ") + line for line in lines)
    yield b"TC .\n"


def _write_ntriples(changes: Changes, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "additions.nt").open("wb") as additions, (folder / "deletions.nt").open("wb") as deletions:
        for added, lines in changes:
            (additions if added else deletions).writelines(lines)
