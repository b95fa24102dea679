import pytest

from kgpipe.read import limits

FIRST = [
    "The society was set up to record the history",
    "of the valley, and its first treasurer was a",
    "man called Ansel Drummond, who was born in",
]
SECOND = [
    "Salzburg in 1970 and who has served on the",
    "committee for more than a decade by now, as",
    "the minutes show.",
]
PARAGRAPH = " ".join(FIRST + SECOND)


def drawn(lines, x=50, y=700, size=11):
    return "".join(f"BT /F {size} Tf {x} {y - 14 * n} Td ({line}) Tj ET\n" for n, line in enumerate(lines))


@pytest.fixture
def blocks(read, make_pdf):
    return lambda *pages: read("a.pdf", make_pdf(*pages)).texts[0].split("\n\n")


LEFT, RIGHT = drawn(FIRST), drawn(SECOND, x=310)
PAGES = {
    "column by column": LEFT + RIGHT,
    "right column first": RIGHT + LEFT,
    "row by row": "".join(map(str.__add__, LEFT.splitlines(True), RIGHT.splitlines(True))),
    "drawn twice": LEFT + RIGHT + drawn(FIRST, 50.4, 699.7) + drawn(SECOND, 310.4, 699.7),
    "stamp in the margin": LEFT + "BT /F 20 Tf 0 1 -1 0 30 400 Tm (arXiv:2103.1 21 Jun 2021) Tj ET " + RIGHT,
    "watermark": LEFT + "BT /F 60 Tf .7 .7 -.7 .7 100 500 Tm (DRAFT) Tj ET " + RIGHT,
    "invisible text": LEFT + f"q 3 Tr {drawn(['Paris'], y=300)} Q " + RIGHT,
    "text off the page": LEFT + drawn(["Paris"], x=900) + RIGHT,
    "text from OCR": f"3 Tr {LEFT}{RIGHT}",
    "turned on its side": f"0 1 -1 0 800 0 cm {LEFT}{RIGHT}",
    "line numbers": drawn("123", x=20) + LEFT + RIGHT + drawn("456", x=570),
}


@pytest.mark.parametrize("page", PAGES)
def test_two_columns_are_one_paragraph(blocks, page):
    assert blocks(PAGES[page]) == [PARAGRAPH]


def test_a_footnote_and_a_caption_wait_for_the_end_of_the_paragraph(blocks):
    note, caption = "Printed in Toronto", "Figure 1: The valley in winter."
    assert blocks(LEFT + drawn([note], y=60, size=8), drawn([caption]) + drawn(SECOND, y=600)) == [
        PARAGRAPH,
        note,
        caption,
    ]


def test_a_running_head_goes_whichever_side_has_the_number(blocks):
    heads = drawn(["Valley Annals 12"], y=800), drawn(["13 Valley Annals"], y=800)
    assert blocks(heads[0] + LEFT, heads[1] + drawn(SECOND)) == [PARAGRAPH]


def test_a_table_keeps_its_rows_and_its_empty_cells(blocks):
    rows = [
        ("No.", "Name", "Born", "Employer"),
        ("1", "Ada Quill", "", "Siemens"),
        ("2", "Bo Tait", "Lima", "Airbus"),
        ("3", "Cy Orr", "Kobe", "Nokia"),
    ]
    page = "".join(
        drawn([cell], 50 + 110 * column, 700 - 18 * number)
        for number, row in enumerate(rows)
        for column, cell in enumerate(row)
    )
    assert blocks(page) == [" | ".join(row).replace("  ", " ") for row in rows]


def test_a_power_stays_and_a_mark_goes(blocks):
    raised = "/F 7 Tf 4 Ts ({}) Tj /F 11 Tf 0 Ts"
    mark, power = raised.format("1,3"), raised.format(2)
    page = f"BT /F 11 Tf 50 700 Td (Ann Dell) Tj {mark} (, owner of 40 m) Tj {power} ET"
    assert blocks(page) == ["Ann Dell, owner of 40 m²"]


def test_struck_out_words_go_and_underlined_ones_stay(blocks):
    words = drawn(["Born in"]) + drawn(["Ghent"], x=88) + drawn(["Antwerp."], x=121)
    assert blocks(f"0.5 w {words} 88 703 m 118 703 l S 121 698.5 m 165 698.5 l S") == ["Born in Antwerp."]


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        ("Cam-", "bridge", "Cambridge"),
        ("Kowal-", "ski", "Kowalski"),
        ("Paris-", "born", "Paris-born"),
        ("Siemens-", "owned", "Siemens-owned"),
        ("Mc-", "Donald", "McDonald"),
        ("under-", "stand", "understand"),
        ("long-", "term", "long-term"),
        ("1961-", "1964", "1961-1964"),
        ("https://example.", "org", "https://example.org"),
    ],
)
def test_a_word_that_a_line_break_cut(blocks, first, second, word):
    assert blocks([f"They wrote {first}", f"{second} on it."]) == [f"They wrote {word} on it."]


def test_a_stream_that_inflates_past_the_limit_is_refused(read, make_pdf, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 10_000)
    assert read("a.pdf", make_pdf(LEFT + " " * 20_000)).faults == [("", "file_too_large")]
