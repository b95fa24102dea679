import gzip
import json

import numpy as np
import pytest
from scipy.optimize import check_grad

from kgpipe.evaluation.search import Case, cases_in, recall
from kgpipe.evaluation.search_questions import read_questions
from kgpipe.serve.search.index import Index
from kgpipe.serve.search.moves import Moves
from kgpipe.serve.search.walk import FEATURES
from kgpipe.serve.snapshot import Snapshot
from kgpipe.training.search import example_of, fit, loss
from tests.builds import run
from tests.stories import Story, write_graph

PASSAGES = {
    "Salt Harbour": "Salt Harbour is a film by Ines Varga.",
    "Ines Varga": "Ines Varga grew up in Szeged.",
    "Cinema": "A film has a director.",
}
QUESTION = "Where was the director of Salt Harbour born?"
MUSIQUE = {
    "question": QUESTION,
    "paragraphs": [
        {"title": title, "paragraph_text": text, "is_supporting": title != "Cinema"}
        for title, text in PASSAGES.items()
    ],
    "question_decomposition": [
        {"question": "Salt Harbour >> director", "answer": "Ines Varga", "paragraph_support_idx": 0},
        {"question": "Where did #1 grow up?", "answer": "Szeged", "paragraph_support_idx": 1},
    ],
}
HOTPOTQA = {
    "question": QUESTION,
    "context": [[title, [text[:4], text[4:]]] for title, text in PASSAGES.items()],
    "supporting_facts": [["Salt Harbour", 0], ["Ines Varga", 0], ["Ines Varga", 1]],
}
OWN = {"question": QUESTION, "doc_ids": ["p0", "p1"]}


@pytest.fixture
def questions(tmp_path):
    (path := tmp_path / "questions.jsonl.gz").write_bytes(gzip.compress(json.dumps(MUSIQUE).encode()))
    return path


@pytest.fixture
def graph(questions, tmp_path):
    assert run("evaluate", "search", questions, "--write_text", tmp_path / "corpus.jsonl")[0] == 0
    rows = map(json.loads, (tmp_path / "corpus.jsonl").read_text().splitlines())
    return write_graph(tmp_path / "kg", [Story(row["id"], (row["text"],)) for row in rows])


def figures(*arguments):
    code, out, err = run("evaluate", "search", *arguments, "--json")
    assert code == 0, err
    return {name: system["recall@5"] for name, system in json.loads(out)["systems"].items()}


def test_recall_is_a_mean_of_shares():
    cases = [Case("one", [{"a"}, {"b", "copy"}, {"c"}, {"d"}]), Case("two", [{"z"}])]
    scores = recall(cases, lambda question, limit: ["a", "a", "copy", "x", "x", "z"])
    assert scores == {"recall@1": 12.5, "recall@2": 12.5, "recall@5": 25, "recall@10": 75}


@pytest.mark.parametrize("record", [MUSIQUE, HOTPOTQA, OWN])
def test_each_layout_is_scored(graph, tmp_path, record):
    (path := tmp_path / "array.json").write_text(json.dumps([record], indent=1))
    assert figures(path, "--graph", graph, "--no_embedder") == {"bm25": 50, "search": 100}


def test_single_hops(questions, graph):
    assert read_questions(questions)[0].single_hops[1].text == "Where did Ines Varga grow up?"
    assert figures(questions, "--graph", graph, "--no_embedder", "--single_hop") == {
        "bm25": 100,
        "search": 100,
    }


@pytest.mark.network
def test_the_embedder(questions, graph):
    assert figures(questions, "--graph", graph)["embedder"] == 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "as JSON"),
        ("[1]", "Record 1"),
        ("", "no questions"),
        (json.dumps(OWN | {"doc_ids": [7]}), "'7'"),
    ],
)
def test_mistakes(graph, tmp_path, text, message):
    (path := tmp_path / "bad.json").write_text(text)
    code, _, err = run("evaluate", "search", path, "--graph", graph)
    assert code == 2 and message in err


def test_the_fit_follows_its_gradient_to_the_supporting_passages(questions, graph):
    index = Index(Snapshot.open(graph))
    examples = [
        example_of(case, Moves(case.question, index)) for case in cases_in(index, read_questions(questions))
    ]
    start = np.random.default_rng(0).normal(size=sum(map(len, FEATURES.values())))
    assert check_grad(lambda w: loss(w, examples, 0.1)[0], lambda w: loss(w, examples, 0.1)[1], start) < 1e-4
    assert loss(np.concatenate(list(fit(examples).values())), examples, 0)[0] < 0.5
