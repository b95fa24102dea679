"""`current/<table>/` on a local disk: the current snapshot under a path that never changes."""

import os
import shutil
from pathlib import Path

from kgpipe.store.manifest import Manifest
from kgpipe.store.storage import LocalStorage


def show_current(storage: LocalStorage, manifest: Manifest) -> None:
    """Hard links take no space, and unlike with a symbolic link, deleting through them harms nothing."""
    root = Path(storage.root)
    folders = manifest["tables"] | {"rdf": manifest["rdf"]}
    wanted = {
        f"{folder}/{Path(path).name}": root / path for folder, paths in folders.items() for path in paths
    }
    if _shows(storage, wanted):
        return
    storage.remove("work/current")
    for name, source in wanted.items():
        link = root / "work/current" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(source, link)
        except OSError:
            shutil.copy(source, link)
    storage.remove("work/former")
    if os.path.lexists(root / "current"):
        (root / "current").rename(root / "work/former")
    (root / "work/current").rename(root / "current")
    storage.remove("work/former")


def _shows(storage: LocalStorage, wanted: dict[str, Path]) -> bool:
    if set(storage.walk("current")) != {f"current/{name}" for name in wanted}:
        return False
    try:
        return all(source.samefile(Path(storage.root, "current", name)) for name, source in wanted.items())
    except OSError:
        return False
