import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from kgpipe.read import limits

PAGE = """<!doctype html><html><head><title>Curie</title><style>p {{color: red}}</style>
<link rel="canonical" href="https://example.org/curie"><meta name="date" content="2024-02-01"></head><body>
<header><a href="/">The Daily Atom</a></header><nav>Home</nav>
<div class="cookie-banner">We use cookies to improve our site, and you agree to that.</div>
<div><ul><li><a href="/a">Sport</a><li><a href="/b">Weather</a></ul></div>
{}<aside>Read more</aside><script>var x = "<p>code</p>";</script><footer>Copyright</footer></body></html>"""


@pytest.mark.parametrize("count", [1, 3, 30])
@pytest.mark.parametrize("wrapper", ["article", "div"])
def test_html_gives_its_main_content(read, count, wrapper):
    markup = "<p>In {} <b>Ir&egrave;ne</b>\n Curie worked in <a href=p>Paris</a>, with R&amp;D staff.</p>"
    body = "".join(markup.format(1920 + n) for n in range(count))
    (document,) = read("a.HTML", PAGE.format(f"<{wrapper}><h1>Her life</h1>{body}</{wrapper}>")).items
    paragraphs = [f"In {1920 + n} Irène Curie worked in Paris, with R&D staff." for n in range(count)]
    assert document.text.split("\n\n") == ["Her life", *paragraphs]
    assert (document.title, document.url, document.date) == (
        "Curie",
        "https://example.org/curie",
        "2024-02-01",
    )


def test_html_fragments_tables_and_encodings(read):
    assert read("a.htm", "One<br>two<table><tr><td>a<td>b<tr><td>c</table>").texts == [
        "One\ntwo\n\na | b\n\nc"
    ]
    assert read("a.html", '<meta charset="iso-8859-2"><p>Łódź'.encode("iso-8859-2")).texts == ["Łódź"]
    assert read("a.html", '<meta charset="iso-8859-1"><p>Łódź'.encode("utf-16")).texts == ["Łódź"]
    assert read("a.html", "<html><body><p>One</p></body></html><p>Two</p>").texts == ["One\n\nTwo"]


def test_a_page_that_looks_all_furniture_is_kept(read):
    assert read("a.html", '<div class="social-post">Paris is a city.</div>').texts == ["Paris is a city."]


def test_deep_markup_is_read_or_refused_but_never_cut(read):
    assert read("a.html", "<div>" * 500 + "Deep").texts == ["Deep"]
    assert read("a.html", "<div>" * 50_000 + "Deep").faults == [("", "too_deep")]
    assert read("a.md", "> " * 90 + "Deep").texts == ["Deep"]
    assert read("a.md", "> " * 5000 + "Deep").faults == [("", "too_deep")]


def test_markdown_gives_its_prose(read):
    text = (
        '---\ntitle: "A life"\ndate: 2024-02-01\nauthor: Ana\n---\n# Marie\n\n**Marie Curie** was born\n'
        "in [Warsaw](https://example.org) ![map](m.png)&amp; left.\n\n```py\nx = 1\n```\n\n- one\n- `two`\n\n"
        "| a | b |\n|---|---|\n| c | d |\n\n    Indented <prose>.\n"
    )
    (document,) = read("a.md", text.replace("\n", "\r\n"), carry_fields=("author",)).items
    blocks = [
        "Marie",
        "Marie Curie was born in Warsaw & left.",
        "• one",
        "• two",
        "a | b",
        "c | d",
        "Indented <prose>.",
    ]
    assert document.text.split("\n\n") == blocks
    assert (document.title, document.date, document.fields) == ("A life", "2024-02-01", (("author", "Ana"),))


def test_a_tag_named_in_markdown_hides_nothing(read):
    assert (
        read("a.md", "Use a <script> or <pre> tag.\n\nParis is a city.")
        .texts[0]
        .endswith("tag.\n\nParis is a city.")
    )


def test_pdf_lines_become_paragraphs(read, make_pdf):
    def page(number, *lines):
        return [f"Annual report, part {number}", *lines, str(number)]

    data = make_pdf(
        page(
            1,
            "Early life",
            "Marie Curie was born in Warsaw, and became a physi-",
            "cist in Paris, where Irène Joliot-Curie was born to Marie",
        ),
        page(2, "Curie and her husband, as was a daughter named Ève-", "Denise."),
        page(3, "Pierre Curie died in Paris in an accident in the street", "in 1906."),
        title="Curie",
    )
    (document,) = read("a.PDF", data).items
    assert document.text.split("\n\n") == [
        "Early life",
        "Marie Curie was born in Warsaw, and became a physicist in Paris, where Irène Joliot-Curie was born "
        "to Marie Curie and her husband, as was a daughter named Ève-Denise.",
        "Pierre Curie died in Paris in an accident in the street in 1906.",
    ]
    assert (document.title, document.doc_id) == ("Curie", document.source)


