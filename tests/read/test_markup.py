import hashlib
import json

import pytest

from kgpipe.read import limits

FILLER = "<p>The society was set up to record the history of the valley, and it keeps an archive.</p>"


@pytest.fixture(params=[1, 30], ids=["short page", "long page"])
def article(read, request):
    def article(markup, head=""):
        filler = "".join(FILLER.replace("valley", f"valley {n}") for n in range(request.param))
        page = (
            f"<html><head>{head}</head><body><article><h1>Acme</h1>{markup}{filler}</article></body></html>"
        )
        return read("a.html", page).texts[0].removeprefix("Acme\n\n").partition("\n\nThe society")[0]

    return article


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Ann Dell<sup>3</sup>, born 1962<sup>1, 4</sup>.", "Ann Dell, born 1962."),
        ("<sup>a</sup>Harvard and Ann Lee<sup>*†</sup>", "Harvard and Ann Lee"),
        (
            "Born in Perth.<sup>[citation needed]</sup> So is <a href=#n><sup>2</sup></a>he.",
            "Born in Perth. So is he.",
        ),
        (
            "40 km<sup>2</sup>, 10<sup>-6</sup>, E = mc<sup>2</sup>, <sup>14</sup>C",
            "40 km², 10⁻⁶, E = mc², ¹⁴C",
        ),
        ("On the 4<sup>th</sup>, M<sup>c</sup>Coy sold Acme<sup>®</sup>.", "On the 4th, McCoy sold Acme®."),
        ("In <span hidden>Ghent</span><span style='DISPLAY: none'>Lund</span> Perth.", "In Perth."),
        ("In <span class='c1 gone'>Ghent</span> <span class=wide>Perth</span>.", "In Perth."),
    ],
)
def test_marks_and_hidden_text(article, markup, text):
    styles = "<style>.gone{text-decoration:line-through} @media print { a{} .wide{display:none} }</style>"
    assert article(f"<p>{markup}</p>", styles) == text


def test_an_infobox_keeps_its_linked_founders(article):
    infobox = """<table class=infobox><tr><th colspan=2>Acme Inc.<tr><th>Founders<td><div class=plainlist><ul>
    <li><a href=/a>Ada Quill</a><li><a href=/b>Bo Tait</a></ul></div>
    <tr><th>Seat<td><a href=/l>Lima</a></table>"""
    assert article(infobox).split("\n\n") == ["Acme Inc.", "Founders | Ada Quill, Bo Tait", "Seat | Lima"]


def test_cells_stay_under_their_headers(article):
    table = """<table><tr><th>Name<th>Born<th>Employer<tr><td>Ada<td><td>Acme
    <tr><td rowspan=2>Bo<td>Lima<td>Nokia<tr><td>Kobe<td>Airbus<tr><td colspan=2>Cy<td>Shell</table>"""
    assert article(table).split("\n\n")[1:] == [
        "Ada | | Acme",
        "Bo | Lima | Nokia",
        "Bo | Kobe | Airbus",
        "Cy | | Shell",
    ]


def test_linked_names_stay_and_linked_stories_go(article):
    text = article(
        "<h2>Founders</h2><ul><li><a href=/a>Ada Quill</a><li><a href=/b>Bo Tait</a></ul>"
        "<h2>Related</h2><ul><li><a href=/c>Storm Hits Lima</a><li><a href=/d>Markets Fall</a></ul>"
    )
    assert "• Ada Quill\n\n• Bo Tait" in text and "Storm" not in text


def test_the_date_of_the_article_in_json_ld(read):
    graph = [
        {"@type": "VideoObject", "datePublished": "2001-01-01"},
        {"@type": ["NewsArticle"], "datePublished": "2023-11-06T13:00:15Z"},
    ]
    scripts = "{broken", json.dumps({"@graph": graph})
    head = "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)
    assert read("a.html", head + FILLER).documents[0].date == "2023-11-06T13:00:15Z"


@pytest.mark.parametrize("opening", ["<!-- a note", "<style>p {color: red}", "<select><option>"])
def test_what_is_never_closed_hides_nothing(read, opening):
    assert read("a.html", f"<p>One.</p>{opening}<p>Two.</p>").texts == ["One.\n\nTwo."]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("Marie&nbsp;Curie, AT&amp;T, R&D, ?a=1&copy=2", "Marie\xa0Curie, AT&T, R&D, ?a=1&copy=2"),
        ("One <b>two</b>.\n\nAsk <ann@example.org> if 1 < 2.", "One two.\n\nAsk <ann@example.org> if 1 < 2."),
        ("<p>One\ntwo.<p>Three.", "One two.\n\nThree."),
        ("If a < b and <name> is set,  go.\n", "If a < b and <name> is set,  go.\n"),
    ],
)
def test_html_in_a_field_is_read_and_the_id_stays_that_of_the_field(read, given, stored):
    (document,) = read("a.jsonl", json.dumps({"text": given})).items
    assert (document.text, document.doc_id) == (stored, hashlib.sha256(given.encode()).hexdigest()[:32])


def test_markdown_lists_nest_to_the_limit(read):
    def nested(depth):
        return "".join(f"{'  ' * level}- Item {level}\n" for level in range(depth))

    assert read("a.md", nested(limits.NESTING)).texts[0].endswith(f"• Item {limits.NESTING - 1}")
    assert read("a.md", nested(limits.NESTING + 1)).faults == [("", "too_deep")]


def test_markdown_footnotes_and_links_in_links(read):
    text = "Ada Quill[^1] left [![logo](l.png) *Acme [Ltd]*](https://a.org).\n\n[^1]: Lima."
    assert read("a.md", text).texts == ["Ada Quill left Acme [Ltd].\n\nLima."]
