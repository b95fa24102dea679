"""The flags of `kgpipe build`, and the checks on them that need no pipeline."""

import argparse
import contextlib
import dataclasses
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError
from kgpipe.extract.device import DEVICES
from kgpipe.link.options import NONE, add_linking_arguments
from kgpipe.pipeline.request import Request
from kgpipe.read import LocalFileSystem, ReadOptions, add_read_flags
from kgpipe.read.faults import source_of
from kgpipe.read.options import encoding_named
from kgpipe.store.storage import is_uri

_EPILOG = """\
Any Beam option may follow, such as --runner=FlinkRunner or --direct_num_workers=4.

exit codes:
  0  the graph is up to date
  2  a mistake in the flags or in what they name
  3  the input was refused: nothing readable, too many rejects, or too much pruned or replaced
  4  another run has the graph
  5  the output could not be read or written
  6  a device, the memory or the input's file system failed"""


def build_parser() -> Parser:
    parser = Parser("kgpipe build", "Build a graph from a corpus, or bring it up to date.", _EPILOG)
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--input", metavar="PATH", help="files, folders or globs, local or remote", **many)
    parser.add_argument(
        "--output", metavar="DIR", help="the graph's folder: new, empty, or an earlier output"
    )

    kept = parser.add_argument_group("options that later runs inherit")
    kept.add_argument("--model", help="fast (the default), accurate, a folder (local or remote) or a Hub id")
    kept.add_argument(
        "--relations",
        nargs="+",
        action="extend",
        metavar="FILE_OR_SET",
        help=f"relations described in words: TOML files, business or news; `{NONE}` drops them",
    )
    kept.add_argument(
        "--min_confidence", type=_share, metavar="P", help="leave out weaker evidence (default: the model's)"
    )
    kept.add_argument("--base_iri", metavar="IRI", help="the namespace of entities in RDF")
    add_read_flags(kept)
    kept.add_argument(
        "--ids_per_file", action="store_true", default=None, help="records' ids start again in each file"
    )
    add_linking_arguments(kept)
    kept.add_argument(
        "--concepts", action="store_true", default=None, help="add SKOS links between related nodes"
    )
    kept.add_argument("--no_concepts", dest="concepts", action="store_false", help="turn that off again")
    kept.add_argument(
        "--max_reject_rate", type=_share, metavar="P", help="fail if more is rejected (default: 0.1, or 10%%)"
    )
    kept.add_argument(
        "--keep_snapshots",
        type=_positive,
        metavar="N",
        help="how many to keep, with the current one (default: 2)",
    )

    removal = parser.add_argument_group("removing documents and people")
    removal.add_argument("--prune", action="store_true", help="drop every document that is not in this input")
    removal.add_argument(
        "--force_prune", action="store_true", help="allow --prune to drop over half the graph"
    )
    removal.add_argument(
        "--force_replace", action="store_true", help="let older, empty or unrelated texts replace stored ones"
    )
    removal.add_argument("--delete", metavar="ID", help="drop these documents, and keep them out", **many)
    removal.add_argument("--delete_from", metavar="FILE", help="the same, with one id a line", **many)
    removal.add_argument("--restore", metavar="ID", help="let deleted documents in again", **many)
    removal.add_argument(
        "--erase", metavar="NAME_OR_ID", help="take these people out, and blank their names, for good", **many
    )

    once = parser.add_argument_group("this run")
    once.add_argument(
        "--device", choices=DEVICES, default="auto", help="where the model runs (default: auto)"
    )
    once.add_argument(
        "--limit", type=_positive, metavar="N", help="try N records, and estimate the time for all"
    )
    once.add_argument(
        "--reextract", action="store_true", help="accept a model of yours whose files have changed"
    )
    once.add_argument("--report", metavar="FILE", help="write the JSON run report here too, even on failure")
    return parser


