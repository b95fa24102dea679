import gzip
import json

import pytest

from kgpipe.cli.main import main
from kgpipe.evaluation.corpora.linked import LinkedDocument, read_linked
from kgpipe.evaluation.linking import end_to_end_problem, score_labels, score_problem
from kgpipe.records import Span
from tests.link.markup import SCHEMA, parse


def dwie(text, *entities):
    """An entity is its link, its type and its token range."""
    vertices = [[{"sent_id": 0, "pos": pos, "type": f"type::{kind}"}] for _, kind, pos in entities]
    return {"sents": [text.split(" ")], "vertexSet": vertices, "links": [link for link, *_ in entities]}


ARTICLES = [
    dwie(
        "Talks \n They met in the United States on Monday .",
        ("US", "location", [6, 8]),
        (None, "time", [9, 10]),
    ),
    dwie("She moved to the USA from Germany .", ("US", "location", [4, 5]), ("DE", "location", [6, 7])),
]


def evaluate(capsys, *argv):
    assert main(["evaluate", "linking", *map(str, argv), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_end_to_end_beside_the_baselines(tmp_path, capsys):
    path = tmp_path / "dev.json.gz"
    path.write_bytes(gzip.compress(json.dumps(ARTICLES).encode()))
    assert read_linked(path)[0].text == "Talks\nThey met in the United States on Monday.\n"
    report = evaluate(capsys, path)
    assert (report["items"], report["scored"], report["chains"]) == (3, 3, 2)
    recall = {
        name: system["with_singletons"]["b_cubed"]["recall"] for name, system in report["systems"].items()
    }
    assert recall == {"linker": 100, "exact_name": 66.67, "same_head_lemma": 66.67}


def test_wiki_fair_keeps_the_main_labels_of_names(tmp_path):
    def label(span, entity_id, entity_type="Q215627", **more):
        return {"span": span, "entity_id": entity_id, "type": entity_type, **more}

    labels = [
        label([0, 3], "Q1"),
        label([0, 2], "Q2", parent=0),
        label([9, 14], "Q3"),
        label([4, 8], "Q4", "OTHER"),
    ]
    (tmp_path / "fair.jsonl").write_text(json.dumps({"text": "Ada Sang mayor", "labels": labels}))
    assert read_linked(tmp_path)[0].entities == {"Q1": [Span(0, 3)]}


def test_an_entity_that_the_model_missed_is_not_scored_and_a_wrong_merge_is():
    text, extraction = parse("[Acme|ORG] and Globex")
    documents = [LinkedDocument(name, text, {name: [Span(0, 4)], "Globex": [Span(9, 15)]}) for name in "ab"]
    problem = end_to_end_problem(documents, [extraction] * 2, SCHEMA)
    assert [item.member for item in problem.items] == [("a", 0), None, ("b", 0), None]
    assert score_problem(problem)["linker"].with_singletons.b_cubed.precision == 0.5


def test_singletons_flatter_a_score():
    scores = score_labels("aabcd", "vwxyz")
    assert scores.with_singletons.b_cubed.recall == 0.8
    assert scores.without_singletons.conll_f1 == 0


CONLL = """\
#begin document (t); part 000
{topic}/s/{doc}\t0\t0\t{first}\t({chain}
{topic}/s/{doc}\t0\t1\t{last}\t{chain})
{topic}/s/{doc}\t0\t2\tspoke\t-
#end document
"""


def test_gold_mentions_are_linked_within_topics(tmp_path, capsys):
    rows = [(1, "a", "United", "States", 1), (1, "b", "the", "USA", 1), (2, "c", "United", "States", 2)]
    keys = "topic", "doc", "first", "last", "chain"
    (tmp_path / "all.conll").write_text(
        "".join(CONLL.format(**dict(zip(keys, row, strict=True))) for row in rows)
    )
    systems = evaluate(capsys, tmp_path)["systems"]
    assert systems["linker"]["with_singletons"]["conll_f1"] == 100
    assert systems["same_head_lemma"]["with_singletons"]["muc"]["recall"] == 0
    assert main(["evaluate", "linking", str(tmp_path), "--topics", "2"]) == 0
    table = capsys.readouterr().out
    assert "1 of 1 scored" in table and table.count("same head lemma") == table.count("exact name") == 2


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (None, [], "does not exist"),
        ("not json", [], "cannot be read"),
        ('[{"vertexSet": [], "sents": []}]', [], "Document 1 of"),
        ("[]", [], "links no person"),
        (json.dumps(ARTICLES), ["--documents", "5-9"], "selects none"),
        (json.dumps(ARTICLES), ["--documents", "9-5"], "not a number or a range"),
        (json.dumps(ARTICLES), ["--concepts"], "layout of ECB+"),
    ],
)
def test_mistakes_get_a_message(tmp_path, capsys, content, flags, message):
    path = tmp_path / "corpus.json"
    if content is not None:
        path.write_text(content)
    assert main(["evaluate", "linking", str(path), *flags]) == 2
    assert message in capsys.readouterr().err
