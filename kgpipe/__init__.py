"""Turn a corpus into a knowledge graph in which every fact points to the sentences that state it.

The names below and the transforms listed in docs/python.md are the public API. All else is internal.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from kgpipe.errors import KgpipeError
from kgpipe.records import Document, Extraction, JobTitle, Mention, Reject, Relation, Span

if TYPE_CHECKING:
    from kgpipe.extract.extractor import Extractor
    from kgpipe.serve.graph import Graph

__version__ = "0.2.0"
__all__ = [
    "Document",
    "Extraction",
    "Extractor",
    "Graph",
    "JobTitle",
    "KgpipeError",
    "Mention",
    "Reject",
    "Relation",
    "Span",
]

# Each library reads its variable as it loads, and would otherwise report to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Imported on first use, so that the command line starts at once.
_LAZY = {"Extractor": "kgpipe.extract.extractor", "Graph": "kgpipe.serve.graph"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'kgpipe' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
