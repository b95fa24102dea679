import json

import pytest

from kgpipe.read.records.dates import iso_date
from kgpipe.read.records.language import is_other_language

ENGLISH = "Marie Curie was born in Warsaw, and she later moved to Paris with the help of her sister. "
GERMAN = "Marie Curie wurde in Warschau geboren und zog später mit ihrer Schwester nach Paris. "


@pytest.fixture
def one(read):
    return lambda record, **options: read("a.jsonl", json.dumps(record), **options).items[0]


def test_fields_are_found_and_carried(one):
    record = {
        " Doc ID": 7.0,
        "Full_Text ": "x",
        "HEADLINE": "T",
        "meta": {"url": "u", "tags": ["é"]},
        "Author": "A",
    }
    document = one({**record, "published": "13 March 1963"}, carry_fields=("author", "meta.tags", "absent"))
    assert (document.doc_id, document.text, document.title, document.url) == ("7", "x", "T", "u")
    assert (document.date, document.fields) == ("1963-03-13", (("author", "A"), ("meta.tags", '["é"]')))


def test_named_fields_win(one):
    document = one(
        {"id": 1, "text": "x", "Key": 0, "post": {"story": ["a", "b"]}},
        text_field="post.story",
        id_field="key",
    )
    assert (document.doc_id, document.text) == ("0", "a\n\nb")


def test_the_plainest_name_wins(one):
    document = one({"_id": {"$oid": "f"}, "id": "1", "body": "y", "text": "x", "author": {"id": 9}})
    assert (document.doc_id, document.text) == ("1", "x")


@pytest.mark.parametrize(
    ("record", "options", "code", "flag"),
    [
        ({"body": "x", "content": "y"}, {}, "ambiguous_field", "--text_field"),
        ({"story": "x", "notes": "y"}, {}, "no_text_field", "--text_field"),
        ({"text": "x", "body": "y"}, {"text_field": "bdy"}, "no_text_field", "--text_field"),
        ({"text": "x", "uid": 1, "uuid": 2}, {}, "ambiguous_field", "--id_field"),
        ({"text": "x", "id": 1}, {"id_field": "key"}, "no_id_field", "--id_field"),
    ],
)
def test_doubt_lists_the_fields_seen(one, record, options, code, flag):
    reject = one(record, **options)
    assert reject.code == code
    assert all(word in reject.reason for word in [*map(repr, record), flag])


def test_without_an_id_the_text_is_the_identity(read, one):
    same = {
        one({"text": "x"}).doc_id,
        one({"id": None, "text": "x"}).doc_id,
        *read("b.csv", "id,text\n ,x").ids,
    }
    assert same == {"2d711642b726b04401627ca9fbac32f5"}  # stored graphs rely on this value
    assert one({"text": "y"}).doc_id not in same


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("1992", "1992"),
        ("March 1963", "1963-03"),
        ("2024/02/01", "2024-02-01"),
        ("20240201", "2024-02-01"),
        ("13.03.1963", "1963-03-13"),
        ("3/13/1963", "1963-03-13"),
        ("2024-02-01 10:30:00+01:00", "2024-02-01T10:30:00+01:00"),
        ("Thu, 01 Feb 2024 10:30:00 GMT", "2024-02-01T10:30:00+00:00"),
        ("45323", "2024-02-01"),
        ("45323.4375", "2024-02-01T10:30:00"),
        ("1706783400000", "2024-02-01T10:30:00+00:00"),
        *((given, None) for given in ("01/02/2024", "2024-02-30", "13 March", "soon", "450000")),
    ],
)
def test_dates(given, expected):
    assert iso_date(given) == expected


def test_a_date_that_could_be_two_is_kept_as_written(one):
    document = one({"text": "x", "date": "01/02/2024"})
    assert (document.date, document.fields) == (None, (("date", "01/02/2024"),))
    assert document.flags == ("ambiguous_date",)


@pytest.mark.parametrize("shard_bytes", [1, 1000])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (["15/04/2021"], "2020-03-01"),
        (["4/15/2021 10:30"], "2020-01-03"),
        (["2021-04-15", "02/04/2021"], None),
        (["15/04/2021", "04/15/2021"], None),
    ],
)
def test_other_rows_settle_the_order_of_day_and_month(read, name, shard_bytes, others, expected):
    dates = ["01/03/2020", *others, "01/03/2020"]
    form = '{{"text": "x", "date": "{}"}}\n' if name == "a.jsonl" else "x,{}\n"
    content = "text,date\n" * (name == "a.csv") + "".join(map(form.format, dates))
    first, *_, last = read(name, content, shard_bytes=shard_bytes).documents
    assert first.date == last.date == expected
    assert ("ambiguous_date" in first.flags) == (expected is None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GERMAN, True),
        ("居里夫人出生于华沙，是一位物理学家和化学家。", True),
        ("Мария Кюри родилась в Варшаве и стала известным физиком.", True),
        (ENGLISH * 10 + GERMAN * 40, True),
        (GERMAN * 10 + ENGLISH * 40, False),
        ("Siemens acquired a stake in several smaller companies.", False),
        ("José García, François Dupont, Jürgen Müller, " * 30, False),
        ("", False),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_language(text, expected):
    assert is_other_language(text, "en") is expected


def test_the_flag_follows_the_models_language(one):
    assert one({"text": GERMAN}).flags == one({"text": ENGLISH}, language="de").flags == ("other_language",)
    assert one({"text": GERMAN}, language="de").flags == ()
