import codecs
import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe.text.decoding import decode

TEXT = "Irène Joliot-Curie’s “café” –\xa0€5.\r\nNext line.\n"
seeded = settings(max_examples=50)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman"]
)
def test_text_is_stored_as_decoded(read, encoding):
    assert read("a.txt", TEXT.encode(encoding)).texts == [TEXT]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë", "cp1252"),
        ("São Paulo, Ærø, Þingvellir and 5 km³ of “CAFÉ”", "cp1252"),
        ("Maria Skłodowska was born near Łódź.", "cp1250"),
        ("Мария Кюри родилась в Варшаве и стала известным физиком и химиком во Франции.", "cp1251"),
        ("マリ・キュリーはワルシャワで生まれた物理学者であり、化学者でもあります。", "shift_jis"),
    ],
)
def test_legacy_encodings(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_line_in_another_encoding_spoils_no_other():
    assert decode("Irène\n".encode() + b"Fr\xe9d\xe9ric") == "Irène\nFrédéric"


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.csv", "a.jsonl"])
def test_a_named_encoding_is_for_what_is_not_unicode(read, name):
    form = {"a.csv": "text\n{}", "a.jsonl": '{{"text": "{}"}}'}.get(name, "{}").format("Erdoğan")
    for encoding in ("cp1254", "utf-8", "utf-16"):
        assert read(name, form.encode(encoding), encoding="cp1254").texts == ["Erdoğan"]


def test_a_guessed_encoding_is_noted(read):
    text = "Recep Tayyip Erdoğan was born in İstanbul and met Kılıçdaroğlu."
    result = read("a.txt", text.encode("cp1254"))
    assert (result.texts, result.notes["guessed_encodings"]) == ([text], {"cp1254": 1})


def test_only_what_unicode_cannot_hold_is_replaced(read):
    text = (
        "a" + "".join(map(chr, range(32))) + " Marie Curie was born in Warsaw, the capital of Poland.\uffff"
    )
    assert read("a.txt", text).texts == [text]
    assert read("a.txt", b"x\xffy", encoding="utf-8").texts == ["x\ufffdy"]
    assert read("a.txt", "x\ud800y".encode("utf-16", "surrogatepass")).texts == ["x\ufffdy"]
    assert read("a.txt", unicodedata.normalize("NFD", TEXT)).texts == [unicodedata.normalize("NFD", TEXT)]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.csv", "a.jsonl", "a", "a.txt.gz"])
@pytest.mark.parametrize(
    "data", [random.Random(0).randbytes(3000), bytes(500), bytes(range(256)), b"\x89PNG\r\n"], ids=len
)
def test_a_binary_file_is_one_reject(read, name, data):
    result = read(name, data)
    assert (result.texts, result.faults) == ([], [("", "binary")])


def test_empty_files_are_no_error(read):
    assert [read(name, b"").texts for name in ("a.txt", "a.md", "a.html")] == [[""]] * 3
    assert [read(name, b"\n").items for name in ("a.csv", "a.json")] == [[]] * 2


@seeded
@given(st.text(), st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_any_text_survives_so_offsets_point_into_it(read, text, encoding):
    text = f"Marie Curie {text} was born in Warsaw." + " " * 2 * len(text)
    assert read("a.txt", codecs.encode("\ufeff" + text, encoding)).texts == [text]


@seeded
@given(st.binary())
def test_any_bytes_decode_to_valid_unicode(data):
    text = decode(data)
    assert text.encode().decode() == text
    assert bool(text) == bool(data)
