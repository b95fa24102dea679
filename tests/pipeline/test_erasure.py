import json
import re

import pytest

from kgpipe import Graph
from kgpipe.pipeline.erasure.blanking import blank_document, people_in
from kgpipe.pipeline.erasure.finding import add_people
from kgpipe.pipeline.erasure.names import Erased
from kgpipe.store.segments import decode_extraction, encode_extraction
from kgpipe.store.storage import LocalStorage
from tests.builds import CORPUS, NEWCOMER, Output, run, text, write_corpus, write_files
from tests.stories import EXTRAS, SCHEMA, STORIES, Story, write_graph


def blanks(marked):
    return re.sub(r"\[(.*?)\]", lambda match: re.sub(".", "█", match[1]), marked, flags=re.DOTALL)


@pytest.fixture(scope="module")
def without_marie(tmp_path_factory):
    folder = write_graph(tmp_path_factory.mktemp("kg"), STORIES, **EXTRAS)
    manifest = json.loads((folder / "manifest.json").read_text())
    erased, _ = add_people(Erased(), ["marie curie", "Will Young"], LocalStorage(folder), manifest, SCHEMA)
    return Erased.from_dict(json.loads(json.dumps(erased.to_dict())))


def erase(erased, story):
    people, encoded = people_in(erased, story.document), encode_extraction(story.extraction)
    document, encoded = blank_document(erased, people, story.document, encoded, SCHEMA)
    return document, decode_extraction(encoded, document.text)


@pytest.mark.parametrize(
    "marked",
    [
        "[MARIE CURIE]'s notes, by [Curie, Marie], and #[MarieCurie].",
        "Dr [Maria Sklodowska] ([marie.curie]@example.org), or [Marie S. Curie].",
        "[Marie\nCurie] spoke. [Curie] left, and [Marie] too.",
        "[Ma\u00adrie Cu\u0301rie] spoke.",
        "Curie is a unit, and Marie another name.",
        "She met Marie. Curie was late.",
        "But will young people come?",
        "[Will Young] will sing to young people.",
    ],
)
def test_names_are_found_however_they_are_written(without_marie, marked):
    plain = re.sub(r"[][]", "", marked)
    assert erase(without_marie, Story("new", (plain,)))[0].text == blanks(marked) + " "


def test_a_relative_keeps_the_surname_and_every_other_fact(without_marie):
    story = Story(
        "new",
        ("{Professor Marie Curie|PER:m} married {Pierre Curie|PER:p}.", ("m", "P26", "p", 0.9)),
        ("{She|PER:m}, or {Manya|PER:m}, led the {Marie Curie Fund|ORG:f}.", ("m", "P108", "f", 0.9)),
        ("{Curie|PER:p} was born in {Paris|LOC:l}.", ("p", "P19", "l", 0.9)),
        title="Curie weds Pierre Curie",
        url="https://example.org/maria%20sk%C5%82odowska",
        fields=(("tags", "Marie Curie; physics"),),
    )
    document, extraction = erase(without_marie, story)
    assert document.text == blanks(
        "Professor [Marie Curie] married Pierre Curie. She, or [Manya], led the [Marie Curie] Fund. "
        "Curie was born in Paris. "
    )
    assert (document.title, document.url, document.fields[0][1]) == tuple(
        map(
            blanks,
            ["[Curie] weds Pierre Curie", "https://example.org/[maria skłodowska]", "[Marie Curie]; physics"],
        )
    )
    assert extraction.relations == story.extraction.relations[2:]
    assert {mention.cluster for mention in extraction.mentions} == {1, 2, 3}


