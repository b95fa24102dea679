import shutil

import pytest

from kgpipe.extract.claims.reader import ClaimReader
from tests.builds import Output
from tests.pipeline.relations.deals import ALL, TEXTS, corpus, write


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relations")
    output, file = Output(folder / "kg"), write(folder / "mine.toml", ALL)
    output.report = output.build("--input", corpus(folder / "corpus.jsonl", TEXTS), "--relations", file)
    file.unlink()  # the graph keeps what it said
    return output


@pytest.fixture
def graph(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Output(shutil.copytree(built.path, tmp_path / "kg"))


@pytest.fixture
def asked(monkeypatch):
    """The texts and the relations that reach the checker, which still runs."""
    calls, read = [], ClaimReader.read

    def spy(self, text, mentions, wordings, **options):
        calls.append((text, [wording.predicate for wording in wordings]))
        return read(self, text, mentions, wordings, **options)

    monkeypatch.setattr(ClaimReader, "read", spy)
    return calls
