"""Tells, by their contents, whether files in a new place are ones that a graph has read elsewhere."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from kgpipe.read.faults import source_of
from kgpipe.read.finding.files import File
from kgpipe.read.finding.listing import Listing, Root
from kgpipe.read.finding.locations import Locations, outermost

_COMPARED = 24  # files, for each candidate
_CANDIDATES = 3

Stored = Mapping[str, set[str]]  # by file, the hashes of its documents' texts


@dataclass(frozen=True)
class Sources:
    stored: Callable[[], Stored]
    hashes_in: Callable[[File], set[str]]  # of its first texts
    exists: Callable[[str], bool]


def locate_input(listing: Listing, known: Locations | None, sources: Sources) -> Locations:
    """Locations that give each listed file a name of its own. A graph with none stores files' full paths."""
    paths = {root: [source_of(file.path) for file in files] for root, files in listing.roots.items()}
    locations = _apart(known or Locations(), paths)
    unknown = [root for root in paths if None in map(locations.name, paths[root])]
    unknown.sort(key=lambda root: (root.single_files, root.folder))
    if not unknown and known is not None:
        return locations
    stored = {
        path: hashes
        for name, hashes in sources.stored().items()
        for path in (known.paths(name) if known else [name])
    }
    origins = {root: _origins(root, listing.roots[root], stored, sources) for root in unknown}
    if known is None:
        for root in unknown:
            if origins[root] and locations.name(f"{origins[root][0]}/_") is None:
                locations.add(origins[root][0], root.single_files)
        for folder in outermost(path.rpartition("/")[0] for path in stored if locations.name(path) is None):
            locations.add(folder)

    for root in unknown:
        # A copy that is read beside its original is a second input.
        moves = (locations.moved(origin, root.folder) for origin in origins[root])
        locations = next((moved for moved in moves if not _clashes(moved, root, paths)), locations)
        if None in map(locations.name, paths[root]):
            locations.add(*root)
    return locations


def _clashes(locations: Locations, root: Root, paths: Mapping[Root, list[str]]) -> bool:
    names = set(map(locations.name, paths[root])) - {None}
    return any(locations.name(path) in names for other in paths if other != root for path in paths[other])


def _apart(locations: Locations, paths: Mapping[Root, list[str]]) -> Locations:
    """Of two places of one corpus that are now read together, the later is forgotten."""
    locations = Locations(locations.entries)
    names = Counter(locations.name(path) for own in paths.values() for path in own)
    if any(count > 1 for name, count in names.items() if name is not None):
        order = {entry.folder: number for number, entry in enumerate(locations.entries)}
        for root in sorted(paths, key=lambda root: -order.get(root.folder, -1)):
            if _clashes(locations, root, paths):
                locations = locations.without(root.folder)
    return locations


def _origins(root: Root, files: Sequence[File], stored: Stored, sources: Sources) -> list[str]:
    """The folders that this one is a move or a copy of, the likeliest first."""
    listed = {source_of(file.path).removeprefix(f"{root.folder}/"): file for file in files}
    held: defaultdict[str, list[str]] = defaultdict(list)
    for path in stored:
        parts = path.split("/")
        for depth in range(1, len(parts)):
            held["/".join(parts[:depth])].append("/".join(parts[depth:]))
    shared = {folder: sorted(listed.keys() & names) for folder, names in reversed(held.items())}
    if shared.get(root.folder):
        return [root.folder]

    def has_our_name(folder: str) -> bool:
        return os.path.basename(folder) == os.path.basename(root.folder)

    def is_same(folder: str, name: str) -> bool:
        theirs, ours = stored[f"{folder}/{name}"], sources.hashes_in(listed[name])
        return 2 * len(theirs & ours) > min(len(theirs), len(ours))

    def is_origin(folder: str) -> bool:
        names, is_there = shared[folder], sources.exists(f"{folder}/{(shared[folder] or held[folder])[0]}")
        if not names:  # only new files have come so far, and they overwrite nothing
            return not is_there
        if 2 * len(names) < min(len(held[folder]), len(listed)):
            return False  # they share a README, or the like
        names = names[:: -(-len(names) // _COMPARED)]
        same = sum(is_same(folder, name) for name in names)
        # To take another corpus for this one would overwrite it, so one that is still there needs more proof.
        return same > (1 + is_there) * (len(names) - same)

    candidates = [folder for folder in shared if shared[folder]] or list(filter(has_our_name, shared))
    candidates.sort(key=lambda folder: (-len(shared[folder]), not has_our_name(folder)))
    return list(filter(is_origin, candidates[:_CANDIDATES]))
