"""Whom the input is closed to, so that the graph, which holds its text, can be closed to them too."""

import contextlib
import os
import stat
from collections.abc import Iterator

from kgpipe.read.finding.listing import Listing


def closed_bits(listing: Listing, group: int) -> int:
    """The permissions that a copy must not give to `group`, its own, or to everyone."""
    closed = 0
    for path, for_group, for_others in _local_paths(listing):
        with contextlib.suppress(OSError):  # reading will report it
            status = os.stat(path)
            if not status.st_mode & for_others:
                closed |= stat.S_IRWXO
                if not status.st_mode & for_group or status.st_gid != group:
                    return closed | stat.S_IRWXG
    return closed


def _local_paths(listing: Listing) -> Iterator[tuple[str, int, int]]:
    """The files, and the folders from each input down to them, with the bits that let someone in."""
    for root, files in listing.roots.items():
        if "://" in root.folder:
            continue
        folders: set[str] = set()
        for file in files:
            yield file.path, stat.S_IRGRP, stat.S_IROTH
            folder = os.path.dirname(file.path)
            while not root.single_files and len(folder) >= max(len(root.folder), 2) and folder not in folders:
                folders.add(folder)
                folder = os.path.dirname(folder)
        yield from ((folder, stat.S_IXGRP, stat.S_IXOTH) for folder in folders)
