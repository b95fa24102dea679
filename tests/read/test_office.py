import datetime
import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from odf import opendocument, style, table, text

from kgpipe.read import limits

ROWS = [["Name", "Born", "Employer"], ["Ada Quill", "", "Nokia"]]
TEXT = "Staff\n\n• Irène was born in Lund in 1964, on 40 m².\n\nName | Born | Employer\n\nAda Quill | | Nokia"
RUNS = [
    ("Irène was born in ", ""),
    ("Ghent ", "struck"),
    ("Lund in 1964", ""),
    ("3", "raised"),
    (", on 40 m", ""),
    ("2", "raised"),
    (".", ""),
]


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def fill(grid):
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            grid.cell(row, column).text = cell


def word():
    document = docx.Document()
    document.add_heading("Staff")
    paragraph = document.add_paragraph(style="List Bullet")
    for words, look in RUNS:
        font = paragraph.add_run(words).font
        font.strike, font.superscript = look == "struck", look == "raised"
    fill(document.add_table(2, 3))
    return saved(document)


def powerpoint():
    presentation = pptx.Presentation()
    slide, hidden = (presentation.slides.add_slide(presentation.slide_layouts[1]) for _ in range(2))
    slide.shapes.title.text, hidden.shapes.title.text = "Staff", "Draft"
    hidden.element.set("show", "0")
    for words, look in RUNS:
        run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
        run.text = words
        properties = {"struck": {"strike": "sngStrike"}, "raised": {"baseline": "30000"}}.get(look, {})
        run._r.get_or_add_rPr().attrib.update(properties)
    fill(slide.shapes.add_table(2, 3, 0, 0, 900, 900).table)
    return saved(presentation)


def open_table(rows):
    grid = table.Table(name="Sheet")
    for cells in rows:
        grid.addElement(row := table.TableRow())
        for words in cells:
            row.addElement(cell := table.TableCell(valuetype="string") if words else table.TableCell())
            cell.addElement(text.P(text=words)) if words else None
    return grid


def open_text():
    document = opendocument.OpenDocumentText()
    for name, look in {
        "struck": {"textlinethroughstyle": "solid"},
        "raised": {"textposition": "super"},
    }.items():
        document.automaticstyles.addElement(named := style.Style(name=name, family="text"))
        named.addElement(style.TextProperties(**look))
    document.text.addElement(text.H(outlinelevel=1, text="Staff"))
    document.text.addElement(items := text.List())
    items.addElement(item := text.ListItem())
    item.addElement(paragraph := text.P())
    for words, look in RUNS:
        paragraph.addElement(text.Span(text=words, stylename=look or "plain"))
    document.text.addElement(open_table(ROWS))
    return saved(document)


def rich_text():
    switches = {"struck": r"\strike ", "raised": r"\super ", "": ""}
    runs = "".join(f"{{{switches[look]}{words}}}" for words, look in RUNS).replace("è", r"\'e8")
    rows = "".join(r"\trowd " + "".join(rf"{cell}\cell " for cell in cells) + r"\row " for cells in ROWS)
    link = r'{\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt{\ul Staff}}}'
    return (
        rf"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}{link}\v Draft\v0\par\bullet  {runs}\par {rows}}}".encode()
    )


def book():
    tags = {"struck": "<del>{}</del>", "raised": "<sup>{}</sup>", "": "{}"}
    runs = "".join(tags[look].format(words) for words, look in RUNS)
    rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>" for cells in ROWS)
    page = '<?xml version="1.0"?><html><head><title/><script src="a.js"/></head><body>{}</body></html>'
    item = '<item id="{}" href="{}.xhtml" media-type="application/xhtml+xml"/>'
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="text/book.opf"/></container>',
        "text/book.opf": f"<package>{item.format('b', 'b')}{item.format('a', 'a%201')}"
        '<spine><itemref idref="a"/><itemref idref="b"/></spine></package>',
        "text/b.xhtml": page.format(f"<table>{rows}</table>"),
        "text/a 1.xhtml": page.format(
            f'<h1>Staff<span epub:type="pagebreak">7</span></h1><ul><li>{runs}</li></ul>'
        ),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()


WRITERS = {"docx": word, "pptx": powerpoint, "odt": open_text, "rtf": rich_text, "epub": book}


@pytest.mark.parametrize("extension", WRITERS)
def test_every_format_gives_the_same_text(read, extension):
    data = WRITERS[extension]()
    assert read(f"a.{extension.upper()}", data).texts == read("a", data).texts == [TEXT]


