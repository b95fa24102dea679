import json

import pyarrow.parquet as pq
import pytest

from kgpipe.cli.main import main
from kgpipe.schema import schema_file
from kgpipe.store.tables import make_table

MEASURES = ["unique_head_lemmas", "phrasing_diversity", "same_lemma_conll_f1"]
MENTIONS = [("Duarte", "e1"), ("Ines Duarte", "e1"), ("the mayor", "e1"), ("Porto", "e2")]


@pytest.fixture
def corpus(tmp_path):
    lines = []
    for sentence, (text, chain) in enumerate(MENTIONS):
        words = text.split()
        marks = [f"({chain})"] if len(words) == 1 else [f"({chain}", f"{chain})"]
        lines += [f"1/1a/1\t{sentence}\t{i}\t{word}\t{marks[i]}" for i, word in enumerate(words)]
    (tmp_path / "corpus.conll").write_text("\n".join(lines))
    return tmp_path


@pytest.fixture
def graph(tmp_path):
    mentions = [
        {
            "doc_id": "d",
            "start": i,
            "end": i + 1,
            "text": text,
            "type": "MISC",
            "cluster": i,
            "entity_id": entity,
        }
        for i, (text, entity) in enumerate([*MENTIONS, ("1963", None)])
    ]
    tables = {"mentions": mentions, "documents": [{"doc_id": "d", "source": "d", "text": ""}]}
    for name, rows in tables.items():
        pq.write_table(make_table(name, rows), tmp_path / f"{name}.parquet")
    manifest = {
        "format_version": 1,
        "tables": {name: [f"{name}.parquet"] for name in tables},
        "rdf": [],
        "options": {"base_iri": "urn:test:"},
        "schema": json.loads(schema_file("docred.json").read_text("utf-8")),
    }
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    return tmp_path


@pytest.mark.parametrize("source", ["corpus", "graph"])
def test_json_has_the_same_figures_for_a_corpus_and_a_graph(source, request, capsys):
    assert main(["evaluate", "chains", str(request.getfixturevalue(source)), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {type(value) for value in result.values()} == {int, float}
    assert [result[key] for key in ("documents", "mentions", "chains", "singletons")] == [1, 4, 2, 1]
    # MUC, B³ and CEAF are 2/3, 4/5 and 18/25; without the singleton, 2/3, 5/7 and 8/15.
    assert [result[key] for key in MEASURES] == pytest.approx([1.5, 1.75, 72.89], abs=0.01)
    assert [result[f"{key}_without_singletons"] for key in MEASURES] == pytest.approx([2, 2, 63.81], abs=0.01)


def test_the_table_says_how_heads_were_found(corpus, capsys):
    assert main(["evaluate", "chains", str(corpus)]) == 0
    out = capsys.readouterr().out
    assert "same-head-lemma CoNLL F1 72.9 63.8" in " ".join(out.split())
    assert "No head is given for 4 of the mentions" in out


@pytest.mark.parametrize(("name", "message"), [("absent", "does not exist"), ("", "holds no corpus")])
def test_a_wrong_folder_is_one_line(tmp_path, capsys, name, message):
    assert main(["evaluate", "chains", str(tmp_path / name)]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