def test_pdfs_that_cannot_be_read_say_why(read, make_pdf):
    assert read("a.pdf", make_pdf(None)).faults == [("", "scanned")]
    assert read("a.pdf", make_pdf(["Secret"], password="word")).faults == [("", "encrypted")]
    assert read("a.pdf", make_pdf(["Cut"])[:200]).faults == [("", "damaged")]
    assert read("a.pdf", make_pdf(["No printing"], password="")).texts == ["No printing"]
    assert read("a.pdf", make_pdf(["Typed"], None)).documents[0].flags == ("pages_without_text",)


@pytest.fixture(scope="module")
def word_file():
    document = docx.Document()
    document.core_properties.title = "Curie"
    document.add_heading("Life")
    paragraph = document.add_paragraph("Marie Cu")
    paragraph.add_run("rie was born in ").bold = True
    for change in (
        "<w:del {}><w:r><w:t>Paris</w:t></w:r></w:del>",
        "<w:ins {}><w:r><w:t>Warsaw.</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Died", "Passy"
    document.add_paragraph("End")
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def test_docx_gives_its_blocks_in_order(read, word_file):
    (document,) = read("a.docx", word_file).items
    assert (document.text, document.title) == (
        "Life\n\nMarie Curie was born in Warsaw.\n\nDied | Passy\n\nEnd",
        "Curie",
    )


def test_word_files_that_cannot_be_read_say_why(read, word_file, monkeypatch):
    assert read("a.docx", word_file[:5000]).faults == [("", "damaged")]
    assert read(
        "a.docx", b"\xd0\xcf\x11\xe0" + bytes(508) + "EncryptedPackage".encode("utf-16-le")
    ).faults == [("", "encrypted")]
    monkeypatch.setattr(limits, "XML_BYTES", 1000)
    assert read("a.docx", word_file).faults == [("", "file_too_large")]


def lines(count, form="<p>{}</p>"):
    return "".join(form.format(f"Line {n} says that nothing happened in the town.") for n in range(count))


HARD_MARKUP = {
    "unclosed font": lambda: lines(200, "<p><font size=2>{}"),
    "unclosed div": lambda: lines(900, "<div>{}"),
    "unclosed table": lambda: lines(100, "<table><tr><td>{}"),
    "inline image": lambda: f'{lines(30)}<img src="data:image/png;base64,{"A" * 11_000_000}">',
    "long attribute": lambda: f'{lines(30)}<div data-state="{"A" * 11_000_000}"></div>',
    "early end": lambda: f"{lines(30)}</html lang=en>",
    "unclosed head": lambda: f"<head><title>A</title><page-view>{lines(30)}",
    **{f"unclosed {tag}": lambda tag=tag: f"{lines(30)}<{tag}>" for tag in ("svg", "noscript", "nav")},
}


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize("case", HARD_MARKUP)
def test_a_page_is_read_to_its_end(read, case, name):
    markup = HARD_MARKUP[case]()
    (document,) = read(name, f"{markup}<p>Ada Quill was born in Lima.</p>").items
    assert document.text.count("Line ") == markup.count("Line ")
    assert document.text.endswith("Ada Quill was born in Lima.") and "AAAA" not in document.text


def test_one_long_paragraph_is_read_to_its_end(read):
    (document,) = read("a.html", f"{lines(30)}<p>{'ab' * 5_500_000}</p><p>The end.</p>").items
    assert len(document.text) > 11_000_000 and document.text.endswith("The end.")


@pytest.mark.parametrize(
    "markup",
    ["<w:altChunk/>", "<w:sdt>" * 300 + "</w:sdt>" * 300],
    ids=["embedded file", "past the parser's depth"],
)
def test_a_word_file_that_is_not_read_whole_is_a_reject(read, word_file, markup):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(word_file)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<w:body>", f"<w:body>{markup}".encode()))
    result = read("a.docx", buffer.getvalue())
    assert len(result.rejects) == 1
    assert all("incomplete" in document.flags for document in result.documents)
