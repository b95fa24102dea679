import io
import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.records import Span
from kgpipe.serve.browse.passages import highlighted, quotation

CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]")


def test_a_graph_is_summed_up(kgpipe, graph_dir):
    code, out, _ = kgpipe("show", graph_dir)
    assert code == 0
    assert out.startswith("5 documents, 19 entities, 21 facts\n")
    for line in (
        "2 facts conflict",
        "6  place",
        "8  member of (P463)",
        "Warsaw (place, 2 documents)",
        "no_text",
    ):
        assert line in out


@pytest.mark.parametrize("name", ["Marie Curie", " maria  SKŁODÓWSKA", "Curie", "marie", "sklodowska"])
def test_any_name_or_id_gives_facts_with_their_sentences(kgpipe, graph_dir, name):
    _, out, _ = kgpipe("show", graph_dir, name)
    assert out.startswith("Marie Curie (person, 2 documents)  marie\nAlso called: Curie; Maria Skłodowska\n")
    assert "0.80  Marie Curie — spouse → Pierre Curie\n        “Curie married Pierre Curie.”\n" in out
    assert "date of birth → 1868  [conflicts" in out
    assert "and 1 other document; seen 2020-03-01 to 2023" in out
    assert "0.93  Maria Skłodowska = Marie Curie: similar names" in out


def test_namesakes_are_listed_with_what_tells_them_apart(kgpipe, graph_dir):
    first, namesakes = kgpipe("show", graph_dir, "Paris")[1].split("Namesakes")
    assert "Pierre Curie — place of birth → Paris" in first
    assert "paris_tx" in namesakes and "Texas" in namesakes


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Mary Curie", "Marie Curie"),
        ("sorb", "Sorbonne"),
        ("special nobody", "Nobody Special"),
        ("%\udcff", "lists"),
    ],
)
def test_an_unknown_name_brings_near_ones(kgpipe, graph_dir, name, hint):
    code, out, err = kgpipe("show", graph_dir, name)
    assert (code, out) == (2, "")
    assert hint in err


def test_filters_and_limit(kgpipe, graph_dir):
    def facts(*options):
        return re.findall(r"— (.+) → ", kgpipe("show", graph_dir, "Marie", "Curie", *options)[1])

    assert facts("--min_confidence", "0.9") == ["place of birth", "date of birth"]
    assert facts("--relation", "Spouse") == facts("--relation", "P26") == ["spouse"]
    assert facts("--limit", "3") == ["place of birth", "date of birth", "spouse"]
    assert len(facts("--limit", "0")) == 4
    assert "3 of 9 facts" in kgpipe("show", graph_dir, "Odd Club", "--limit", "3")[1]
    assert "'spouse'" in kgpipe("show", graph_dir, "Curie", "--relation", "spose")[2]


def test_an_entity_without_facts_shows_where_it_is_mentioned(kgpipe, graph_dir):
    assert "Nobody Special lives nearby." in kgpipe("show", graph_dir, "Nobody Special")[1]


def test_awkward_names_are_found_and_stay_text(kgpipe, graph_dir, awkward_names):
    for number, name in enumerate(awkward_names):
        code, out, _ = kgpipe("show", graph_dir, name)
        assert code == 0 and f"odd{number}" in out
        assert not CONTROL.search(out)
    club = kgpipe("show", graph_dir, "Odd Club")[1]
    assert "[bold]x[/bold]" in club and r"\x1b[31mRed" in club
    assert not CONTROL.search(kgpipe("show", graph_dir)[1] + kgpipe("show", graph_dir, "\x1b[31mRex")[2])


def test_a_terminal_that_knows_only_ascii_is_no_error(kgpipe, graph_dir, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    assert kgpipe("show", graph_dir, "Curie")[0] == 0
    assert rb"Sk\u0142odowska" in terminal.buffer.getvalue()


def test_an_empty_graph(kgpipe, empty_graph_dir):
    assert kgpipe("show", empty_graph_dir)[1].startswith("0 documents, 0 entities, 0 facts")
    assert "No entity is called" in kgpipe("show", empty_graph_dir, "Curie")[2]


COMMANDS = [
    ["show", "Curie"],
    ["query", "ASK {}"],
    ["export", "--format", "graphml", "--to", "-"],
    ["explore"],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize("damage", ["no folder", "no manifest", "newer", "bare", "missing", "truncated"])
def test_a_folder_that_cannot_be_read_is_explained(kgpipe, graph_dir, tmp_path, command, damage):
    folder = shutil.copytree(graph_dir, tmp_path / "kg")
    manifest = folder / "manifest.json"
    if damage == "no folder":
        shutil.rmtree(folder)
    elif damage == "no manifest":
        manifest.unlink()
    elif damage == "newer":
        manifest.write_text(json.dumps({"format_version": 99}))
    elif damage == "bare":
        manifest.write_text(json.dumps({"format_version": 1, "tables": {}}))
    for file in folder.glob("snapshots/*/facts*"):
        if damage == "missing":
            file.unlink()
        elif damage == "truncated":
            file.write_bytes(file.read_bytes()[:-20])
    code, _, err = kgpipe(command[0], folder, *command[1:])
    expected = {"no folder": "no such folder", "no manifest": "no manifest.json", "newer": "version 99"}
    assert code == 2
    assert expected.get(damage, "cannot be read") in err


spans = st.lists(
    st.tuples(st.integers(0, 50), st.integers(1, 9)).map(lambda s: Span(s[0], sum(s))), max_size=3
)


@given(st.text("ab 😀", min_size=60, max_size=60), spans, spans, st.integers(0, 8))
def test_a_passage_holds_all_its_evidence_and_a_mention(text, evidence, mentions, context):
    pieces = highlighted(text, evidence, {"subject": mentions}, context)
    covered = sorted({position for span in evidence for position in range(*span)})
    assert "".join(piece.text for piece in pieces if piece.evidence) == "".join(text[at] for at in covered)
    assert any(piece.role == "subject" for piece in pieces) == bool(mentions)


def test_a_quotation_marks_what_it_skips():
    text = "One\nline. Two. Three. Four."
    assert quotation(text, [Span(22, 27), Span(0, 9), Span(10, 14)]) == "One line. Two. … Four."


def test_json(kgpipe, graph_dir):
    assert json.loads(kgpipe("show", graph_dir, "--format", "json")[1])["documents"] == 5
    marie = json.loads(kgpipe("show", graph_dir, "Curie", "--format", "json", "--relation", "spouse")[1])
    (fact,) = marie["facts"]
    assert (marie["id"], fact["object"]["name"], fact["doc_id"]) == ("marie", "Pierre Curie", "curie")
    assert fact["sentence"] == "Curie married Pierre Curie."
    paris = json.loads(kgpipe("show", graph_dir, "Paris", "--format", "json")[1])
    assert [other["id"] for other in paris["namesakes"]] == ["paris_tx"]