@pytest.mark.slow
def test_an_erasure_reaches_every_file_and_holds(graph, tiny_model, tmp_path, monkeypatch, extracted):
    monkeypatch.setenv("KGPIPE_CACHE", str(cache := tmp_path / "cache"))
    (sheet := tmp_path / "fixes.csv").write_text(
        "action,name,other_name,predicate\nright_fact,Ada Quill,Globex,works_for\nmust_link,Lima,Perth,\n"
    )
    (catalogue := tmp_path / "staff.csv").write_text("id,name\nstaff:1,Ada Quill\nstaff:2,Ben Rook\n")
    both = {
        "id": "e",
        "text": NEWCOMER,
        "title": "ADA QUILL meets Lark",
        "url": "https://example.org/ada-quill",
    }
    corpus = write_corpus(tmp_path / "corpus.jsonl", CORPUS, [json.dumps(both)])
    flags = "--input", corpus, "--prune", "--corrections", sheet, "--catalogue", catalogue
    graph.build(*flags, "--keep_snapshots", 3)
    assert Graph(graph.path).search("Ada Quill") and Graph(graph.path).query("ASK { ?s ?p ?o }")
    ids, facts = graph.ids(), graph.rows("facts")
    extracted.clear()

    report = graph.build("--erase", "ada quill")
    ada = ids.pop("Ada Quill")
    assert (graph.ids(), extracted) == (ids, [])
    assert sorted(map(repr, graph.rows("facts"))) == sorted(repr(f) for f in facts if f["subject_id"] != ada)
    assert graph.texts()["a"] == blanks("[Ada Quill] works for Acme. [Quill] lives in Oslo.")
    assert report["erased"] == [{"position": 0, "documents": 3, "namesakes": []}]
    assert not [path for path in cache.rglob("*") if path.is_file() and path.stat().st_size]
    assert ada in run("diff", graph.path, "--format", "sparql")[1]
    assert f"- {ada}" in run("diff", graph.path)[1]
    assert graph.build(*flags, "--erase", "Ada Quill", ada)["status"] == "unchanged"

    more = {"copy": CORPUS["a"], "new": text("Ada Quill", "Initech", "Perth")}
    write_corpus(corpus, CORPUS | more, [json.dumps(both)])
    graph.build(*flags)
    assert not any(map(graph.holds, ["Quill", "quill", "QUILL", "Ada "]))
    fresh = Output(tmp_path / "fresh")
    fresh.build(*flags, "--model", tiny_model, "--erase", "Ada Quill")
    assert graph.content(ids=False) == fresh.content(ids=False)
    assert [row["name"] for row in graph.rows("catalogue_matches")] == ["Ben Rook"]


def test_an_ambiguous_name_is_refused_and_an_id_spares_the_namesake(graph, tmp_path):
    (sheet := tmp_path / "fixes.csv").write_text(
        "action,name,other_name,doc_id,other_doc_id\ncannot_link,Ada Quill,Ada Quill,a,d\n"
    )
    graph.build("--corrections", sheet)
    ids = {row["doc_id"]: row["entity_id"] for row in graph.rows("mentions") if row["text"] == "Ada Quill"}
    before = graph.manifest
    for name, words in [
        ("Ada Quill", ids.values()),
        ("Acme", ["no person", graph.ids()["Acme"]]),
        ("e" + "0" * 20, ["Nobody has"]),
        ("Ada Quil", ["spelling"]),
    ]:
        code, _, message = graph.attempt("--erase", name)
        assert (code, all(word in message for word in words), graph.manifest) == (2, True, before)
    assert graph.build("--erase", ids["a"])["erased"][0]["namesakes"] == [ids["d"]]
    assert (graph.ids()["Ada Quill"], graph.texts()["d"]) == (ids["d"], CORPUS["d"])
    assert "Quill" not in graph.texts()["a"]


def test_a_name_in_a_files_name_is_reported(tiny_model, tmp_path):
    output, corpus = Output(tmp_path / "kg"), write_files(tmp_path / "corpus", {"ada_quill": CORPUS["a"]})
    report = output.build("--input", corpus, "--model", tiny_model, "--erase", "Ada Quill", "Eve Nobody")
    assert report["ids_with_erased_names"] == 1
    assert "file name of 1 document" in output.warnings and "no document has 'Eve Nobody'" in output.warnings
