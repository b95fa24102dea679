"""Fingerprints of code and its data, by which a run notices what an upgrade has changed."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

_READERS = (
    "chardet",
    "lemminflect",
    "lxml",
    "markdown-it-py",
    "py3langid",
    "pypdfium2",
    "python-calamine",
    "python-dateutil",
    "striprtf",
    "trafilatura",
)


@cache
def of_reading() -> str:
    return _of_files("read", "text") + " ".join(map(metadata.version, _READERS))


@cache
def of_segments() -> str:
    storing = "pipeline/storing.py", "store/segments.py", "store/rdf"
    return _of_files("link/names", "link/profiles", "facts", "text", *storing)


@cache
def of_catalogue() -> str:
    return _of_files("link/names", "link/catalogue/lookup.py", "store/catalogue.py")


@cache
def of_linking() -> str:
    return _of_files("link", "facts", "store/rdf", "pipeline/facts.py", "pipeline/corrected_facts.py")


@cache
def of_rdf() -> str:
    return _of_files("store/rdf")


def _of_files(*names: str) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for path in (Path(__file__).parents[1] / name for name in names):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.suffix in (".py", ".json", ".tsv"):
                digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
