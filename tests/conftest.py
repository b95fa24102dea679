import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests import stories

# Cloud clients would otherwise probe a metadata address.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A model of the toy domain in `tiny.py`, stored in format 1. Every later release must open it."""
    stored = Path(__file__).parent / "fixtures" / "model_format_1"
    return shutil.copytree(stored, tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="session")
def fast_extractor():
    from kgpipe import Extractor

    return Extractor("fast", device="cpu", threads=1)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGPIPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def schema():
    return stories.SCHEMA


@pytest.fixture(scope="session")
def make():
    """The builders of `stories.py`, for tests that need other stories."""
    return SimpleNamespace(story=stories.Story, graph=stories.write_graph)
