import shutil

import pytest

from kgpipe.extract.extractor import Extractor
from kgpipe.pipeline import decision
from kgpipe.store.parts import PART_ROWS
from tests.builds import Output, build_corpus


@pytest.fixture(scope="session")
def base_graph(tmp_path_factory, tiny_model):
    return build_corpus(tmp_path_factory.mktemp("base"), tiny_model)


@pytest.fixture
def graph(base_graph, tmp_path):
    """A copy of the graph of `CORPUS`, to update."""
    output = Output(shutil.copytree(base_graph.path, tmp_path / "kg"))
    output.corpus = base_graph.corpus
    return output


@pytest.fixture
def extracted(monkeypatch):
    """The texts that reach the model, which still runs."""
    texts, extract = [], Extractor.extract

    def spy(self, batch):
        texts.extend(batch)
        return extract(self, batch)

    monkeypatch.setattr(Extractor, "extract", spy)
    return texts


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(decision, "_SEGMENT_DOCUMENTS", 2)
    monkeypatch.setattr(decision, "_MOST_GROWTH", 1)
    for content, rows in PART_ROWS.items():
        monkeypatch.setitem(PART_ROWS, content, rows // 1_024)
