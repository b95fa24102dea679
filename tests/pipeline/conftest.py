import shutil

import pytest

from kgpipe.extract.extractor import Extractor
from kgpipe.pipeline import decision, reading, storing
from kgpipe.store.parts import PART_ROWS
from tests.builds import CORPUS, Output, build_corpus, write_corpus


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


@pytest.fixture
def worked_on(monkeypatch):
    """The names of the files that are parsed, and the ids of the documents that are profiled."""
    found, read, profile = [], reading.read_shard, storing.profile_document
    monkeypatch.setattr(
        reading, "read_shard", lambda s, *a: found.append(s.file.path.rpartition("/")[2]) or read(s, *a)
    )
    monkeypatch.setattr(storing, "profile_document", lambda i, *a: found.append(i) or profile(i, *a))
    return found


@pytest.fixture
def nightly(tiny_model, tmp_path, small_segments):
    output = Output(tmp_path / "kg")
    (corpus := tmp_path / "corpus").mkdir()
    write_corpus(corpus / "old.jsonl", CORPUS, ["{broken"])
    output.corpus = corpus
    output.update = lambda *flags: output.build("--input", corpus, "--prune", *flags)
    output.update("--model", tiny_model, "--max_reject_rate=0.5")
    return output
