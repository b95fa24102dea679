import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe.extract.preparation import prepare
from kgpipe.extract.preparation.rewriting import PASSAGE_BREAK
from kgpipe.facts.literals import typed_literal
from kgpipe.link.names.folding import tidy
from kgpipe.records import Extraction, Mention, Relation, Span


def passages(text):
    """What the model reads, one string for each part that has windows of its own."""
    parts = (
        re.sub(r"\s*\n\s*\n\s*", " ¶ ", part.strip()) for part in prepare(text).text.split(PASSAGE_BREAK.text)
    )
    return [part for part in parts if part]


@pytest.mark.parametrize(
    "text",
    [
        "Marie Curie was born in Warsaw. I met her.\n\nNote: she owned 40 m² in Paris, and Amazon.com.",
        "Paris, France. In 1990 the city was host to a fair, which was opened by Marie\nCurie and others.",
        "Ingrid Solberg\n\nPublished: 4 May 2020",
        "Star Wars: the film.\n\nIt was long.\n\nBlade Runner: another.\n\nI was born in Lima.",
        "Shopping\n\n- two eggs\n- some milk",
    ],
)
def test_prose_is_read_as_it_is(text):
    assert prepare(text).text is text


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Thea Lind¹ was born in 1958³,⁴ and owns 10⁶ m².", "Thea Lind was born in 1958 and owns 10^⁶ m²."),
        ("See (https://a.org/india/Boeing_(firm)), www.b.com/x or a.b@c.org.", "See (),  or ."),
        ("See [Lima](../places/peru.md).", "See [Lima]."),
        ("Report by Clara Winstone\nPaul Hedley left.", "Report by Clara Winstone ¶ Paul Hedley left."),
        ("Ann wrote\n> on 17 October\n> 1893\n>> Lima\nYes", "Ann wrote ¶ on 17 October\n1893 ¶ Lima ¶ Yes"),
        ("References\n\nAshdown, Miriam. Wool. 1998.", "References ¶ Miriam Ashdown. Wool. 1998."),
        ("Cole, T. R., and Reyes, Paul (2001). Sheep.", "T. R. Cole, and Paul Reyes (2001). Sheep."),
    ],
)
def test_what_the_eye_passes_over(text, read):
    assert passages(text) == [read]


ROWS = [
    ["No.", "Name", "Born", "Company"],
    ["1", "Ada Quill", "", "Siemens"],
    ["2", "Tait, Bo", "Lima", "Nokia"],
]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(" | ".join, ROWS)),
        "\r\n".join(map("\t".join, ROWS)),
        "\n".join(f"| {' | '.join(row)} |" for row in [ROWS[0], ["---"] * 4, *ROWS[1:]]),
    ],
)
def test_a_row_is_read_alone_with_its_headers(text):
    assert [passage for passage in passages(text) if "---" not in passage] == [
        "Ada Quill works for Siemens.",
        "Bo Tait was born in Lima. ¶ Bo Tait works for Nokia.",
    ]


@pytest.mark.parametrize(
    "form", ["## {}\n- {}: {}\n- **{}:** {}", "{}\n\n• {}: {}\n\n• {}: {}", "{}\n\n{} | {}\n\n{} | {}"]
)
def test_an_item_is_read_with_its_heading(form):
    assert passages(form.format("Ada Quill", "BORN", "4 May 1975, Lima", "Employer", "Nokia"))[1:] == [
        "Ada Quill was born on 4 May 1975 in Lima.",
        "Ada Quill works for Nokia.",
    ]


def test_names_under_a_heading_that_is_a_relation():
    text = "Acme Foods\n\nHistory\n\nIt grew.\n\nFounders\n\n• Ada Quill\n\n• Bo Tait"
    assert passages(text)[1:] == [
        "Acme Foods was founded by Ada Quill.",
        "Acme Foods was founded by Bo Tait.",
    ]


def test_in_a_transcript_i_is_the_speaker():
    text = (
        'Ada Quill: And you?\nBo Tait (guest): I\'m from Lima. My aunt said "I met Charles I".\nQ: Am I late?'
    )
    assert passages(text) == [
        "Ada Quill: And you?",
        'Bo Tait (guest). Bo Tait is from Lima. Bo Tait\'s aunt said "I met Charles I".',
        "Q: Am I late?",
    ]


def test_a_speaker_goes_by_the_full_name_of_the_first_turn():
    text = "Ada Quill: Hello.\n\nWell.\n\nBo Tait: Hello.\n\nWell.\n\nSo.\n\nAQ: I was born in Lima."
    assert passages(text)[-1] == "AQ. Ada Quill was born in Lima."


def extraction_of(read):
    """Each run of capitalised words is a mention in a cluster of its own, related to the next in its line."""
    mentions, relations = [], []
    for line in re.finditer(r"[^\n]+", read):
        for number, name in enumerate(re.compile(r"[A-Z]\w+(?: [A-Z]\w+)*").finditer(read, *line.span())):
            if number:
                relations.append(Relation(len(mentions) - 1, "r", len(mentions), 0.9, (Span(*line.span()),)))
            mentions.append(Mention(*name.span(), name[0], "PER", len(mentions)))
    return Extraction(tuple(mentions), tuple(relations))


def test_copies_of_a_name_are_one_mention_and_evidence_is_the_row_with_its_header():
    text = "Name | Born | Employer\n\nCy Orr¹ | Kobe | Shell\n\nAda Quill | Lima | Nokia"
    rewriting = prepare(text)
    extraction = rewriting.restored(extraction_of(rewriting.text))
    assert [(m.text, m.cluster) for m in extraction.mentions] == list(
        zip(["Cy Orr", "Kobe", "Shell", "Ada Quill", "Lima", "Nokia"], range(6), strict=True)
    )
    assert [(r.subject_cluster, r.object_cluster) for r in extraction.relations] == [
        (0, 1),
        (0, 2),
        (3, 4),
        (3, 5),
    ]
    assert [text[slice(*span)] for span in extraction.relations[3].spans] == text.split("\n\n")[::2]


PARTS = [
    "Ada Quill",
    "Bo Tait",
    "Born",
    "Name",
    "Founders",
    "I ",
    "1975",
    " | ",
    ": ",
    ", ",
    "- ",
    "> ",
    " ",
    "\n",
    "\n\n",
    "²",
    "\t",
    "http://a.b/C",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
def test_offsets_point_into_the_text_as_given(text):
    rewriting = prepare(text)
    extraction = rewriting.restored(extraction_of(rewriting.text))
    assert all(text[m.start : m.end] == m.text == m.text.strip() != "" for m in extraction.mentions)
    assert all(a.end <= b.start for a, b in zip(extraction.mentions, extraction.mentions[1:], strict=False))
    clusters = list(dict.fromkeys(m.cluster for m in extraction.mentions))
    assert clusters == list(range(len(clusters)))
    for relation in extraction.relations:
        assert 1 <= len(relation.spans) <= 3 and all(0 <= a < b <= len(text) for a, b in relation.spans)
        assert {relation.subject_cluster, relation.object_cluster} <= set(clusters)


def test_a_value_that_wraps_in_quoted_mail():
    assert typed_literal(["17 October\n> 1893"], "time").value == "1893-10-17"
    assert tidy("Ada\r\n> > Quill") == "Ada Quill"
