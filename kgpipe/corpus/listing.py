"""The user's files, folders and globs, as a list of files."""

import fnmatch
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from kgpipe.corpus.files import File, FileSystem
from kgpipe.corpus.formats import SUPPORTED, format_by_name
from kgpipe.errors import KgpipeError
from kgpipe.text.decoding import escape_surrogates

_WILDCARD = re.compile(r"[*?\[]")
# Besides dot files: Office's lock files, and what macOS, Hadoop and Spark leave next to the data.
_HIDDEN = re.compile(r"\.|~\$|(?:__MACOSX|_SUCCESS|_temporary|_delta_log|_(?:common_)?metadata)\Z")


@dataclass(frozen=True, slots=True)
class Listing:
    files: tuple[File, ...]  # distinct, in order of their paths
    skipped: dict[str, int]  # by cause: "hidden", "output" or "unknown_format"


def find_files(inputs: Sequence[str], fs: FileSystem, output: str | None = None) -> Listing:
    output = _slashed(fs.resolve(output)).rstrip("/") + "/" if output else None
    files: dict[str, File] = {}
    skipped: dict[str, str] = {}
    problems = []
    for given in inputs:
        try:
            found = list(_expand(given, fs, output)) if given else []
        except OSError as error:
            where = error.filename or given
            problems.append(f"input {where} cannot be read: {error.strerror or error}")
            continue
        if not found:
            problems.append(_nothing_at(given, fs))
        for file, cause in found:
            if cause:
                skipped[file.path] = cause
            else:
                files[file.path] = file
    if problems:
        raise KgpipeError(escape_surrogates("; ".join(problems)) + ". Check --input.")
    counts = dict(sorted(Counter(cause for path, cause in skipped.items() if path not in files).items()))
    if not files:
        causes = ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in counts.items())
        raise KgpipeError(
            f"the input has no file to read (skipped: {causes or 'none'}). Give {SUPPORTED} files "
            "outside the output folder, or name files with other extensions, as in 'folder/*.log'."
        )
    return Listing(tuple(files[path] for path in sorted(files)), counts)


def _expand(given: str, fs: FileSystem, output: str | None) -> Iterator[tuple[File, str | None]]:
    """Each file with the cause for skipping it, if any. What exists is a path, whatever its characters."""
    path = fs.resolve(given)
    if (size := fs.size(path)) is not None:
        yield File(path, size), None
        return
    root, pattern = path, list[str]()
    found = list(fs.walk(root))
    if not found and _WILDCARD.search(given):
        root, pattern = _split_glob(path, fs)
        found = list(fs.walk(root, partial(_may_lead_to_match, pattern))) if pattern else []
    prefix = _slashed(root).rstrip("/") + "/"
    if output and prefix != output and prefix.startswith(output):
        output = None  # the user keeps the corpus in a folder of its own inside the output folder
    for file in found:
        parts = _parts_below(root, file)
        if file.path.endswith("/") or not _matches(pattern, parts):
            continue
        file = File(fs.resolve(file.path), file.size)
        if output and _slashed(file.path).startswith(output):
            yield file, "output"
        elif any(_HIDDEN.match(part) and not _asks_for(pattern, part) for part in parts):
            yield file, "hidden"
        elif format_by_name(file.path) is None and not (
            _names_extension(pattern) and _name_matches(pattern[-1], parts[-1])
        ):
            yield file, "unknown_format"
        else:
            yield file, None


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
    return any(_HIDDEN.match(part) and _name_matches(part, hidden_name) for part in pattern)


def _nothing_at(given: str, fs: FileSystem) -> str:
    if given and os.path.isdir(fs.resolve(given)):
        return f"input folder {given} is empty"
    if _WILDCARD.search(given):
        return f"no file matches input {given}"
    return f"input {given or repr(given)} does not exist"


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
