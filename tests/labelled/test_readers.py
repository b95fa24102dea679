import gzip
import json

import pytest

from kgpipe import KgpipeError, Mention, Relation, Span
from kgpipe.labelled.docred import join_tokens
from kgpipe.labelled.readers import read_labelled
from tests.tiny import story

DOCRED = {
    "title": "Sartre",
    "sents": [
        ["Jean", "-", "Paul", "Sartre", "(", "1905", ")", "wrote", "."],
        ["Sartre", "'s", "\xa0", "Paris", "."],
    ],
    "vertexSet": [
        [{"sent_id": 0, "pos": [0, 4], "type": "PER"}] * 2 + [{"sent_id": 1, "pos": [0, 1], "type": "LOC"}],
        [{"sent_id": 1, "pos": [2, 4], "type": "LOC"}],
    ],
    "labels": [{"h": 0, "t": 1, "r": "P19", "evidence": [1]}],
}
PUBTATOR = """7|t|Aspirin harms.
7|a|ASA caused renal and hepatic failure.
7\t0\t7\tAspirin\tChemical\tD1
7\t15\t18\tASA\tChemical\tD1
7\t26\t51\trenal and hepatic failure\tDisease\tD2|D3\trenal failure|hepatic failure
7\tCID\tD1\tD3

8|t|Nothing here.
8|a|
8\t0\t7\tNothing\tDisease\t-1
"""
STORY = story("Ada Quill", "Acme", "Oslo")


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "labels"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(path)

    return read


def test_tokens_are_joined_as_prose():
    tokens = "He said \" do n't go \" to the boys ' co - op , for $ 5 ( 10 % ) ."
    assert join_tokens([tokens.split()])[0] == "He said \"don't go\" to the boys' co-op, for $5 (10%)."


def test_docred(read):
    (document,) = read(json.dumps([DOCRED]))
    assert document.text == "Jean-Paul Sartre (1905) wrote. Sartre's Paris."
    assert document.mentions == (
        Mention(0, 16, "Jean-Paul Sartre", "PER", 0),
        Mention(31, 37, "Sartre", "PER", 0),
        Mention(40, 45, "Paris", "LOC", 1),
    )
    assert document.relations == (Relation(0, "P19", 1, 1.0, (Span(31, 46),)),)


def test_absent_relations_differ_from_none_found(read):
    unlabelled = {key: value for key, value in DOCRED.items() if key != "labels"}
    assert [document.relations for document in read(json.dumps([unlabelled, DOCRED | {"labels": []}]))] == [
        None,
        (),
    ]


def test_pubtator(read):
    first, second = read(PUBTATOR)
    assert [(mention.text, mention.cluster) for mention in first.mentions] == [
        ("Aspirin", 0),
        ("ASA", 0),
        ("renal and hepatic failure", 1),
        ("renal and hepatic failure", 2),
    ]
    assert first.relations == (Relation(0, "CID", 2, 1.0, ()),)
    assert (second.doc_id, len(second.mentions), second.relations) == ("8", 1, ())


def test_json_lines(read):
    (document,) = read(json.dumps(STORY))
    assert [(mention.text, mention.cluster) for mention in document.mentions] == [
        ("Ada Quill", 0),
        ("Acme", 1),
        ("Quill", 0),
        ("Oslo", 2),
    ]
    assert document.relations[1] == Relation(0, "lives_in", 2, 1.0, (Span(26, 46),))


@pytest.mark.parametrize("content", [PUBTATOR, f"{json.dumps(STORY)}\n\n{json.dumps(DOCRED)}\n"])
def test_the_way_a_file_was_saved_changes_nothing(read, content):
    expected = read(content)
    assert len(expected) == 2
    for saved in (content.replace("\n", "\r\n").encode("utf-8-sig"), content.encode("utf-16")):
        assert read(saved) == read(gzip.compress(saved)) == expected


def test_all_bad_labels_are_reported_with_document_and_cause(read):
    mention = STORY["mentions"][0]
    records = [
        STORY,
        STORY | {"id": "far", "mentions": [mention | {"end": 99}], "relations": []},
        STORY | {"id": "shifted", "mentions": [mention | {"text": "da Quill"}], "relations": []},
        STORY | {"id": "dangling", "mentions": [mention]},
        STORY | {"id": "untyped", "mentions": [{"start": 0, "end": 3}]},
        DOCRED | {"labels": [{"h": 0, "t": 5, "r": "P19"}]},
    ]
    with pytest.raises(KgpipeError) as error:
        read("\n".join([*map(json.dumps, records), "{broken"]))
    assert [line.strip()[:75] for line in str(error.value).splitlines()[1:]] == [
        "line 2, document 'far': the mention at 0-99 is empty or outside the text of",
        "line 3, document 'shifted': the text at 0-9 is 'Ada Quill', but the mention",
        "line 4, document 'dangling': a relation names the entity 'Firm', which no m",
        "line 5, document 'untyped': the field 'type' is missing",
        "line 6, document 'Sartre': a relation P19 names entity 5, which has no ment",
        "line 7: not JSON (Expecting property name enclosed in double quotes at colu",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no documents"),
        (json.dumps(STORY | {"text": None}), "its text is None, not a string"),
        (json.dumps(STORY).replace('"type": "Firm"', '"type": "Firm "'), "not a name without padding"),
        ("id,text", "is not DocRED JSON, JSON Lines or PubTator"),
        ('[{"text": ', "not valid JSON"),
        (PUBTATOR.replace("D1\tD3", "D1\tD9"), "document 7: a relation CID names the concept D9"),
        (PUBTATOR.replace("15\t18", "14\t17"), "document 7: the text at 14-17 is ' AS'"),
        (gzip.compress(PUBTATOR.encode())[:-20], "Cannot read"),
        (PUBTATOR.replace("harms", "härms").encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(KgpipeError, match=message):
        read(content)
