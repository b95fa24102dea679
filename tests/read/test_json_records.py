import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe.read import file_of, is_file_failure, limits

RECORDS = [{"id": "a", "text": 'Irène said "{[no"\u2028.'}, {"id": "b", "text": "Two\nlines \\"}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
FORMS = {
    "lines": "\n".join(LINES),
    "crlf and blank lines": "\r\n\r\n".join(LINES) + "\r\n \r\n",
    "cr": "\r".join(LINES),
    "joined files": "\ufeff" + "\ufeff".join(LINES),
    "trailing commas": ",\n".join(LINES) + ",\n",
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "array of lines": "[\n" + ",\n".join(LINES) + ",\n]\n",
    "indented objects": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped": json.dumps({"count": 2, "documents": RECORDS}, indent=2),
    "wrapped lines": '{"documents": [\n' + ",\n".join(LINES) + "\n]}",
    "search hits": json.dumps(
        {"hits": {"hits": [{"_id": r["id"], "_source": {"text": r["text"]}} for r in RECORDS]}}
    ),
    "keyed by id": json.dumps({record["id"]: {"text": record["text"]} for record in RECORDS}),
    "pandas": json.dumps({name: dict(enumerate(r[name] for r in RECORDS)) for name in ("id", "text")}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["a.json", "a.JSONL", "part-00000"])
def test_every_layout_gives_the_same_documents(read, name, form):
    for shard_bytes in (1, 1000):
        result = read(name, FORMS[form], shard_bytes=shard_bytes)
        assert (result.ids, result.texts, result.faults) == (["a", "b"], [r["text"] for r in RECORDS], [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    texts = ["Irène’s", "Frédéric’s café in São Paulo"]
    content = "".join(f'{{"text": "{text}"}}\n' for text in texts)
    assert read("a.jsonl", content.encode(encoding), shard_bytes=1).texts == texts


def test_one_object_or_a_list_of_strings(read):
    assert read("a.json", json.dumps({"text": "x", "parts": [{"text": "y"}]}, indent=2)).texts == ["x"]
    assert read("a.json", '["x", "y"]').texts == ["x", "y"]
    assert read("a.json", "[]").items == []


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b'{"id": "x", "text": "cut', "bad_json"),
        (b"{", "bad_json"),
        (b"not json", "bad_json"),
        (bytes(range(14, 256)), "bad_json"),
        (b'{"text": "x", "n": ' + b"9" * 5000 + b"}", "bad_json"),
        (b"[1, 2]", "bad_record"),
        (b'"a string"', "bad_record"),
        (b"null", "bad_record"),
        (b'{"id": "x"}', "no_text_field"),
        (b'{"id": "x", "parts": [{"text": "y"}]}', "no_text_field"),
        (b'{"text": null}', "no_text"),
        (b'{"text": 7}', "no_text"),
        (b'{"text": "x", "a": ' + b"[" * 100 + b"]" * 100 + b"}", "too_deep"),
        (b"[" * 100_000, "too_deep"),
    ],
    ids=lambda value: repr(value[:20]),
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_costs_only_itself(read, line, code, place):
    lines = [line.encode() for line in LINES]
    lines.insert(place, line)
    result = read("a.jsonl", b"\n".join(lines) + b"\n")
    assert (result.ids, result.faults) == (["a", "b"], [(f":{place + 1}", code)])
    assert not is_file_failure(result.rejects[0])
    assert {file_of(item.source) for item in result.items} == {result.path}


def test_a_bad_element_costs_only_itself(read):
    result = read("a.json", f'[\n{{"text": oops}},\n{LINES[0]},\n{{"text": "open,\n7,\n{LINES[1]}\n]')
    assert (result.ids, result.faults) == (["a", "b"], [(":2", "bad_json"), (":4", "bad_json")])


@pytest.mark.parametrize("shard_bytes", [1, 1000])
def test_junk_after_an_array_is_no_truncation(read, shard_bytes):
    result = read("a.json", json.dumps(RECORDS) + "\n// the end", shard_bytes=shard_bytes)
    assert (result.ids, result.faults) == (["a", "b"], [(":2", "bad_json")])


def test_deep_elements(read):
    result = read("a.json", f'[{{"a": {"[" * 5000}{"]" * 5000}}},\n{LINES[0]},\n{"[" * 300_000}')
    assert (result.ids, result.faults) == (["a"], [(":1", "too_deep"), (":3", "file_too_deep")])


def test_a_cut_array_keeps_its_whole_records(read):
    result = read("a.json", json.dumps(RECORDS, indent=1)[:-9])
    assert (result.ids, result.faults) == (["a"], [(":6", "truncated")])
    assert is_file_failure(result.rejects[0])


def test_limits_on_a_record(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 100)
    lines = [json.dumps({"text": "x" * size}) for size in (5000, 101, 100)]
    result = read("a.jsonl", "\n".join(lines))
    assert (result.texts, result.faults) == (["x" * 100], [(":1", "too_large"), (":2", "too_large")])
    assert read("a.json", f"[{lines[0]}]").faults == [(":1", "file_too_large")]
    assert read("a.txt", lines[0]).faults == [("", "file_too_large")]


def test_lone_surrogates(read):
    result = read(
        "a.jsonl",
        '{"id": "\\ud800", "title": "\\udfff", "text": "a\\ud83d b\\u0000"}\n{"id": "\\ud801", "text": ""}',
    )
    assert (result.texts, result.documents[0].title) == (["a\ufffd b\0", ""], "\ufffd")
    assert result.ids == ["\\ud800", "\\ud801"]


@settings(max_examples=50)
@given(
    st.lists(st.text() | st.text('"\\{}[],:\n'), min_size=1),
    st.sampled_from([None, 0, 2]),
    st.integers(1, 99),
)
def test_any_array_survives_any_split(read, texts, indent, shard_bytes):
    records = [{"text": text, "more": [{"a": {}}, {}]} for text in texts]
    result = read("a.json", json.dumps(records, indent=indent, ensure_ascii=False), shard_bytes=shard_bytes)
    assert (result.texts, result.faults) == (texts, [])
