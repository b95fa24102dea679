"""The index: what it costs to keep, and what it must forget."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgpipe import Graph
from kgpipe.serve.search.hits import search
from kgpipe.serve.search.index import Index
from kgpipe.serve.snapshot import Snapshot
from tests.builds import CORPUS, NEWCOMER, build_corpus, write_corpus
from tests.stories import Story, write_graph

TEXTS = {"a": "Walruses bask.", "b": "Zeppelins drift.", "c": "Quinces ripen."}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGPIPE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def write(tmp_path):
    def write(snapshot, texts):
        return write_graph(tmp_path / "kg", [Story(key, (text,)) for key, text in texts.items()], snapshot)

    return write


def indexed(folder):
    """The number of documents that had to be indexed, and the index."""
    steps = []
    index = Index(Snapshot.open(folder), progress=lambda *step: steps.append(step[-1]))
    assert set(steps) <= {len(steps)}
    return len(steps), index


def found(index, question):
    return [hit.text for hit in search(index, question, 5)]


def holds(cache, word):
    return any(word.encode() in path.read_bytes() for path in cache.rglob("*") if path.is_file())


def test_an_update_costs_only_what_changed(write):
    count, before = indexed(folder := write("first", TEXTS))
    assert (count, indexed(folder)[0]) == (3, 0)
    count, after = indexed(write("second", TEXTS | {"b": "Zeppelins land.", "d": "Otters play."}))
    assert count == 2
    assert (found(after, "zeppelin"), found(after, "otter")) == (["Zeppelins land."], ["Otters play."])
    assert (found(before, "zeppelin"), found(before, "otter")) == (["Zeppelins drift."], [])


def test_a_document_that_another_user_deleted_is_forgotten_at_the_next_search(write, cache):
    indexed(write("first", TEXTS))
    assert holds(cache, "Zeppelins")
    _, index = indexed(write("second", {"a": TEXTS["a"], "c": TEXTS["c"]}))
    assert found(index, "zeppelin walrus") == [TEXTS["a"]] and not holds(cache, "Zeppelins")


@pytest.mark.slow
def test_real_builds_add_to_the_index_and_clear_it(tiny_model, tmp_path, cache):
    output = build_corpus(tmp_path, tiny_model)
    assert indexed(output.path)[0] == len(CORPUS)
    output.build("--input", write_corpus(output.corpus, CORPUS | {"e": NEWCOMER}))
    count, index = indexed(output.path)
    assert count == 1 and found(index, "Initech")[0] == NEWCOMER and holds(cache, "Initech")
    output.build("--delete", "e")
    assert not holds(cache, "Initech") and Graph(output.path).search("Initech") == []


@pytest.mark.network
def test_the_embedder_finds_other_words_and_reads_each_passage_once(kgpipe, write):
    folder = write("first", TEXTS)
    assert Graph(folder).search("airships") == []
    assert "Embedding 3 passages" in kgpipe("search", folder, "airships", "--embedder")[2]
    write("second", TEXTS | {"d": "Otters play."})
    assert "Embedding 1 passage," in kgpipe("search", folder, "airships", "--embedder")[2]
    assert Graph(folder, embedder=True).search("Which fruit is ready to eat?")[0].doc_id == "c"
    assert Graph(write("empty", {}), embedder=True).search("airships") == []


def test_a_snapshot_that_was_replaced_is_not_cached(write, cache):
    graph = Graph(write("first", TEXTS))
    write("second", {})
    assert graph.search("zeppelin")[0].doc_id == "b" and not holds(cache, "Zeppelins")


def test_only_its_owner_can_enter_it(write, cache):
    indexed(write("first", TEXTS))
    assert holds(cache / "search", "Zeppelins") and (cache / "search").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("damaged", ["meta.json", "*.store", "*.term", "contents.parquet", "mentions"])
def test_a_damaged_index_is_made_anew(write, cache, damaged):
    indexed(folder := write("first", TEXTS))
    next(cache.rglob(damaged)).write_bytes(b"damaged")
    assert found(indexed(folder)[1], "quince") == [TEXTS["c"]]


def test_an_interrupted_update_loses_and_doubles_nothing(write):
    def interrupt(*_):
        raise KeyboardInterrupt

    indexed(write("first", TEXTS))
    folder = write("second", TEXTS | {"d": "Otters play."})
    with pytest.raises(KeyboardInterrupt) as interruption:
        Index(Snapshot.open(folder), progress=interrupt)
    count, index = indexed(folder)
    assert (count, found(index, "otter")) == (1, ["Otters play."]) and interruption


def test_a_cache_that_cannot_be_written_is_no_error(kgpipe, write, cache):
    cache.touch()
    code, out, err = kgpipe("search", write("first", TEXTS), "quinces")
    assert code == 0 and "Quinces ripen." in out and "KGPIPE_CACHE" in err


def test_a_damaged_graph_is_named(kgpipe, write):
    folder = write("first", TEXTS)
    (folder / "snapshots/first/documents-1.parquet").write_bytes(b"damaged")
    code, _, err = kgpipe("search", folder, "quinces")
    assert code == 2 and "documents-1.parquet" in err


def test_threads_may_share_a_graph(graph_dir, tmp_path):
    graph = Graph(shutil.copytree(graph_dir, tmp_path / "kg"))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(graph.search, ["Where was the husband of Marie Curie born?"] * 40)
    assert first and all(hits == first for hits in others)
