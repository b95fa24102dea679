"""Small files as other programs wrote them, and the text that a person reads in each."""

from pathlib import Path

import pytest

FILES = Path(__file__).parent / "files"
TREASURER = "The treasurer of the society for the coming year is {}, who was born in Salzburg in 1970 and has"

# What the stored text holds, and what it must not.
CASES = {
    "aside.html": ("A life\n\nHonora Pell was born in Galway", "cookies"),
    "inline.html": ("founded by Ida Brannock in 1974 in Ohio.", "display"),
    "list.html": (
        "• Kenmare Bakeries\n\n• Orton Mills\n\nFounders\n\n• Alma Wexcombe\n\n• Bruno Tait",
        "Home",
    ),
    "struck.html": ("born in Antwerp in 1949. She studied at Utrecht University.", "Ghent"),
    "super.html": ("Gideon Farrant was born in Perth in 1962 and works for Nokia.", "[4]"),
    "htmlcell.csv": ("Marie\xa0Curie was born in Warsaw, Poland.\n\nShe married Pierre Curie at AT&T.", "<"),
    "b64.eml": ("Irène Joliot-Curie was born in Paris, France, and she later married the physicist", "MIME"),
    "qp.eml": ("she later married the physicist Frédéric Joliot in 1926.", "Subject"),
    "heading.md": ("Ingrid Solberg\n\n• Born: 4 May 1975, Tromsø\n\n• Employer: Equinor", "#"),
    "struck.md": ("Joaquin Serrat was born in Bilbao in 1957.", "Valencia"),
    "wikilinks.md": ("Ilse Varnholt was born in Bremen and studied at Heidelberg University.", "Kranz"),
    "hidden.docx": ("Orla Fenn was born in Galway in 1970.", "Drafting"),
    "struck.docx": ("Casper Lindell was born in Lund in 1964.", "Uppsala"),
    "table.docx": ("Yuki Senda | Kobe | Toyota\n\nMarcus Ellery was born in Truro in 1949.", "Truro2"),
    "cols_rowwise.pdf": ("Kerrigan and lived\n\nTiberius Nkemelu was born in Enugu in 1964 and studied", "|"),
    "footer2.pdf": (TREASURER.format("Ansel Drummond"), "Copyright"),
    "footer4_twolines.pdf": (TREASURER.format("Bettina Kroll"), "Page"),
    "hyphen.pdf": (
        "Gwendolyn Ashby-Rourke founded Pennant Tools, a Leeds-based maker of lathes. She was born in "
        "Manchester and studied at the University of Sheffield. Her husband is Ji-hoon Park, a well-known",
        "- ",
    ),
    "linenumbers.pdf": ("is Rosalind Thackwell, who was born in Sacramento", "6 1981"),
    "super.pdf": (
        "Storrow was born in Bath in 1954. She works for Novartis and studied at Oxford Univ",
        ".5",
    ),
    "texaccents.pdf": ("Jürgen Möllner was born in Zürich in 1941. He married Renée Castellán in 1969", "¨"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_stores_what_a_person_reads(read, name):
    (document,) = read(name, (FILES / name).read_bytes()).items
    held, absent = CASES[name]
    assert held in document.text
    assert absent not in document.text


def test_a_column_of_day_first_dates(read):
    documents = read("a.csv", (FILES / "dayfirst.csv").read_bytes()).documents
    assert [document.date for document in documents] == ["2020-03-01", "2021-04-15", "2019-12-25"]
