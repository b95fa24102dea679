"""Each mistake gets a line or two, before any work starts."""

import json

import pytest

from tests.builds import CORPUS, Output, write_corpus


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus.jsonl", CORPUS)


def refused(output, *flags):
    code, out, message = output.attempt(*flags)
    assert (code, out) == (2, "")
    assert message.count("\n") == 1
    return message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--input", "no such file"], "no such file"),
        (["--model", "fastest"], "Unknown model 'fastest'"),
        (["--prun"], "Did you mean --prune?"),
        (["--min-confidence", "0.5"], "Did you mean --min_confidence?"),
        (["--direct_num_worker=2"], "Did you mean --direct_num_workers?"),
        (["--direct_num_workers=many"], "direct_num_workers"),
        (["--prune", "stray"], "Unexpected argument 'stray'"),
        (["--runner", "Dask"], "DaskRunner"),
        (["--runner", "Hadoop"], "Hadoop"),
        (["--streaming"], "batch job"),
        (["--base_iri", "not an iri"], "not an iri"),
        (["--min_confidence", "7"], "from 0 to 1"),
        (["--keep_snapshots", "0"], "above 0"),
        (["--prune", "--limit", "5"], "--prune with --limit"),
        (["--delete", "a", "--restore", "a"], "both"),
        (["--delete_from", "no such list"], "no such list"),
        (["--corrections", "no such sheet"], "no such sheet"),
        (["--input", "nowhere://bucket/corpus"], "no file system"),
    ],
)
def test_a_wrong_flag(corpus, tmp_path, flags, words):
    output = Output(tmp_path / "kg")
    assert words in refused(output, "--input", corpus, *flags)
    assert not output.path.exists()


def test_no_input_for_a_first_build(tmp_path):
    assert "--input" in refused(Output(tmp_path / "kg"))


def test_an_output_that_cannot_be_written(corpus):
    assert "not a folder" in refused(Output(corpus), "--input", corpus)
    assert "Cannot write" in refused(Output(corpus / "kg"), "--input", corpus)


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json", "snapshots/holiday.jpg"])
def test_a_folder_that_holds_something_else_is_left_untouched(corpus, tmp_path, name):
    output = Output(tmp_path / "mine")
    (output.path / name).parent.mkdir(parents=True)
    (output.path / name).write_text('{"name": "mine"}')
    assert "kgpipe graph" in refused(output, "--input", corpus)
    assert output.files() == {name}


def test_a_newer_format_is_refused_by_name(graph):
    graph.edit_manifest(format_version=7)
    assert "format version 7" in refused(graph, "--input", graph.corpus)


@pytest.mark.parametrize("key", ["snapshot", "checksums", "segments", "merges", "derived"])
def test_a_manifest_with_a_missing_key_is_called_damaged(graph, key):
    manifest = graph.manifest
    del (manifest if key in manifest else manifest["segments"][0])[key]
    (graph.path / "manifest.json").write_text(json.dumps(manifest))
    assert "damaged" in refused(graph, "--input", graph.corpus)


def test_a_graph_without_its_manifest_is_not_built_over(graph):
    (graph.path / "manifest.json").unlink()
    (snapshot,) = (graph.path / "snapshots").iterdir()
    snapshot.rename(snapshot.with_name("000002-0123456789ab"))
    assert "snapshot.json" in refused(graph, "--input", graph.corpus)


def test_a_threshold_below_what_extractions_keep(graph):
    assert "the least that the model" in refused(graph, "--min_confidence", 0.01)
