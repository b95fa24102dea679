import csv
import io
import json
import shutil

import pyoxigraph
import pyoxigraph as ox
import pytest

from kgpipe import Graph
from kgpipe.store.query_cache import cache_folder, forget_graph

BIRTHS = "SELECT ?who ?where { ?p wdt:P19/rdfs:label ?where ; rdfs:label ?who } ORDER BY ?who"
MEMBERS = "SELECT ?name ?missing { ?p wdt:P463 ?club ; rdfs:label ?name } ORDER BY ?p"


def test_a_table(kgpipe, graph_dir):
    code, out, _ = kgpipe("query", graph_dir, "SELECT * { ?who wdt:P19 ?at } ORDER BY ?who")
    assert code == 0
    assert out.splitlines() == [
        "who            at",
        "-------------  -------------",
        "entity:marie   entity:warsaw",
        "entity:pierre  entity:paris",
    ]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ('"=1+1"', "'=1+1"),
        ('" @SUM(A1)"@en', "' @SUM(A1)"),
        ('"a;-2+3"', "a;'-2+3"),
        ('"=1+1"^^xsd:date', "'=1+1"),
        ('"007"', "'007"),
        ('"MARCH1"', "'MARCH1"),
        ('"Irène, 3M"', "Irène, 3M"),
        ("-5", "-5"),
        ('"1967-11-07"^^xsd:date', "1967-11-07"),
    ],
)
def test_text_stays_text_in_a_spreadsheet(kgpipe, graph_dir, value, cell):
    out = kgpipe("query", graph_dir, f"SELECT ?v {{ BIND({value} AS ?v) }}", "--format", "spreadsheet")[1]
    assert list(csv.reader(io.StringIO(out, newline=""))) == [["\ufeffv"], [cell]]


def test_awkward_names_are_exact_in_csv_and_json_and_harmless_in_a_table(kgpipe, graph_dir, awkward_names):
    out = kgpipe("query", graph_dir, MEMBERS, "--format", "csv")[1]
    assert list(csv.reader(io.StringIO(out, newline=""))) == [["name", "missing"]] + [
        [n, ""] for n in awkward_names
    ]

    out = kgpipe("query", graph_dir, MEMBERS, "--format", "json")[1]
    solutions = ox.parse_query_results(out, ox.QueryResultsFormat.JSON)
    assert [(row["name"].value, row["missing"]) for row in solutions] == [
        (name, None) for name in awkward_names
    ]

    lines = kgpipe("query", graph_dir, MEMBERS)[1].splitlines()
    assert len(lines) == 2 + len(awkward_names)
    assert not any(character in line for line in lines for character in "\x00\x07\x1b\x9b\u202e")


def test_literals_are_typed(kgpipe, graph_dir):
    query = 'SELECT ?born { ?p wdt:P569 ?born FILTER(?born < "1900-01-01"^^xsd:date) }'
    (row,) = json.loads(kgpipe("query", graph_dir, query, "--format", "json")[1])["results"]["bindings"]
    assert row["born"] == {
        "type": "literal",
        "value": "1867-11-07",
        "datatype": "http://www.w3.org/2001/XMLSchema#date",
    }


