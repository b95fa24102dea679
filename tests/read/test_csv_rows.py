import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

TEXTS = ['Irène, "the elder";\n\nof two.', "Bohr"]
BODY = 'a,"Irène, ""the elder"";\n\nof two."\nb,Bohr\n'


def written(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


ROWS = [["id", "text"], *zip("ab", TEXTS, strict=True)]
FORMS = {
    "clean": "id,text\n" + BODY,
    "case and padding": " ID ,Text\xa0\n" + BODY,
    "semicolons": written(ROWS, delimiter=";"),
    "tabs": written(ROWS, delimiter="\t"),
    "bars": written(ROWS, delimiter="|"),
    "cr": written(ROWS, lineterminator="\r"),
    "all quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "backslashes": written(ROWS, doublequote=False, escapechar="\\"),
    "excel's hint": "sep=;\n" + written(ROWS, delimiter=";"),
    "blank rows": "\n,\nid,text\n\n,\n" + BODY + " , \n\n",
    "title": 'Our "export, March\nArticle,\nMade by,Ana\n\nid,text\n' + BODY,
    "empty columns": written([["", *row, "", ""] for row in ROWS]),
    "spaces after commas": 'id, text\na, "Irène, ""the elder"";\n\nof two."\nb, Bohr\n',
    "joined files": written(ROWS[:2]) + "\ufeff" + written([ROWS[0], ROWS[2]]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shard_bytes", [1, 1000])
def test_every_form_gives_the_same_documents(read, form, shard_bytes):
    result = read("a.csv", FORMS[form], shard_bytes=shard_bytes)
    assert (result.ids, result.texts, result.faults) == (["a", "b"], TEXTS, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    result = read("a.csv", FORMS["clean"].encode(encoding), shard_bytes=1)
    assert result.texts == TEXTS
    assert [document.source for document in result.documents] == [f"{result.path}:2", f"{result.path}:5"]


def test_one_column_keeps_its_commas(read):
    assert read("a.csv", 'text\nParis, France\n"A, ""b"""\n').texts == ["Paris, France", 'A, "b"']


def test_tsv_that_never_quotes(read):
    texts = ['"Hello," she said.', '"Never closed', "plain", 'five feet 3"']
    result = read("a.tsv", "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert (result.texts, result.faults) == (texts, [])


def test_tsv_with_indented_paragraphs(read):
    assert read("a.tsv", 'id\ttext\n1\t"One.\n\tTwo."\n').texts == ["One.\n\tTwo."]


def test_a_cell_longer_than_the_csv_modules_own_limit(read):
    assert read("a.csv", written([["id", "text"], ["a", "x, y\n" * 40_000]])).texts == ["x, y\n" * 40_000]


@pytest.mark.parametrize("row", ['x,"never closed', "x,unquoted, comma", "x", 'x,"a"b, c"d"e'])
@pytest.mark.parametrize("after", ["c,three\n", 'c,"three"\n'])
def test_a_bad_row_costs_only_itself(read, row, after):
    result = read("a.csv", f"id,text\na,one\n{row}\nb,two\n{after}")
    assert (result.texts, result.faults) == (["one", "two", "three"], [(":3", "bad_row")])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "Export\nkey;kind;story\n7;article;Paris is a city.\n",
            "'key', 'kind', 'story'. Name one with --text_field",
        ),
        ("id,body,content\n1,a,b\n", "any of 'body', 'content'"),
        ("text,text\na,b\n", "any of 'text', 'text'"),
        ("1,Paris is a city.\n", "no header"),
    ],
)
def test_a_header_without_one_text_column_says_what_it_has(read, content, expected):
    (reject,) = read("a.csv", content).items
    assert reject.code == "bad_header"
    assert expected in reject.reason


@settings(max_examples=50)
@given(
    st.lists(st.text() | st.text('",;\t\r\n\\ a'), min_size=1), st.sampled_from(",;\t"), st.integers(1, 99)
)
def test_any_text_survives_any_split(read, texts, delimiter, shard_bytes):
    if delimiter == "\t":  # a quoted cell whose every line looks like a row is read as rows, on purpose
        texts = [text.replace("\t", "\t\t") for text in texts]
    content = written([["id", "text"], *enumerate(texts)], delimiter=delimiter)
    result = read("a.csv", content, shard_bytes=shard_bytes)
    assert (result.texts, result.faults) == (texts, [])
