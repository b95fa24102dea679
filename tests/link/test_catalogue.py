"""Matching a catalogue, and reading one. All names of people and small firms are invented."""

import gzip
import io
import json

import pytest

from kgpipe.cli.main import main
from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.corrections import Correction
from kgpipe.link.catalogue.entries import CatalogueEntry, read_catalogue
from kgpipe.link.catalogue.lookup import WIKIDATA
from kgpipe.link.catalogue.wikidata import BUNDLED_FILE, write_catalogue
from tests.link.markup import SCHEMA, first_entities, pattern

PARIS = [
    "[Paris|LOC] is the capital of France.",
    "[Paris|LOC] is a city in Texas.",
    "In [Paris|LOC], France.",
]


def read(data):
    return list(read_catalogue(io.BytesIO(data), "known", SCHEMA))


def catalogue(*rows):
    return read("\n".join(["id,name,aliases,type,description,popularity", *rows]).encode())


def same_as(documents, *rows, **options):
    entities = first_entities(documents, catalogue=catalogue(*rows), **options)
    return [" ".join(entity.same_as) for entity in entities]


def test_a_catalogue_joins_its_aliases_and_names_the_entity():
    known = catalogue("urn:x:ibm,International Business Machines,IBM|Big Blue,organisation,")
    first, second, other = first_entities(["[Big Blue|MISC]", "[IBM|ORG]", "[Acme|ORG]"], catalogue=known)
    assert first == second and other.same_as == ()
    assert (first.name, first.type, first.same_as) == (known[0].name, "ORG", ("urn:x:ibm",))


def test_an_entry_goes_to_one_namesake_of_its_type():
    assert same_as([*PARIS, "[Paris|PER] sang."], "Q90,Paris,,LOC,") == ["Q90", "", "Q90", ""]
    assert same_as(PARIS[1:2], "Q90,Paris,,LOC,capital of France") == [""]
    both = "Q90,Paris,,LOC,capital of France", "Q830149,Paris,,LOC,city in Texas"
    assert same_as(PARIS, *both) == ["Q90", "Q830149", "Q90"]


def test_two_entries_are_never_merged():
    documents = ["[Acme|ORG] of [Lima|LOC]", "[Acme Group|ORG] of [Lima|LOC]"]
    assert pattern(documents) == "aa"
    assert same_as(documents, "1,Acme,,,", "2,Acme Group,,,") == ["1", "2"]


@pytest.mark.parametrize(
    ("legal", "written"),
    [
        ("The Boeing Company", "Boeing"),
        ("Intel Corporation", "Intel"),
        ("Amazon.com Inc.", "Amazon"),
        ("Ford Motor Company", "Ford"),
        ("The Walt Disney Company", "Disney"),
        ("JPMorgan Chase & Co.", "JPMorgan"),
        ("APPLE INC", "Apple"),
        ("Gantry", "Gantry Holdings"),
        ("BAE Systems plc", "BAE Systems"),
        ("McDonald's Corporation", "McDonald's"),
        ("Halden Marine Aktiengesellschaft", "Halden Marine"),
        ("Sberbank of Russia OJSC", "Sberbank"),
        ("Pixar Animation Studios", "Pixar"),
    ],
)
def test_a_firm_is_found_under_its_legal_name(legal, written):
    assert same_as([f"Shares in [{written}|ORG] rose."], f"1,{legal},,,") == ["1"]


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ("Senate Ltd,,,", "The [Senate|ORG] of the [United States|LOC] voted."),
        ("Delta Ltd,,,bakery in Leeds", "[Delta|ORG] cancelled flights from [Atlanta|LOC]."),
        ("Ada Quill,,PER,dentist", "[Ada Quill|PER], a lawyer, sued the mayor."),
        ("Jordan Ltd,,,", "[Jordan|LOC] closed its border."),
        ("Marlowe,,PER,", "[Edith Marlowe|PER|a] spoke. [Marlowe|PER|a] left."),
    ],
)
def test_a_lone_namesake_is_no_match(row, text):
    assert same_as([text], f"1,{row}") == [""]


def test_a_description_that_fits_is_evidence():
    assert same_as(["[Ada Quill|PER], a dentist, sued."], "1,Ada Quill,,PER,dentist") == ["1"]
    assert same_as(["[Delta|ORG] opened a bakery in [Leeds|LOC]."], "1,Delta Ltd,,,bakery in Leeds") == ["1"]


def test_a_word_of_the_same_trade_bears_a_description_out():
    documents = ["[Tarvex|ORG] sold more chips.", "[Tarvex|ORG] shipped its chips."]
    assert same_as(documents, "1,Tarvex Inc.,,,semiconductor maker") == ["1", "1"]
    assert same_as(documents, "1,Tarvex Inc.,,,candle maker") == ["", ""]


def test_a_well_known_name_goes_only_to_an_entry_like_its_bearer():
    assert same_as(["[Gucci|ORG] declined."], "1,Gucci S.p.A.,,,fashion house") == ["1"]
    assert same_as(["[Gucci|ORG] declined."], "1,Gucci LLC,,,dog grooming salon") == [""]


def test_initials_need_a_description_that_fits():
    documents, name = ["[HMW|ORG] built two ferries."], "Halden Marine Works Ltd"
    assert same_as(documents, f"1,{name},,,builder of ferries") == ["1"]
    assert same_as(documents, f"1,{name},,,") == [""]


