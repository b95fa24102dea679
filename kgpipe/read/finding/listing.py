"""The user's files, folders and globs, as a list of files."""

import fnmatch
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple

from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MARKER, OWN_FOLDERS, OWN_NAMES
from kgpipe.read.faults import source_of
from kgpipe.read.finding.files import File, FileSystem
from kgpipe.read.formats.detection import SUPPORTED, extension_of, format_by_name, holds_records
from kgpipe.text.decoding import escape_surrogates

_WILDCARD = re.compile(r"[*?\[]")
# Besides dot files: Office's lock files, and what macOS, Hadoop and Spark leave next to the data.
_HIDDEN = re.compile(r"\.|~\$|(?:__MACOSX|_SUCCESS|_temporary|_delta_log|_(?:common_)?metadata)\Z")
_GRAPH_MARK = re.compile(r"(.*)/(?:\.kgpipe|snapshots/\d{6}-\w+/snapshot\.json)")
_INSIDE_GRAPH = re.compile(rf"(.*)/(?:{'|'.join(OWN_FOLDERS)})(?:/.*)?")


class Root(NamedTuple):
    """The folder that was given, searched or linked to, spelled as sources are."""

    folder: str
    single_files: bool = False  # its files were given one by one


@dataclass(frozen=True, slots=True)
class Listing:
    files: tuple[File, ...]  # distinct, in order of their paths
    skipped: dict[str, int]  # by cause: "graph", "hidden", "offline", "output" or "unknown_format"
    skipped_extensions: dict[str, int]  # of those in an unknown format
    roots: dict[Root, list[File]]  # the same files
    offline: tuple[str, ...]  # linked folders that are empty or gone, spelled as sources are
    emptied: frozenset[str]  # folders whose files of records all have no bytes


def find_files(
    inputs: Sequence[str],
    fs: FileSystem,
    output: str | None = None,
    may_be_empty: bool = False,
    has_read: Callable[[str], bool] = lambda _: True,
) -> Listing:
    """With `may_be_empty`, a folder that has nothing to read is no mistake, though a missing one is.

    A bucket has no empty folders, so there a quiet night is told from a typo by `has_read`.
    """
    output = _slashed(fs.resolve(output)).rstrip("/") + "/" if output else None
    files: dict[str, tuple[Root, File]] = {}
    skipped: dict[str, str] = {}
    problems = []
    for given in inputs:
        try:
            found = list(_expand(given, fs, output)) if given else []
        except OSError as error:
            where = error.filename or given
            problems.append(f"input {where} cannot be read: {error.strerror or error}")
            continue
        if not found and not (may_be_empty and _is_searchable(given, fs, has_read)):
            problems.append(_nothing_at(given, fs))
        for root, file, cause in found:
            if cause:
                skipped[file.path] = cause
            else:
                files[file.path] = min((root, file), files.get(file.path, (root, file)), key=_widest_first)
    if problems:
        raise KgpipeError(escape_surrogates("; ".join(problems)) + ". Check --input.")
    counts = dict(sorted(Counter(cause for path, cause in skipped.items() if path not in files).items()))
    unknown = (path for path, cause in skipped.items() if cause == "unknown_format" and path not in files)
    extensions = dict(Counter(f".{extension_of(path)}" for path in unknown))
    if not files and not may_be_empty:
        causes = ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in counts.items())
        causes += f": {', '.join(sorted(extensions)[:10])}" if extensions else ""
        raise KgpipeError(
            f"the input has no file to read (skipped: {causes or 'none'}). Give {SUPPORTED} files "
            "outside the output folder, or name files with other extensions, as in 'folder/*.log'."
        )
    roots = defaultdict(list)
    for path in sorted(files):
        roots[files[path][0]].append(files[path][1])
    listed = tuple(files[path][1] for path in sorted(files))
    offline = [source_of(path) for path, cause in skipped.items() if cause == "offline"]
    return Listing(
        listed, counts, extensions, dict(roots), tuple(offline), frozenset(_with_empty_dumps(listed))
    )


def is_hidden(name: str) -> bool:
    return _HIDDEN.match(name) is not None


def _widest_first(found: tuple[Root, File]) -> tuple[bool, str]:
    return found[0].single_files, found[0].folder


def _with_empty_dumps(files: Sequence[File]) -> set[str]:
    dumps = [
        (source_of(file.path).rpartition("/")[0], file.size) for file in files if holds_records(file.path)
    ]
    return {folder for folder, _ in dumps} - {folder for folder, size in dumps if size}


def _is_searchable(given: str, fs: FileSystem, has_read: Callable[[str], bool]) -> bool:
    folder = _split_glob(fs.resolve(given), fs)[0] if _WILDCARD.search(given) else fs.resolve(given)
    return bool(given) and (has_read(folder.rstrip("/")) if "://" in folder else os.path.isdir(folder))


