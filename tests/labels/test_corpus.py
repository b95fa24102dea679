import json
from pathlib import Path

import pytest

from kgpipe.evaluation.corpora.knowledgenet import parse_knowledgenet
from kgpipe.labelled.offsets import parse_offsets
from kgpipe.records import Extraction, Mention
from kgpipe.schema import schema_file
from labels import check
from labels.corpus import FOLDER, read_passages
from labels.notation import parse_written
from labels.records import label_record
from labels.vocabulary import MEANINGS
from labels.web import web_record


def test_the_committed_labels_are_well_formed(capsys):
    assert check.main([]) == 0
    assert "agreement on 150 passages" in capsys.readouterr().out


def test_the_guide_and_the_schema_know_every_relation():
    relations = json.loads(schema_file("bundled.json").read_bytes())["relations"]
    guide = (FOLDER / "GUIDE.md").read_text("utf-8")
    for name, meaning in MEANINGS.items():
        assert f"`{name}`" in guide
        assert {p.lstrip("~") for p in f"{meaning.implies} {meaning.leaves_open}".split()} <= relations.keys()


def test_no_example_or_test_case_is_in_the_written_text():
    root = Path(__file__).parents[2]
    written = "\n".join(entry.passage.text for entry in read_passages(FOLDER.glob("written/*.txt"), None))
    cases = map(json.loads, (root / "tests/cases/facts.jsonl").read_text("utf-8").splitlines())
    texts = [text for case in cases for text in case["documents"]]
    texts += [path.read_text("utf-8").strip()[:80] for path in root.glob("examples/*.txt")]
    assert [text for text in texts if text in written] == []


def test_all_mistakes_of_a_file_are_reported_together(tmp_path, capsys):
    (path := tmp_path / "mine.txt").write_text(
        '[Ana|P1] left [Keel|O1].\n> O1 works_for P1; P1 hired O1\n\n[Bo|P1] is a cook.\n> P1 title "chef"\n'
        "\n[Cy|Q1] sings.\n>\n"
    )
    assert check.main([str(path)]) == 1
    message = capsys.readouterr().err
    for cause in ("goes from P to O", "no such relation", "title is not in the text", "malformed"):
        assert cause in message


def test_a_fact_gives_its_inverse_its_status_and_the_sentence_with_the_name():
    passage = parse_written(
        "[Ana|P1] is a cook. It rained. She was chief executive of [Keel|O1] until May.",
        'P1 ceo_of O1 ended @3; P1 title "cook"',
    )
    document = parse_offsets(label_record("1", passage), "1")
    names = {mention.cluster: mention.text for mention in document.mentions}
    facts = {(names[r.subject_cluster], r.predicate, names[r.object_cluster]): r for r in document.relations}
    assert {fact: relation.status for fact, relation in facts.items()} == {
        ("Keel", "P169", "Ana"): "ended",
        ("Ana", "P108", "Keel"): "ended",
        ("Ana", "job_title", "cook"): "stated",
    }
    assert [span.start for span in facts["Keel", "P169", "Ana"].spans] == [0, 26]


@pytest.mark.parametrize(("second", "f1"), [("P1 works_for O1", 1), ("P1 works_for O1 denied", 0), ("", 0)])
def test_agreement_counts_asserted_facts(second, f1):
    first = parse_written("[Ana|P1] of [Keel Ltd|O1].", "P1 works_for O1")
    assert check.agreement(first, parse_written("[Ana|P1] of [Keel|O1] Ltd.", second))[0].f1 == f1


def test_knowledgenet_teaches_only_its_own_properties_and_leaves_the_sex_of_a_parent_open():
    facts = [{"r": "CHILD_OF", "h": [0, 3], "t": [7, 9]}]
    text = "Ana of Bo, in Oslo."
    sentence = parse_knowledgenet(
        {"doc": 1, "start": 0, "text": text, "annotated": ["CHILD_OF"], "facts": facts}
    )
    found = Extraction((Mention(0, 3, "Ana", "LOC", 0), Mention(14, 18, "Oslo", "LOC", 1)))
    document = parse_offsets(web_record(sentence, found), "1")
    assert [(m.text, m.type) for m in document.mentions] == [("Ana", "PER"), ("Bo", "PER"), ("Oslo", "LOC")]
    assert [(r.subject_cluster, r.predicate, r.object_cluster) for r in document.relations] == [(1, "P40", 0)]
    assert [document.rules_on(0, name, 1) for name in ("P40", "P22", "P19")] == [True, False, False]
