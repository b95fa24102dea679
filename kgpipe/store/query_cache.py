"""Where SPARQL stores and search indexes are kept. They hold a graph's text, outside the graph's folder."""

import contextlib
import hashlib
import json
import os
import shutil
from pathlib import Path

from kgpipe.graph_layout import MANIFEST

SPARQL, SEARCH = "sparql", "search"
_ORIGIN = "origin"  # a file that names the graph's folder
_OWNER_ONLY = 0o700


def cache_folder() -> Path:
    return _cache_folders()[0]


def forget_graph(folder: str | os.PathLike[str]) -> list[Path]:
    """Removes this user's cached stores of a graph, and of graphs that have since been moved or deleted.

    Returns the stores of this graph that could not be removed.
    """
    homes = [cache / kind / _home_name(folder) for cache in _cache_folders() for kind in (SPARQL, SEARCH)]
    for home in homes:
        shutil.rmtree(home, ignore_errors=True)
        _forget_deleted_graphs(home.parent)
    return [home for home in homes if os.path.exists(home)]


def home_of(folder: Path, kind: str = SPARQL) -> Path:
    """The place for a graph's store, inside a folder that no other user can enter."""
    stores = cache_folder() / kind
    stores.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
    if stores.stat().st_mode & 0o077:
        stores.chmod(_OWNER_ONLY)
    _forget_deleted_graphs(stores)
    return stores / _home_name(folder)


def empty_home(home: Path, folder: Path) -> None:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(_OWNER_ONLY)
    (home / _ORIGIN).write_bytes(os.fsencode(folder))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def _cache_folders() -> list[Path]:
    """The one in use comes first. A scheduled build may have other variables than the user's shell."""
    chosen = os.environ.get("KGPIPE_CACHE")
    usual = filter(None, (os.environ.get("XDG_CACHE_HOME"), os.path.expanduser("~/.cache")))
    return ([Path(chosen)] if chosen else []) + [Path(folder, "kgpipe") for folder in usual]


def _home_name(folder: str | os.PathLike[str]) -> str:
    return digest(os.path.realpath(os.path.expanduser(os.fspath(folder).removeprefix("file://"))))


def _forget_deleted_graphs(stores: Path) -> None:
    with contextlib.suppress(OSError):
        for origin in stores.glob(f"*/{_ORIGIN}"):
            with contextlib.suppress(OSError):
                folder = origin.read_bytes()  # empty while another query writes it
                if folder and not Path(os.fsdecode(folder), MANIFEST).exists():
                    shutil.rmtree(origin.parent)