def _expand(given: str, fs: FileSystem, output: str | None) -> Iterator[tuple[Root, File, str | None]]:
    """Each file with the cause for skipping it, if any. What exists is a path, whatever its characters."""
    path = fs.resolve(given)
    if (size := fs.size(path)) is not None:
        yield Root(source_of(path).rpartition("/")[0], single_files=True), File(path, size), None
        return
    root, pattern = path, list[str]()
    found = list(fs.walk(root))
    if not found and _WILDCARD.search(given):
        root, pattern = _split_glob(path, fs)
        found = list(fs.walk(root, partial(_may_lead_to_match, pattern))) if pattern else []
    prefix = _slashed(root).rstrip("/") + "/"
    if output and prefix != output and prefix.startswith(output):
        output = None  # the user keeps the corpus in a folder of its own inside the output folder
    graphs = _graph_folders(root, found, fs)
    for file in found:
        parts = _parts_below(root, file)
        if file.path.endswith("/") or not _matches(pattern, parts):
            continue
        walked, file = file.path, File(fs.resolve(file.path), file.size)
        cause = None
        if output and _slashed(file.path).startswith(output):
            cause = "output"
        elif any(_is_graph_file(_slashed(walked), graph) for graph in graphs):
            cause = "graph"
        elif any(is_hidden(part) and not _asks_for(pattern, part) for part in parts):
            cause = "hidden"
        elif not file.size and _is_offline(walked):
            file, cause = File(os.path.realpath(walked), 0), "offline"
        elif format_by_name(file.path) is None and not (
            _names_extension(pattern) and _name_matches(pattern[-1], parts[-1])
        ):
            cause = "unknown_format"
        yield _root_of(root, walked, file.path), file, cause


def _root_of(root: str, walked: str, resolved: str) -> Root:
    """A linked folder that lies elsewhere is a root of its own."""
    if not _slashed(resolved).startswith(_slashed(root).rstrip("/") + "/"):
        links = (folder for folder in map(str, PurePath(walked).parents) if os.path.islink(folder))
        root = os.path.realpath(next(links, os.path.dirname(resolved)))
    return Root(source_of(root).rstrip("/"))


def _is_offline(path: str) -> bool:
    """A link to a folder that is empty or gone. One with a document's name is left for reading to report."""
    return os.path.islink(path) and (
        os.path.isdir(path) or not (os.path.exists(path) or format_by_name(path))
    )


def _graph_folders(root: str, found: Sequence[File], fs: FileSystem) -> set[str]:
    """Graphs in or around the input. One's table of documents, named by itself, is input like any other."""
    paths = (_slashed(file.path) for file in found)
    graphs = {match[1] for match in map(_GRAPH_MARK.fullmatch, paths) if match}
    around = _INSIDE_GRAPH.fullmatch(_slashed(root).rstrip("/"))
    if around and not around[0].endswith("/documents") and fs.size(f"{around[1]}/{MARKER}") is not None:
        graphs.add(around[1])
    return graphs


def _is_graph_file(path: str, graph: str) -> bool:
    return path.startswith(f"{graph}/") and path[len(graph) + 1 :].partition("/")[0] in OWN_NAMES


def _split_glob(path: str, fs: FileSystem) -> tuple[str, list[str]]:
    """The folder to search, and the pattern for each level below it."""
    parts = _slashed(path).rstrip("/").split("/")
    for index, part in enumerate(parts):
        if not _WILDCARD.search(part):
            continue
        # In "scans [2024]/*.pdf" the brackets belong to the folder's name.
        if not re.search(r"[*?]", part) and any(True for _ in fs.walk("/".join(parts[: index + 1]))):
            continue
        return fs.resolve("/".join(parts[:index]) + "/"), parts[index:]
    return path, []


def _parts_below(root: str, file: File) -> list[str]:
    return _slashed(file.path)[len(_slashed(root).rstrip("/")) + 1 :].split("/")


def _names_extension(pattern: Sequence[str]) -> bool:
    return bool(pattern) and re.search(r"\.\w+\Z", pattern[-1]) is not None


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether the pattern matches this file, or a folder above it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_matches(pattern[1:], parts[skip:]) for skip in range(len(parts)))
    return bool(parts) and _name_matches(pattern[0], parts[0]) and _matches(pattern[1:], parts[1:])


def _may_lead_to_match(pattern: Sequence[str], folders: Sequence[str]) -> bool:
    fixed = takewhile(lambda part: part != "**", pattern)
    return all(_name_matches(part, folder) for part, folder in zip(fixed, folders, strict=False))


def _name_matches(pattern: str, name: str) -> bool:
    stem, extension = os.path.splitext(pattern)
    if extension[1:].isalnum() and name.lower().endswith(extension.lower()):
        pattern, name = stem, name[: -len(extension)]  # *.pdf also finds REPORT.PDF
    return fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(name, pattern.replace("[", "[[]"))


def _asks_for(pattern: Sequence[str], hidden_name: str) -> bool:
    return any(is_hidden(part) and _name_matches(part, hidden_name) for part in pattern)


def _nothing_at(given: str, fs: FileSystem) -> str:
    if given and os.path.isdir(fs.resolve(given)):
        return f"input folder {given} is empty"
    if _WILDCARD.search(given):
        return f"no file matches input {given}"
    return f"input {given or repr(given)} does not exist"


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
