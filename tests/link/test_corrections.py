import argparse
import json
import pickle

import pytest

from kgpipe.errors import KgpipeError
from kgpipe.link.catalogue.corrections import Correction, WrongFacts, read_corrections
from kgpipe.link.matching import namesakes
from kgpipe.link.options import LinkingOptions, add_linking_arguments, linking_options_from
from tests.link.markup import SCHEMA, first_entities, link, pattern

HEADER = "action,name,other_name,doc_id,other_doc_id,predicate\n"


def corrections(*rows):
    return read_corrections((HEADER + "\n".join(rows)).encode(), "fixes.csv", SCHEMA)


PARIS = [
    "[Paris|LOC] is the capital of France.",
    "[Paris|LOC] is a city in Texas.",
    "In [Paris|LOC], France.",
]
MARLOWES = [
    "[Edith Marlowe|PER|a] of [Guy's|ORG]. [Marlowe|PER|a] spoke.",
    "[Marlowe|PER] of [Guy's|ORG].",
    "[Kit Marlowe|PER|a] wrote plays. [Marlowe|PER|a] died.",
]


@pytest.mark.parametrize(
    ("documents", "rows", "before", "after"),
    [
        (["[Big Blue|MISC]", "[IBM|ORG]", "[IBM Corp.|ORG]"], ["must_link,big blue,IBM"], "abb", "aaa"),
        (
            ["[Acme|ORG]", "[Globex|LOC]", "[Initech|PER]"],
            ["must_link,Acme,Globex", "must_link,Initech,Globex"],
            "abc",
            "aaa",
        ),
        (["[Apollo 11|MISC]", "[Apollo 12|MISC]"], ["must_link,Apollo 11,Apollo 12"], "ab", "aa"),
        (PARIS, ["must_link,Paris,Paris,0,1"], "aba", "aaa"),
        (
            ["[Acme|ORG]", "[Acme|ORG]", "[Globex|ORG]", "[Globex|ORG]"],
            ["must_link,Acme,Globex,0,2"],
            "aabb",
            "aaaa",
        ),
        (MARLOWES, ["must_link,Marlowe,Kit Marlowe"], "aab", "abb"),
        (MARLOWES[:2], ["cannot_link,Marlowe,Edith Marlowe"], "aa", "ab"),
        (["[Acme|ORG]"] * 3, ["cannot_link,Acme,Acme,1,"], "aaa", "aba"),
        (["[Acme|ORG]"] * 2, ["cannot_link,Acme,Acme,0,1"], "aa", "ab"),
        (["[Acme Inc|ORG]", "[Acme Ltd|ORG]"], ["cannot_link,Acme Inc.,Acme Ltd"], "aa", "ab"),
        (["A [German|LOC] firm", "[Germany|LOC]"], ["cannot_link,German,Germany"], "aa", "ab"),
    ],
)
def test_the_user_has_the_last_word(documents, rows, before, after):
    assert pattern(documents) == before
    assert pattern(documents, corrections=corrections(*rows)) == after


def test_a_cannot_link_holds_through_a_third_name_and_in_a_crowd(monkeypatch):
    monkeypatch.setattr(namesakes, "SEEDS", 4)
    documents = ["[Acme|ORG] of [Lima|LOC]"] * 12 + ["[Acme Group|ORG] of [Lima|LOC]"]
    assert set(pattern(documents)) == {"a"}
    result = pattern(documents, corrections=corrections("cannot_link,Acme,Acme,5,9"))
    assert result[5] != result[9] and len(set(result)) == 2


@pytest.mark.parametrize(
    ("marked", "row"),
    [
        ("[Acme Group|ORG|a] owns [Acme|ORG|a].", "cannot_link,Acme,acme group"),
        ("[Ida Roke|PER|a] met [Roke|PER|a].", "cannot_link,Roke,Ida Roke"),
        ("[Ida Roke|PER] met [Roke|PER].", "cannot_link,Roke,Ida Roke,0,0"),
        ("[pain|MISC|a] or [ache|MISC|a]", "cannot_link,pain,ache"),
        ("[Acme Inc|ORG|a] owns [Acme Ltd|ORG|a].", "cannot_link,Acme Inc,Acme Ltd"),
    ],
)
def test_a_cannot_link_splits_a_cluster(marked, row):
    assert len(link([marked])) == 1
    assert len(link([marked], corrections=corrections(row))) == 2


def test_the_names_on_a_merges_row_undo_it():
    documents = [
        "The [U.S. Supreme Court|ORG|a] met. The [Supreme Court|ORG|a] ruled.",
        "The [Supreme Court|ORG] of the [US|LOC] met.",
    ]
    assert pattern(documents) == "aa"
    assert pattern(documents, corrections=corrections("cannot_link,Supreme Court,US Supreme Court")) == "ab"


