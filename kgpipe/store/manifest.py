"""`manifest.json`: the one file whose replacement makes a snapshot current."""

import json
import uuid
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MANIFEST

FORMAT_VERSION = 2

Manifest = dict[str, Any]

# What an update needs beyond what a reader does.
_HISTORY = {
    "snapshot": {"number": int, "name": str, "created": str},
    "previous": list,
    "kgpipe_version": str,
    "rows": {"documents": int},
    "rdf": list,
    "rdf_parts": {"graph": list},
    "state": {"extractions": list},
    "schema": dict,
    "model": {"fingerprint": str},
    "deleted": list,
    "options": {"model": str},
}
_SINCE_FORMAT_2 = {"segments": list, "checksums": dict, "state": {"files": list}}
_SEGMENT = {"pattern": str, "fingerprint": str, "linked_mentions": list, "merges": list}


def parse_manifest(data: bytes, where: str) -> Manifest:
    """Refuses anything but the manifest of a graph that this release can read. `where` names the folder."""
    try:
        manifest = json.loads(data)
    except (ValueError, RecursionError):
        manifest = None
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise KgpipeError(
            f"The graph in {where} has format version {version}, and this kgpipe reads up to "
            f"version {FORMAT_VERSION}. Upgrade kgpipe."
        )
    if version not in (1, 2) or not isinstance(manifest.get("tables"), dict):
        raise _damaged(where)
    return manifest


def parse_whole_manifest(data: bytes, where: str) -> Manifest:
    """For updating or comparing a graph, which takes its history too."""
    manifest = parse_manifest(data, where)
    if "export" in manifest:
        raise KgpipeError(
            f"The graph in {where} is an export, which has no history. Name the --output of a build."
        )
    if not _has_shape(manifest, _HISTORY) or (manifest["format_version"] > 1 and not _has_segments(manifest)):
        raise _damaged(where)
    return manifest


def dump_manifest(manifest: Manifest) -> bytes:
    return json.dumps(manifest, indent=1).encode() + b"\n"


def snapshot_folder(name: str) -> str:
    return f"snapshots/{name}"


def snapshot_manifest(name: str) -> str:
    """Where a snapshot keeps its own copy of the manifest, by which it is read once it is not current."""
    return f"{snapshot_folder(name)}/snapshot.json"


def snapshot_name(number: int, remote: bool) -> str:
    return f"{number:06d}-{'remote' * remote}{uuid.uuid4().hex[:12]}"


def is_remote_run(name: str) -> bool:
    """A cluster's job may outlive its launcher, so no lock tells whether it is still running."""
    return "-remote" in name


def snapshot_number(name: str) -> int | None:
    number, _, run_id = name.partition("-")
    return int(number) if number.isdecimal() and run_id else None


def _has_segments(manifest: Manifest) -> bool:
    return _has_shape(manifest, _SINCE_FORMAT_2) and all(
        _has_shape(segment, _SEGMENT) and "derived" in segment for segment in manifest["segments"]
    )


def _has_shape(value: Any, shape: Any) -> bool:
    if isinstance(shape, type):
        return isinstance(value, shape)
    return isinstance(value, dict) and all(_has_shape(value.get(key), part) for key, part in shape.items())


def _damaged(where: str) -> KgpipeError:
    return KgpipeError(
        f"The {MANIFEST} in {where} is damaged, or is not a kgpipe graph's. Name another folder, or "
        "copy the newest snapshots/*/snapshot.json over it."
    )
