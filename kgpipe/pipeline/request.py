"""What the user asked for. It is all that a pipeline, or a template, knows before it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    output: str  # a full path or a URI, with no slash at its end
    inputs: tuple[str, ...] = ()

    # Options that stay with the graph. None inherits.
    model: str | None = None
    relations: tuple[str, ...] | None = None  # bundled sets, full paths and URIs
    base_iri: str | None = None
    min_confidence: float | None = None
    concepts: bool | None = None
    text_field: str | None = None
    id_field: str | None = None
    encoding: str | None = None
    carry_fields: tuple[str, ...] | None = None
    ids_per_file: bool | None = None
    max_reject_rate: float | None = None
    keep_snapshots: int | None = None
    corrections: str | None = None
    catalogue: str | None = None
    link_threshold: float | None = None

    # For this run alone.
    prune: bool = False
    force_prune: bool = False
    force_replace: bool = False
    delete: tuple[str, ...] = ()
    restore: tuple[str, ...] = ()
    erase: tuple[str, ...] = ()
    reextract: bool = False
    limit: int | None = None
    device: str = "cpu"
    accelerator: str | None = None  # Beam's resource hint for the model's step

    # What only the launcher can know, since workers need nothing from its disk.
    local_files: Mapping[str, bytes] = field(default_factory=dict)  # those that flags name, by path
    full_paths: Mapping[str, str] = field(default_factory=dict)  # of the ids to delete or restore
    shared_paths: frozenset[str] = frozenset()  # given as file://, which says that workers have them
    storage_options: Mapping[str, Any] = field(default_factory=dict)  # Beam's, for buckets
    remote: bool = False  # it runs on a cluster
    has_lock: bool = False  # the launcher holds the output folder's lock for the whole run

    @property
    def shares_model(self) -> bool:
        """Whether a worker's processes share one forward pass."""
        return self.remote and self.device == "cuda"
