from pathlib import Path

import pytest

from kgpipe.extract.extractor import load_tokenizer
from kgpipe.extract.model.folder import read_model_info


@pytest.fixture(scope="session")
def examples():
    return [
        path.read_text("utf-8") for path in sorted((Path(__file__).parents[2] / "examples").glob("*.txt"))
    ]


@pytest.fixture(scope="session")
def tokenizer(tiny_model):
    return load_tokenizer(read_model_info(str(tiny_model)))