def test_popularity_chooses_unless_the_text_says_otherwise():
    rows = "fr,Paris,,place,capital of France,300000", "tx,Paris,,place,city in Texas,3000"
    assert same_as(["They met in [Paris|LOC]."], *rows) == ["fr"]
    assert same_as(PARIS[1:2], *rows) == ["tx"]
    rows = "ge,Georgia,,place,country in Europe,200000", "ga,Georgia,,place,state of the United States,200000"
    documents = [
        "[Georgia|LOC] won, and [Tbilisi|LOC] cheered.",
        "[Georgia|LOC] voted, as [Atlanta|LOC] did.",
    ]
    assert same_as(documents, *rows) == ["ge", "ga"]


def test_the_bundled_catalogue_gives_wikidatas_ids():
    known = [entry for entry in read(BUNDLED_FILE.read_bytes()) if entry.name.startswith(("Geor", "Berl"))]
    documents = [
        "The [Georgian|LOC] player flew home to [Tbilisi|LOC].",
        "[Georgia|LOC] voted, as [Atlanta|LOC] did.",
        "Talks in [Berlin|LOC] ended.",
        "[George Quill|PER] spoke.",
    ]
    ids = [entity.same_as for entity in first_entities(documents, catalogue=known)]
    assert ids == [(WIKIDATA + "Q230",), (WIKIDATA + "Q1428",), (WIKIDATA + "Q64",), ()]


def test_a_correction_pins_or_forbids_an_id():
    documents, row = ["[Acme|ORG] rose.", "[Acme|ORG] fell.", "[the Works|ORG] shut."], "wd:Q7,Acme,,,"
    assert same_as(documents, row) == ["wd:Q7", "wd:Q7", ""]
    assert same_as(documents, row, corrections=(Correction("must_link", "the Works", "q7"),)) == ["wd:Q7"] * 3
    assert same_as(documents, row, corrections=(Correction("cannot_link", "Acme", "wd:Q7"),)) == [""] * 3
    confined = (Correction("cannot_link", "Acme", WIKIDATA + "Q7", "0"),)
    assert same_as(documents, row, corrections=confined) == ["", "wd:Q7", ""]


def test_every_form_of_file_gives_the_same_entries():
    record = {"IRI": "urn:x:1", "name": "Açme", "aliases": ["A; B", "C"], "type": "ORG"}
    expected = [CatalogueEntry("urn:x:1", "Açme", ("A; B", "C"), "ORG")]
    sheet = 'Our customers\r\n\r\nID;Name;Aliases;Type\r\nurn:x:1;Açme;"A; B|C";org\r\n;;;\r\n'
    write_catalogue(expected, parquet := io.BytesIO())
    files = [json.dumps(record).encode(), json.dumps([record], indent=1).encode(), parquet.getvalue()]
    for data in (*files, sheet.encode("utf-8-sig"), sheet.encode("utf-16"), gzip.compress(sheet.encode())):
        assert read(data) == expected


@pytest.mark.parametrize("saved", ["12000", "12000.0", "12.000", '"12,000"', "12\xa0000", "1.2e4"])
def test_a_popularity_is_read_as_a_spreadsheet_saves_it(saved):
    assert catalogue(f"1,Acme,,,,{saved}")[0].popularity == 12_000


def test_mistakes_are_told_together():
    with pytest.raises(KgpipeError, match=r"2 needs.*3 has the type 'TIME'.*'many'.*5 uses the id of line 4"):
        catalogue(",Acme,,,", "1,May,,TIME,", "2,Acme,,,", "2,Globex,,,", "3,Initech,,,,many")
    with pytest.raises(KgpipeError, match="not valid JSON on line 2"):
        read(b'{"id": 1, "name": "A"}\n{"id"')
    with pytest.raises(KgpipeError, match="is damaged"):
        read(b"PAR1 and no more")


def item(number, label, of_class, sitelinks):
    return {
        "id": f"Q{number}",
        "labels": {"en": {"value": label}},
        "aliases": {"en": [{"value": "A. Quill"}]},
        "descriptions": {"en": {"value": "painter"}},
        "claims": {"P31": [{"mainsnak": {"datavalue": {"value": {"id": of_class}}}}]},
        "sitelinks": {f"wiki{n}": {} for n in range(sitelinks)},
    }


ITEMS = item(1, "Ada Quill", "Q5", 3), item(2, "Quill", "Q4167410", 9), item(3, "Ben Rook", "Q5", 1)
RESULT = {
    "item": WIKIDATA + "Q1",
    "itemLabel": "Ada Quill",
    "itemAltLabel": "A. Quill",
    "itemDescription": "painter",
    "sitelinks": "3",
}
SOURCES = {
    "dump.json.gz": gzip.compress(("[\n" + ",\n".join(map(json.dumps, ITEMS)) + "\n]\n").encode()),
    "query.csv": f"{','.join(RESULT)}\n{','.join(RESULT.values())}\n".encode(),
    "query.json": json.dumps([RESULT], indent=1).encode(),
    "w3c.json": json.dumps(
        {"head": {}, "results": {"bindings": [{k: {"value": v} for k, v in RESULT.items()}]}}
    ).encode(),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_catalogue_is_made_from_wikidata(name, tmp_path):
    (tmp_path / name).write_bytes(SOURCES[name])
    assert main(["catalogue", str(tmp_path / name), "--to", str(tmp_path / "c"), "--min_sitelinks=2"]) == 0
    (entry,) = read((tmp_path / "c").read_bytes())
    assert entry._replace(type="") == (WIKIDATA + "Q1", "Ada Quill", ("A. Quill",), "", "painter", 360)


def test_a_dump_that_breaks_off_leaves_no_catalogue(tmp_path, capsys):
    (tmp_path / "dump.json.gz").write_bytes(SOURCES["dump.json.gz"][:-20])
    assert main(["catalogue", str(tmp_path / "dump.json.gz"), "--to", str(tmp_path / "c")]) == 2
    assert "cannot be read" in capsys.readouterr().err
    assert not (tmp_path / "c").exists()