def make_request(flags: argparse.Namespace) -> Request:
    if not flags.output:
        raise KgpipeError("Name the graph's folder with --output. See `kgpipe build --help`.")
    if flags.prune and not flags.input:
        raise KgpipeError("--prune keeps only this run's input. Name the whole corpus with --input.")
    if flags.prune and flags.limit:
        raise KgpipeError("--prune with --limit would drop all but the sample. Leave out one of them.")
    if flags.force_prune and not flags.prune:
        raise KgpipeError("--force_prune only lifts the limit on --prune. Give both.")
    delete = (*flags.delete, *(doc_id for path in flags.delete_from for doc_id in _read_ids(path)))
    if both := sorted({*delete} & {*flags.restore}):
        raise KgpipeError(f"{both[0]!r} is given to both --delete and --restore. Leave out one of them.")

    relations = _relation_sources(flags.relations)
    local_files = _readable(name for name in relations or () if os.path.isabs(name))
    if flags.corrections not in (None, NONE) and not is_uri(flags.corrections):
        local_files[flags.corrections] = _read_file(flags.corrections, "corrections")

    given = {
        field.name: getattr(flags, field.name) for field in dataclasses.fields(Request) if field.name in flags
    }
    return dataclasses.replace(
        Request(**given),
        output=_full_path(flags.output),
        inputs=tuple(flags.input),
        model=_model_name(flags.model),
        relations=relations,
        carry_fields=flags.carry_fields and ReadOptions.from_flags(flags).carry_fields,
        encoding=flags.encoding and encoding_named(flags.encoding),
        delete=delete,
        restore=tuple(flags.restore),
        erase=tuple(flags.erase),
        shared_paths=frozenset(
            spelling
            for path in (*flags.input, flags.output, flags.model or "")
            if path.startswith("file://")
            for spelling in (path, _full_path(path))
        ),
        local_files=local_files,
        full_paths={doc_id: _as_file_id(doc_id) for doc_id in (*delete, *flags.restore)},
    )


def _full_path(path: str) -> str:
    return (
        path.rstrip("/")
        if is_uri(path)
        else os.path.realpath(os.path.expanduser(path.removeprefix("file://")))
    )


def _as_file_id(doc_id: str) -> str:
    with contextlib.suppress(ValueError):  # a null character
        return doc_id if is_uri(doc_id) else source_of(LocalFileSystem().resolve(doc_id))
    return doc_id


def _model_name(model: str | None) -> str | None:
    """A folder is remembered by its full path, so that the next run may start anywhere."""
    from kgpipe.extract.model.folder import BUNDLED_MODELS

    if model == "":
        raise KgpipeError("--model is empty. Name a model, or leave the flag out.")
    if model and model.startswith("file://"):
        return _full_path(model)
    is_folder = model is not None and model not in BUNDLED_MODELS and os.path.isdir(os.path.expanduser(model))
    return _full_path(model) if model and is_folder else model


def _relation_sources(given: list[str] | None) -> tuple[str, ...] | None:
    from kgpipe.extract.described.files import source_name

    if given is None:
        return None
    if "" in given:  # an unset variable must not drop what took hours to find
        raise KgpipeError(f"--relations has an empty name. Name a file or a set, or {NONE} to drop them all.")
    names = tuple(dict.fromkeys(source_name(name) for name in given if name != NONE))
    if names and NONE in given:
        raise KgpipeError(f"--relations {NONE} drops them all. Give it alone, or name only those to keep.")
    return names


def _readable(paths: Iterable[str]) -> dict[str, bytes]:
    """The others are reported later, together with the mistakes in these."""
    files = {}
    for path in paths:
        with contextlib.suppress(OSError):
            files[path] = Path(path).read_bytes()
    return files


def _read_file(path: str, flag: str) -> bytes:
    try:
        if not is_uri(path):
            return Path(path).expanduser().read_bytes()
        from kgpipe.pipeline.files import InputFiles

        with InputFiles().open(path) as file:
            return file.read()
    except OSError as error:
        raise KgpipeError(
            f"--{flag} {path} cannot be read: {error.strerror or error}. Check the path."
        ) from error


def _read_ids(path: str) -> list[str]:
    data = _read_file(path, "delete_from")
    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        # A guess at the encoding could leave in the graph a document that must go.
        raise KgpipeError(f"--delete_from {path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    return [line.strip() for line in re.split(r"[\r\n]", text) if line.strip()]


def _number(
    convert: Callable[[str], float], allowed: Callable[[float], bool], wanted: str
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with contextlib.suppress(ValueError):
            if allowed(value := convert(text)):
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


_positive = _number(int, lambda value: value > 0, "a whole number above 0")
_share = _number(
    lambda text: float(text[:-1]) / 100 if text.endswith("%") else float(text),
    lambda value: 0 <= value <= 1,
    "a number from 0 to 1, or a percentage",
)
