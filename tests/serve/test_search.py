import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe import Graph, KgpipeError
from kgpipe.serve.search.passages import cut, heading_of
from tests.stories import Story, write_graph

FILMS = {"Salt Harbour": "Ines Varga", "Night Orchard": "Tomas Brel", "Paper Winter": "Olu Adeyemi"}
TOWNS = {"Ines Varga": "Szeged", "Tomas Brel": "Ghent", "Olu Adeyemi": "Ibadan"}
QUESTION = "Where was the director of the film Night Orchard born?"


def marked(name, entity_type):
    return f"{{{name}|{entity_type}:{name.split()[-1].lower()}}}"


def film_stories(titles):
    """The directors' pages share no telling word with the questions, and many other pages do."""
    for film, director in FILMS.items():
        sentence = f"{marked(film, 'MISC')} is a {{French|LOC:france}} film by {marked(director, 'PER')}."
        fact = (film.split()[-1].lower(), "P57", director.split()[-1].lower(), 0.9)
        yield Story(film, (sentence, fact), title=film if titles else None)
    for director, town in TOWNS.items():
        sentence = f"{marked(director, 'PER')} grew up in {marked(town, 'LOC')}."
        yield Story(director, (sentence,), title=director if titles else None)
    for number in range(40):
        name = marked(f"Pat Other{number}", "PER")
        yield Story(f"other{number}", (f"{name} is a {{French|LOC:france}} film director, born at night.",))


@pytest.fixture(scope="module", params=[True, False], ids=["titles", "no titles"])
def films(request, tmp_path_factory):
    return Graph(write_graph(tmp_path_factory.mktemp("films"), list(film_stories(request.param))))


def test_a_hop_reaches_a_passage_that_has_no_word_of_the_question(films):
    first, second, *_ = films.search(QUESTION)
    assert (first.doc_id, second.doc_id) == ("Night Orchard", "Tomas Brel")
    asked, bridge = second.chain
    assert (asked.name, asked.doc_id) == ("Night Orchard", None)
    assert (bridge.entity_id, bridge.doc_id) == ("brel", "Night Orchard")
    assert bridge.sentence == "Night Orchard is a French film by Tomas Brel."
    assert (bridge.fact.subject, bridge.fact.relation) == ("Night Orchard", "director")


def test_two_chains_are_followed_at_once(films):
    hits = films.search("Which film has the director born first, Salt Harbour or Paper Winter?")
    assert {hit.doc_id for hit in hits} > {"Salt Harbour", "Paper Winter", "Ines Varga", "Olu Adeyemi"}


def test_a_hop_follows_an_entity_under_another_name(graph_dir):
    hits = Graph(graph_dir).search("Whose children include Skłodowska?")
    assert [hit.doc_id for hit in hits[:2]] == ["poland", "curie"]
    story = Story("a", ("The lighthouse was sold to {Big Blue|ORG:ibm}.",))
    other = Story("b", ("{IBM|ORG:ibm} is based in Armonk.",))
    hits = Graph(write_graph(graph_dir.with_name("aliases"), [story, other])).search(
        "Who has the lighthouse?"
    )
    assert [hit.doc_id for hit in hits] == ["a", "b"]


def test_case_accents_and_query_syntax_do_not_matter(films):
    for question in (QUESTION.upper(), QUESTION.replace("Orchard", '"Órchard*"^ -('), f"{QUESTION}\udcff\0"):
        assert films.search(question) == films.search(QUESTION)


def test_hits_quote_their_documents_best_first(graph_dir, tables):
    texts = {row["doc_id"]: row["text"] for row in tables["documents"].to_pylist()}
    hits = Graph(graph_dir).search("Curie Paris Odd Club Warsaw", limit=10**9)
    assert {hit.doc_id for hit in hits} == set(texts)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert hit.text == texts[hit.doc_id][hit.start : hit.end]
        assert all(k.sentence == texts[k.doc_id][k.start : k.end] for k in hit.chain if k.doc_id)


def test_a_long_document_gives_the_passage_and_not_the_whole(tmp_path):
    filler = "The committee met again and agreed on nothing. " * 15 + "\n\n"
    story = Story("minutes", (filler * 5 + "The zeppelin was sold. " + filler * 5,))
    (hit,) = Graph(write_graph(tmp_path, [story])).search("zeppelin", limit=1)
    assert hit.text.startswith("The zeppelin") and len(hit.text) < 1000


@pytest.mark.parametrize(
    ("question", "message"), [("", "is empty"), (" ?\n", "is empty"), ("why " * 5000, "20,000 characters")]
)
def test_a_question_that_cannot_be_answered(kgpipe, graph_dir, question, message):
    with pytest.raises(KgpipeError, match=message):
        Graph(graph_dir).search(question)
    code, out, err = kgpipe("search", graph_dir, question)
    assert (code, out, err.count("\n")) == (2, "", 1) and message in err


def test_nothing_found(kgpipe, graph_dir, empty_graph_dir):
    assert Graph(empty_graph_dir).search(QUESTION) == []
    code, out, err = kgpipe("search", graph_dir, "zeppelin", "--format", "json")
    assert (code, json.loads(out)) == (0, []) and "No passage" in err


def test_the_command(kgpipe, graph_dir):
    question = "Who married Pierre Curie?"
    hits = json.loads(kgpipe("search", graph_dir, question, "--format", "json", "--limit", "2")[1])
    assert [(hit["doc_id"], hit["text"]) for hit in hits] == [
        (hit.doc_id, hit.text) for hit in Graph(graph_dir).search(question, limit=2)
    ]
    out = kgpipe("search", graph_dir, *question.split())[1]
    assert "Two Nobel Prizes (curie)" in out and "via Warsaw, in curie: Marie Curie — place of birth" in out
    assert not re.search("[\x00-\x09\x1b\x9b\u202e]", kgpipe("search", graph_dir, "Odd Club")[1])
    assert kgpipe("search", graph_dir, question, "--limit", "0")[0] == 2


def test_a_graph_of_format_1_that_is_read_only(tmp_path, request):
    folder = shutil.copytree(request.config.rootpath / "tests/fixtures/graph_format_1", tmp_path / "kg")
    before = sorted(folder.rglob("*"))
    folder.chmod(0o555)
    graph = Graph(folder)
    name = graph.table("entities")["name"][0].as_py()
    assert name in graph.search(f"Who is {name}?")[0].text
    assert sorted(folder.rglob("*")) == before


@given(st.lists(st.sampled_from(["Word " * 90, "It ends. ", "\n\n", "\r\n", "é😀", "x" * 900]), max_size=30))
def test_passages_cover_the_text_and_are_bounded(parts):
    text = "".join(parts)
    for spans in cut(text):
        assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
        assert all(end - start < 10_000 for start, end in spans)


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Martin King Jr.\r\n\r\nHe spoke.", "Martin King Jr."),
        ("iPod\n\niPod is a player.", "iPod"),
        ("A line that was wrapped at\nthe margin.", ""),
        ("This first paragraph is a whole sentence.\n\nSo is this.", ""),
        ("Alone", ""),
    ],
)
def test_headings(text, heading):
    assert heading_of(text) == heading
