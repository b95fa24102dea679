"""Five texts, three relations in words, and the facts that they give."""

import json
from pathlib import Path

import pyarrow.parquet as pq

ROOT = Path(__file__).parents[3]
TEXTS = {
    "deal": "Norvane Systems acquired Tellwick Software on Monday.",
    "denial": "Halcyra Pharma denied that it had acquired Brindle Labs.",
    "round": "Vesk Foods raised $40 million in funding.",
    "suit": "Keel Bank sued Vesk Foods on Tuesday over a loan.",
    "court": "Ada Quill has sued Norvane Systems in a federal court.",
}
ACQUIRED = '[acquired]\nsays = "{subject} acquired {object}"\nsubject = "ORG"\nobject = "ORG"\nevent = true\n'
RAISED = '[raised]\nsays = "{subject} raised {object} in funding"\nobject = "NUM"\n'
SUED = '[sued]\nsays = "{subject} sued {object}"\nobject = "ORG"\n'
ALL = ACQUIRED + RAISED + SUED
RETYPED = ALL + 'subject = ["PER", "ORG"]'  # for which every text is read again
DEAL = "Norvane Systems", "acquired", "Tellwick Software"
ROUND = "Vesk Foods", "raised", "40000000"
LOAN = "Keel Bank", "sued", "Vesk Foods"
SUITS = {("Ada Quill", "sued", "Norvane Systems"), LOAN}


def write(path, text):
    path.write_text(text, "utf-8")
    return path


def corpus(path, texts):
    records = ({"id": doc_id, "text": text, "date": "2024-03-13"} for doc_id, text in texts.items())
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def described(graph):
    """The facts of described relations, by their ends' names."""
    names, relations = {key: name for name, key in graph.ids().items()}, graph.manifest["schema"]["relations"]
    return {
        (
            names[fact["subject_id"]],
            fact["predicate"],
            names.get(fact["object_id"], fact["object_value"]),
        ): fact
        for fact in graph.rows("facts")
        if relations[fact["predicate"]]["says"]
    }


def stored_results(graph):
    tables = (pq.read_table(graph.path / path) for path in graph.manifest["state"]["extractions"])
    return {r["doc_id"]: json.loads(r["extraction"]).get("described") for t in tables for r in t.to_pylist()}
