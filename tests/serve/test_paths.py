import json

import pytest

from kgpipe import Graph, KgpipeError
from tests.stories import Story, write_graph


def citizen(name, key):
    return Story(
        key, (f"{{{name}|PER:{key}}} is from the {{United States|LOC:us}}.", (key, "P27", "us", 0.99))
    )


@pytest.fixture(scope="module")
def court(tmp_path_factory):
    stories = [citizen(f"Citizen {number}", f"c{number}") for number in range(30)]
    stories += [citizen("Lena Ortiz", "lena"), citizen("Sam Pike", "sam"), citizen("Judge Amos", "amos")]
    stories += [
        Story("trial", ("It rained.",), ("{Lena Ortiz|PER:lena} spoke for her client {Pike|PER:sam}.",)),
        Story("firm", ("{Lena Ortiz|PER:lena} is at {Crane LLP|ORG:crane}.", ("lena", "P108", "crane", 0.6))),
        Story("bench", ("{Judge Amos|PER:amos} once sued {Crane LLP|ORG:crane}.",)),
        Story("namesake", ("Another {Lena Ortiz|PER:other} and an {United States|ORG:band} tribute band.",)),
    ]
    return Graph(write_graph(tmp_path_factory.mktemp("court"), stories))


def names(path):
    return [entity.name for entity in path.entities]


def test_a_shared_sentence_is_closer_than_a_hub(court):
    (path,) = court.paths("lena", "Sam Pike")
    (step,) = path.steps
    assert (step.relation, step.doc_id) == (None, "trial")
    assert step.sentence == "Lena Ortiz spoke for her client Pike."


def test_a_longer_way_round_is_closer_than_a_hub(court):
    assert names(court.paths("Judge Amos", "lena")[0]) == ["Judge Amos", "Crane LLP", "Lena Ortiz"]


def test_a_hub_is_passed_when_there_is_no_other_way(court):
    (path,) = court.paths("Citizen 1", "Citizen 2")
    assert names(path) == ["Citizen 1", "United States", "Citizen 2"]


def test_facts_keep_their_direction_and_cite_their_best_evidence(graph_dir):
    path = Graph(graph_dir).paths("poland", "Pierre Curie")[0]
    assert names(path) == ["Poland", "Warsaw", "Marie Curie", "Pierre Curie"]
    assert [(step.subject.id, step.relation, step.object.id, step.doc_id) for step in path.steps] == [
        ("warsaw", "country", "poland", "poland"),
        ("marie", "place of birth", "warsaw", "curie"),
        ("marie", "spouse", "pierre", "curie"),
    ]
    assert path.steps[2].sentence == "Curie married Pierre Curie."


def test_unknown_and_ambiguous_names_get_suggestions(graph_dir, court):
    graph = Graph(graph_dir)
    with pytest.raises(KgpipeError, match="Did you mean “Warsaw”"):
        graph.paths("Warsow", "Poland")
    with pytest.raises(KgpipeError, match=r"(?s)Several.*paris .*France.*paris_tx .*Texas"):
        graph.paths("Paris", "Poland")
    with pytest.raises(KgpipeError, match="Both names mean Marie Curie"):
        graph.paths("Curie", "sklodowska")
    assert court.paths("united states", "Sam Pike")[0].entities[0].id == "us"  # by far the better known


def test_find(graph_dir):
    graph = Graph(graph_dir)
    assert [entity.id for entity in graph.find("maria SKŁODOWSKA")] == ["marie"]
    assert [entity.id for entity in graph.find("Curie")] == ["marie", "pierre"]
    assert [entity.id for entity in graph.find("Curie", limit=1)] == ["marie"]
    assert {entity.id for entity in graph.find("Paris")} == {"paris", "paris_tx"}
    assert graph.find("Sorbone")[0].name == "Sorbonne"
    assert graph.find("zeppelin") == graph.find("") == []


def test_the_command(kgpipe, graph_dir, empty_graph_dir):
    out = kgpipe("paths", graph_dir, "Sorbonne", "Warsaw")[1]
    assert "Sorbonne › Pierre Curie › Marie Curie › Warsaw" in out and "“He taught at the Sorbonne.”" in out
    (path,) = json.loads(kgpipe("paths", graph_dir, "Curie", "Warsaw", "--format", "json", "--limit", "1")[1])
    assert path["steps"][0]["url"] == "https://example.org/curie"
    code, out, err = kgpipe("paths", graph_dir, "Texas", "Warsaw")
    assert (code, out) == (0, "") and "No facts or sentences connect Texas and Warsaw" in err
    assert "\x1b" not in kgpipe("paths", graph_dir, "odd4", "odd2")[1]
    assert kgpipe("paths", empty_graph_dir, "A", "B")[0] == 2
