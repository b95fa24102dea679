"""Beam transforms for your own pipelines. They read and extract with the code that a build does."""

import kgpipe.pipeline.runners  # noqa: F401  (it must come before Beam, to hush a warning of Beam's)

# isort: split
from kgpipe.transforms.extraction import ExtractDocuments
from kgpipe.transforms.reading import ReadDocuments

__all__ = ["ExtractDocuments", "ReadDocuments"]