def test_a_must_link_explains_itself():
    entity = first_entities(["[Acme|ORG]", "[Globex|ORG]"], corrections=corrections("must_link,Acme,Globex"))[
        0
    ]
    assert [(merge.score, merge.reason) for merge in entity.merges] == [(1.0, "must-link correction")]


def test_wrong_facts():
    rows = "wrong_fact,Ada Quill,Lima,,,place of birth", "Wrong fact,Ada Quill,1950,d1,,wdt:P569"
    options = LinkingOptions(corrections(*rows))
    assert options.corrects_facts and not LinkingOptions().corrects_facts
    rejecting = options.wrong_facts.rejecting
    assert rejecting(["Quill", "Dr. Ada Quill"], "P19", ["LIMA"], "any") == {1}
    assert not rejecting(["Ada Quill"], "P20", ["Lima"], "any")
    assert not rejecting(["Ada Quill"], "P19", ["Oslo"], "any")
    assert not rejecting(["Ben Quill"], "P19", ["Lima"], "any")
    assert [rejecting(["Ada Quill"], "P569", ["1950"], doc_id) for doc_id in ("d1", "d2")] == [{0}, set()]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_sheet_as_a_spreadsheet_saves_it(encoding):
    text = 'Our fixes;;\r\n\r\n Other Name ;Action;NAME\r\n"Citroën; S.A.";Must-Link;Café\r\n;;\r\n'
    expected = (Correction("must_link", "Café", "Citroën; S.A."),)
    assert read_corrections(text.encode(encoding), "fixes.csv", SCHEMA) == expected


def test_all_mistakes_are_reported_together():
    rows = (
        "join,A,B",
        "must_link,A,",
        "wrong_fact,A,B,,,P0",
        "must_link,C,D",
        "must_link,D,E",
        "cannot_link,E,C",
    )
    with pytest.raises(
        KgpipeError, match=r"line 2 has the action 'join'.*line 3 needs.*line 4.*'P0'.*line 7 parts"
    ):
        corrections(*rows)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n", "is empty"),
        (b"a,b\n1,2", "needs a header with the columns action, name, other_name"),
        (b"action,name,other_name\nmust_link,Acme, Inc.,Globex", "line 2 has 4 cells under 3"),
        (b'action,name,other_name\nmust_link,"Acme,Globex\n', "quotes"),
        (b"PK\x03\x04\x00\x00\xff\xfe\x81", "not text"),
    ],
)
def test_a_file_that_is_no_sheet(data, message):
    with pytest.raises(KgpipeError, match=message):
        read_corrections(data, "fixes.csv", SCHEMA)


def test_options_outlive_their_files_and_are_inherited(tmp_path):
    def options(*flags, inherited=None):
        parser = argparse.ArgumentParser()
        add_linking_arguments(parser)
        return linking_options_from(
            parser.parse_args(flags), SCHEMA, lambda p: (tmp_path / p).read_bytes(), inherited
        )

    (tmp_path / "fixes.csv").write_text(HEADER + "must_link,Acme,Globex")
    first = options("--corrections", "fixes.csv", "--link_threshold", "0.7")
    stored = LinkingOptions.from_dict(json.loads(json.dumps(first.to_dict())))
    assert stored == first == pickle.loads(pickle.dumps(first)) == options(inherited=stored)
    assert options("--corrections", "none", inherited=stored) == LinkingOptions((), 0.7)
    with pytest.raises(KgpipeError, match=r"--corrections gone.csv cannot be read"):
        options("--corrections", "gone.csv")
    with pytest.raises(KgpipeError, match="above 0 and below 1"):
        options("--link_threshold", "1")


@pytest.mark.parametrize(
    "saved", ["07/11/1967", "11/7/1967", "7.11.1967", "7-Nov-67", "11/7/67", "24783", "1967-11-07 00:00:00"]
)
def test_a_wrong_date_is_found_as_a_spreadsheet_saved_it(saved):
    wrong = WrongFacts(corrections(f"wrong_fact,Ada Quill,{saved},,,date of birth"))
    assert wrong.rejecting(["Ada Quill"], "P569", ["1967-11-07"], "a") == {0}
    assert not wrong.rejecting(["Ada Quill"], "P569", ["1967-11-08"], "a")


def test_a_right_date_is_settled_by_other_rows_or_refused():
    rows = [
        f"right_fact,{name},{saved},,,date of birth"
        for name, saved in (("A", "07/11/1967"), ("B", "25/12/1970"))
    ]
    assert [row.other_name for row in corrections(*rows)] == ["1967-11-07", "1970-12-25"]
    with pytest.raises(KgpipeError, match="line 2 has '07/11/1967'; write 1967-07-11 or 1967-11-07"):
        corrections(rows[0])
