"""Names for input files that stay the same when the corpus moves, and tell nothing of where it lies."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from kgpipe.read.faults import MEMBER


class Location(NamedTuple):
    folder: str  # a full path or a URI, with slashes
    prefix: str  # of its files' names
    single_files: bool  # it stands for the files directly in it, and not for its folders


class Locations:
    """The folders that a graph has read from. One that moved is listed at each of its places.

    A prefix is the folder's name when it was first read. The first folder of single files gets none.
    """

    def __init__(self, entries: Iterable[Iterable[Any]] = ()) -> None:
        self.entries: list[Location] = []
        self._prefixes: dict[tuple[str, bool], str] = {}
        self._by_top: dict[str, list[Location]] = {}  # by the prefix's first name
        for entry in entries:
            self._add(Location(*entry))

    def name(self, path: str) -> str | None:
        """None for a path outside all the folders."""
        for depth, folder in enumerate(_folders_above(path.partition(MEMBER)[0])):
            for single_files in (True, False) if depth == 0 else (False,):
                if (prefix := self._prefixes.get((folder, single_files))) is not None:
                    return prefix + path[len(folder) + 1 :]
        return None

    def paths(self, name: str) -> list[str]:
        """Wherever a file of this name has been."""
        entries = self._by_top.get(name.partition("/")[0] if "/" in name else "", ())
        return [f"{e.folder}/{name.removeprefix(e.prefix)}" for e in entries if name.startswith(e.prefix)]

    def add(self, folder: str, single_files: bool = False) -> None:
        own = PurePosixPath(folder).name or "input"
        names = (own if number == 1 else f"{own}~{number}" for number in count(1))
        prefix = self._prefixes.get((folder, True)) or next(n for n in names if n not in self._by_top) + "/"
        self._add(Location(folder, "" if single_files and "" not in self._by_top else prefix, single_files))

    def moved(self, old: str, new: str) -> "Locations":
        """With all that was in the folder `old` known in `new` too."""
        inside = [
            e._replace(folder=new + e.folder[len(old) :]) for e in self.entries if _lies_in(e.folder, old)
        ]
        around = self.name(f"{old}/_/_")
        whole = [] if around is None else [Location(new, around.removesuffix("_/_"), False)]
        return Locations([*self.entries, *whole, *inside])

    def without(self, folder: str) -> "Locations":
        return Locations(entry for entry in self.entries if not _lies_in(entry.folder, folder))

    def _add(self, entry: Location) -> None:
        if (entry.folder, entry.single_files) not in self._prefixes:
            self.entries.append(entry)
            self._prefixes[entry.folder, entry.single_files] = entry.prefix
            self._by_top.setdefault(entry.prefix.partition("/")[0], []).append(entry)


def outermost(folders: Iterable[str]) -> list[str]:
    """Those that lie in none of the others."""
    given = set(folders)
    return sorted(folder for folder in given if given.isdisjoint(_folders_above(folder)))


def _lies_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _folders_above(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield path