def test_ask_construct_and_standard_input(kgpipe, graph_dir, monkeypatch):
    assert kgpipe("query", graph_dir, "ASK { entity:marie wdt:P26 entity:pierre }")[1] == "true\n"
    assert (
        json.loads(kgpipe("query", graph_dir, "ASK { ?a wdt:P26 ?a }", "--format", "json")[1])["boolean"]
        is False
    )
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfCONSTRUCT WHERE { ?a wdt:P26 ?b }\r\n"))
    )
    turtle = kgpipe("query", graph_dir, "-")[1]
    assert "entity:marie wdt:P26 entity:pierre ." in turtle
    assert len(list(pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE))) == 2
    table = kgpipe("query", graph_dir, "CONSTRUCT WHERE { ?a wdt:P26 ?b }", "--format", "table")[1]
    assert table.split()[-3:] == ["entity:marie", "wdt:P26", "entity:pierre"]
    assert "CONSTRUCT" in kgpipe("query", graph_dir, "ASK {}", "--format", "turtle")[2]


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("", "SELEC ?x {}", "did not expect “SELEC”"),
        ("SELECT ?x {\n  ?x ?y ?z .\n  ?a ?b ", "}\nLIMIT 3", "did not expect “}”"),
        ("SELECT * { ?x ?y 'é😀' ", "?q }", "did not expect “?q”"),
        ("SELECT * { ?x ?y ?z FILTER(?z >", ") }", "did not expect “)”"),
        ("SELECT * { ?x ?y ?z } ", "LIMT 3", "did not expect “LIMT”"),
        ("SELECT * { ?x ", "foaf:name ?y }", "the prefix foaf: is not declared"),
        ("SELECT * { ?x ", "foo:a_very_long_local_name ?y }", "the prefix foo: is not declared"),
        ("# it's a comment\nSELECT * { ?x <urn:a#b> '1'^^xsd:int, 1.5 ; ?y ", "'open }", "never closed"),
        ("SELECT * { ?x ?y ?z", "", "ends too soon"),
        ("SELECT ?x (COUNT(*) AS ?n) { ?x ?y ?z }", "", "GROUP BY"),
        ("", "DELETE WHERE { ?s ?p ?o }", "read-only"),
    ],
)
def test_an_error_points_at_the_mistake(kgpipe, graph_dir, before, after, cause):
    code, out, err = kgpipe("query", graph_dir, before + after)
    message, line, pointer = err.splitlines()
    assert (code, out) == (2, "")
    assert cause in message
    assert f"line {before.count(chr(10)) + 1}, column {len(before.split(chr(10))[-1]) + 1}:" in message
    assert line[pointer.index("^") :] == after.split("\n")[0]


def test_a_snapshot_is_loaded_once_and_replaces_the_last(kgpipe, make, tmp_path, monkeypatch):
    monkeypatch.setenv("KGPIPE_CACHE", str(tmp_path / "cache"))

    def build(folder, place):
        story = make.story("d", (f"{{Ada|PER:ada}} of {{{place}|LOC:at}}", ("ada", "P19", "at", 0.9)))
        return make.graph(tmp_path / folder, [story], snapshot=place)

    for place in ("London", "Leeds"):
        folder = build("kg", place)
        first, second = kgpipe("query", folder, BIRTHS), kgpipe("query", folder, BIRTHS)
        assert place in first[1] and first[1] == second[1]
        assert "Loading" in first[2] and "Loading" not in second[2]
    (store,) = cache_folder().glob("sparql/*/*/CURRENT")

    store.write_text("damaged")
    assert "Leeds" in kgpipe("query", folder, BIRTHS)[1]

    shutil.rmtree(folder)
    kgpipe("query", build("other", "York"), BIRTHS)
    assert not store.exists()


def test_a_cache_that_cannot_be_written_is_no_error(kgpipe, graph_dir, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KGPIPE_CACHE", str(tmp_path / "file"))
    code, out, err = kgpipe("query", graph_dir, BIRTHS)
    assert code == 0 and "Warsaw" in out and "KGPIPE_CACHE" in err


def test_an_empty_graph(kgpipe, empty_graph_dir):
    assert kgpipe("query", empty_graph_dir, BIRTHS, "--format", "csv")[1] == "who,where\r\n"


def cached_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("KGPIPE_CACHE")
    return tmp_path / "home"


def test_a_graph_is_forgotten_in_every_cache_and_under_a_former_name(kgpipe, graph_dir, home, monkeypatch):
    folder = shutil.copytree(graph_dir, home.with_name("old"))
    kgpipe("query", folder, BIRTHS)
    folder = folder.rename(home.with_name("kg"))
    monkeypatch.setenv("KGPIPE_CACHE", str(home / "chosen"))
    kgpipe("query", folder, BIRTHS)
    assert len(list(home.rglob("CURRENT"))) == 2
    monkeypatch.chdir(folder.parent)
    assert forget_graph("kg/") == []
    assert cached_bytes(home) == b""


def test_a_snapshot_that_was_replaced_is_not_cached(make, home):
    story = make.story("d", ("{Ada|PER:ada} of {Leeds|LOC:at}", ("ada", "P19", "at", 0.9)))
    graph = Graph(folder := make.graph(home.with_name("kg"), [story]))
    make.graph(folder, [], snapshot="later")
    assert graph.query(BIRTHS) == [{"who": "Ada", "where": "Leeds"}]
    assert cached_bytes(home) == b""


def test_only_its_owner_can_enter_the_cache(kgpipe, graph_dir, home):
    (stores := home / ".cache/kgpipe/sparql").mkdir(parents=True)
    stores.chmod(0o755)
    kgpipe("query", graph_dir, BIRTHS)
    assert cached_bytes(stores) and stores.stat().st_mode & 0o777 == 0o700