@pytest.mark.parametrize("extension", ["pptx", "odt", "epub"])
def test_limits_and_damage(read, extension, monkeypatch):
    data = WRITERS[extension]()
    assert read(f"a.{extension}", data[:-50]).faults == [("", "damaged")]
    monkeypatch.setattr(limits, "XML_BYTES", 100)
    assert read(f"a.{extension}", data).faults == [("", "file_too_large")]


def rewritten(data, changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            part = source.read(name)
            for old, new in changes.items():
                name, part = name.replace(old, new), part.replace(old.encode(), new.encode())
            target.writestr(name, part)
    return buffer.getvalue()


STRICT = {
    f"schemas.openxmlformats.org/{family}/2006/{name}": f"purl.oclc.org/ooxml/{family}/{name}"
    for family, name in [
        ("officeDocument", "relationships"),
        ("wordprocessingml", "main"),
        ("presentationml", "main"),
        ("drawingml", "main"),
    ]
}
OPEN_XML = "openxmlformats-officedocument"
SAVED_AS = {
    "macros.docm": (word, {f"{OPEN_XML}.wordprocessingml.document.": "ms-word.document.macroEnabled."}),
    "strict.docx": (word, STRICT),
    "online.docx": (word, {"document.xml": "document2.xml", 'Target="word/': 'Target="/word/'}),
    "show.ppsx": (powerpoint, {"presentation.main": "slideshow.main"}),
    "strict.pptx": (powerpoint, STRICT),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_type_to_save_as_gives_the_same_text(read, name):
    write, changes = SAVED_AS[name]
    result = read(name, rewritten(write(), changes))
    assert (result.texts, result.faults) == ([TEXT], [])


def test_slides_come_in_the_order_of_the_show(read):
    deck = pptx.Presentation()
    deck.core_properties.title, deck.core_properties.author = "Staff", "Ann Lee"
    for title in ("Second", "Hidden", "First"):
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    deck.slides[0].notes_slide.notes_text_frame.text = "Noted"
    deck.slides[1].element.set("show", "0")
    order = deck.element.find("{*}sldIdLst")
    order.insert(0, order[-1])
    (document,) = read("a.pptx", saved(deck), carry_fields=("author",)).items
    assert document.text == "First\n\nSecond\n\nNoted"
    assert (document.title, document.fields) == ("Staff", (("author", "Ann Lee"),))


def test_merged_cells_in_word(read):
    document = docx.Document()
    grid = document.add_table(2, 3)
    grid.cell(0, 0).merge(grid.cell(1, 0)).text = "Ada"
    grid.cell(0, 1).text, grid.cell(0, 2).text, grid.cell(1, 2).text = "Lima", "Nokia", "Shell"
    assert read("a.docx", saved(document)).texts == ["Ada | Lima | Nokia\n\nAda | | Shell"]


def tag(name, *inner):
    return f"<w:{name}>{''.join(inner)}</w:{name}>"


def words(content, *looks):
    return tag("r", tag("rPr", *map(tag, looks)), tag("t", content))


def cell(content):
    return tag("tc", tag("p", words(content)))


def control(inner, *settings):
    return tag("sdt", tag("sdtPr", *map(tag, settings)), tag("sdtContent", inner))


ADA, LIMA, NOKIA = map(cell, ("Ada", "Lima", "Nokia"))
WORD_ROWS = {
    "control around a cell": (tag("tr", ADA, control(LIMA), NOKIA), "Ada | Lima | Nokia"),
    "repeating section": (control(control(tag("tr", ADA, LIMA, NOKIA))), "Ada | Lima | Nokia"),
    "control left blank": (
        tag("tr", ADA, control(cell("Click here."), "showingPlcHdr"), NOKIA),
        "Ada | | Nokia",
    ),
    "late start": (tag("tr", tag("trPr", '<w:gridBefore w:val="1"/>'), LIMA, NOKIA), "| Lima | Nokia"),
    "struck in an inserted link": (
        tag("tr", ADA, tag("tc", tag("p", tag("hyperlink", tag("ins", words("Lima", "strike"))))), NOKIA),
        "Ada | | Nokia",
    ),
    "alignment tab": (
        tag("tr", tag("tc", tag("p", words("Ada"), tag("r", tag("ptab")), words("Quill"))), LIMA, NOKIA),
        "Ada Quill | Lima | Nokia",
    ),
}


@pytest.mark.parametrize("form", WORD_ROWS)
def test_a_row_in_word_reads_as_it_is_shown(read, form):
    markup, shown = WORD_ROWS[form]
    document, header = docx.Document(), tag("tr", *map(cell, ROWS[0]))
    document.element.body.insert(0, parse_xml(f"<w:tbl {nsdecls('w')}>{header}{markup}</w:tbl>"))
    assert read("a.docx", saved(document)).texts == [f"Name | Born | Employer\n\n{shown}"]


def excel(*sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for cells in rows:
            sheet.append(cells)
    del workbook["Sheet"]
    return saved(workbook)


def open_sheet(rows):
    document = opendocument.OpenDocumentSpreadsheet()
    document.spreadsheet.addElement(
        open_table([[str(cell or "") for cell in cells] or [""] for cells in rows])
    )
    return saved(document)


RECORDS = [[7, "One,\ntwo.", datetime.date(2020, 3, 1)], [8, "Three.", datetime.date(2021, 4, 15)]]
HEADER = ["id", "text", "date"]
SHEETS = {
    "clean": [HEADER, *RECORDS],
    "case and padding": [[" ID", "Text ", "DATE"], *RECORDS],
    "title and empty rows": [
        ["Article"],
        [],
        ["Made by", "Ana"],
        HEADER,
        [],
        RECORDS[0],
        [None, " "],
        RECORDS[1],
    ],
    "empty columns": [[], *([None, *cells] for cells in [HEADER, *RECORDS])],
    "header again": [HEADER, RECORDS[0], HEADER, RECORDS[1]],
    "dates as text": [HEADER, [7, "One,\ntwo.", "01/03/2020"], [8, "Three.", "15/04/2021"]],
    "serial dates": [HEADER, [7, "One,\ntwo.", 43891], [8, "Three.", 44301]],
}


@pytest.mark.parametrize("form", SHEETS)
@pytest.mark.parametrize(("name", "write"), [("a.xlsx", excel), ("a.ods", open_sheet), ("a.csv", excel)])
def test_a_sheet_gives_a_document_for_each_row(read, name, write, form):
    documents = read(name, write(SHEETS[form])).items
    assert [(d.doc_id, d.text, d.date) for d in documents] == [(str(n), t, str(day)) for n, t, day in RECORDS]
    assert documents[-1].source.endswith(f":{len(SHEETS[form])}")


def test_a_sheet_with_no_text_column_is_a_table(read):
    result = read("a.xlsx", excel([[None, *cells] for cells in ROWS], SHEETS["clean"]))
    assert result.texts == ["One,\ntwo.", "Three.", "Name | Born | Employer\n\nAda Quill | | Nokia"]
    assert [document.source.removeprefix(result.path) for document in result.documents] == [
        ":2:2",
        ":2:3",
        "",
    ]


def test_a_cover_sheet_is_no_document(read):
    result = read("a.xlsx", excel([["Exported on", "2024-02-01"]], SHEETS["clean"]))
    assert (result.ids, result.notes["skipped"]) == (["7", "8"], {"cover_sheet": 1})


def test_prose_under_an_unknown_header_asks_for_its_name(read):
    data = excel([["key", "story"], [1, "Ada Quill was born in Lima."]])
    assert "'key', 'story'. Name one with --text_field" in read("a.xlsx", data).rejects[0].reason
    assert read("a.xlsx", data, text_field="story").texts == ["Ada Quill was born in Lima."]


def test_a_far_cell_is_refused_before_it_takes_memory(read):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["CA1000000"] = "text", "x"
    assert read("a.xlsx", saved(workbook)).faults == [("", "file_too_large")]
    document = opendocument.OpenDocumentSpreadsheet()
    document.spreadsheet.addElement(grid := open_table([["x"] * 80]))
    grid.firstChild.setAttribute("numberrowsrepeated", 1_000_000)
    assert read("a.ods", saved(document)).faults == [("", "file_too_large")]


@pytest.mark.parametrize(
    ("name", "delimiter", "encoding"),
    [("a.xls", "\t", "utf-8"), ("a.xls", "\t", "utf-16"), ("a.xlsx", ",", "utf-8")],
)
def test_text_under_a_workbooks_name(read, name, delimiter, encoding):
    result = read(name, f"id{delimiter}text\r\n7{delimiter}Irène left.\r\n".encode(encoding))
    assert (result.ids, result.texts, result.faults) == (["7"], ["Irène left."], [])


def test_markup_under_a_workbooks_name(read):
    rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>" for cells in ROWS)
    assert read("a.xls", f"<table>{rows}</table>").texts == ["Name | Born | Employer\n\nAda Quill | | Nokia"]
    assert read("a.xls", "<report/>").faults == [("", "bad_header")]
    (reject,) = read("a.xls", '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>').items
    assert reject.code == "unsupported_format" and "save it as XLSX" in reject.reason


@pytest.mark.parametrize("extension", ["xlsx", "docx", "pptx", "odt", "epub", "pdf"])
def test_an_empty_file_is_called_so(read, extension):
    (reject,) = read(f"a.{extension}", b"").items
    assert reject.code == "truncated" and "is empty" in reject.reason
