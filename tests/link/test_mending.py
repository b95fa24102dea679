"""A document's clusters, once their names have been compared."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgpipe.link.profiles.mending import mend_clusters
from kgpipe.records import JobTitle, Span
from tests.link.markup import SCHEMA, parse


def clusters(marked):
    found = {}
    for mention in mend_clusters(*parse(marked), SCHEMA).extraction.mentions:
        found.setdefault(mention.cluster, []).append(mention.text)
    return "; ".join(" = ".join(names) for names in found.values())


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Peru|LOC|a] and [Chile|LOC|a], [Peruvian|LOC|a]", "Peru = Peruvian; Chile"),
        ("[Ida Roke|PER|a], [Tom Roke|PER|a], [Roke|PER|a]", "Ida Roke = Roke; Tom Roke"),
        ("Mr. [Roke|PER|a] met Mrs. [Roke|PER|a]. Mr [Roke|PER|a] left.", "Roke = Roke; Roke"),
        ("[Tom Roke|PER|a] has a son, [Tom Roke|PER|a], Jr., too.", "Tom Roke; Tom Roke, Jr"),
        ("[Tom Roke Jr|PER|a] sang. [Tom Roke|PER|a] left.", "Tom Roke Jr = Tom Roke"),
        ("[Ada Quill|PER|a] (born [Ida Roke|PER|a]) sang.", "Ada Quill = Ida Roke"),
        ("[Ada Quill|PER|a] (Greek: [Άντα|PER|a]; 1901) sang.", "Ada Quill = Άντα"),
        ("[Ada Quill|PER|a] spoke.\n(([Ida Roke|PER|a])) Yes.", "Ada Quill; Ida Roke"),
        ("[Ada Quill|PER|a] runs a group called [Roke Aid|PER|a].", "Ada Quill; Roke Aid"),
        ("[Thomas|PER] [Roke|PER] sang.", "Thomas Roke"),
        ("[F|MISC|a]# is not [F|MISC|a]++.", "F#; F++"),
        ("[Peru|LOC|a] built the [PeruGas pipeline|LOC|a].", "Peru; PeruGas pipeline"),
        ("[Ida Roke|PER] sang. [Roke|PER]'s son heard [Ida|PER].", "Ida Roke = Roke = Ida"),
        ("[Ida Roke|PER] met [Tom Roke|PER]. [Roke|PER] left.", "Ida Roke; Tom Roke; Roke"),
        ("[Ida Roke|PER] founded [Roke|ORG].", "Ida Roke; Roke"),
        ("The [Space Debris Council|ORG] met. The [SDC|ORG] spoke.", "Space Debris Council = SDC"),
        ("The [Federal Police|ORG|a] ([BKA|ORG|a])", "Federal Police = BKA"),
        ("[Harbour Times|ORG|a] said so. The [Times|ORG|a] erred.", "Harbour Times = Times"),
        ("Notes\n[Roke|PER], [Ida|PER]. Tides.", "Roke, Ida"),
        ("They met [Roke|PER], [Ida|PER].", "Roke; Ida"),
        ("[pain|MISC|a] or [ache|MISC|a]", "pain = ache"),
    ],
)
def test_clusters(marked, expected):
    assert clusters(marked) == expected


def test_relations_and_titles_follow_their_mentions():
    marked = "[Ida Roke|PER|a] left [Lima|LOC]. Chef [Tom Roke|PER|a] left [Oslo|LOC]. [Tom|PER] sang."
    facts = [("a", "P551", "Lima", 0.9), ("a", "P551", "Oslo", 0.8), ("Tom", "P26", "a", 0.3)]
    text, extraction = parse(marked, facts)
    first, second = Span(0, text.index(".")), Span(text.index("Chef"), len(text))
    spans = zip(extraction.relations, (first, second, second), strict=True)
    extraction = replace(
        extraction,
        relations=tuple(replace(relation, spans=(span,)) for relation, span in spans),
        job_titles=(JobTitle(second.start, second.start + 4, 0, 0.9),),
    )
    mended = mend_clusters(text, extraction, SCHEMA).extraction
    assert [(r.subject_cluster, r.object_cluster) for r in mended.relations] == [(0, 1), (2, 3)]
    assert [title.cluster for title in mended.job_titles] == [2]


NAMES = ["Ida Roke", "Roke", "Ida", "Tom Roke", "Jr", "IR", "Peru", "German", "he", "the firm", "C", "1990"]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(NAMES),
            st.sampled_from(["PER|a", "PER|b", "PER|c", "ORG|d", "LOC|e", "TIME|f"]),
            st.sampled_from([" ", ", ", ".\n", "++ ", ", Jr. ", " ("]),
        ),
        max_size=8,
    )
)
def test_any_extraction_stays_well_formed(parts):
    labels = list(dict.fromkeys(label[-1] for _, label, _ in parts))
    facts = [(a, "P26", b, 0.9) for a in labels for b in labels if a != b]
    text, extraction = parse("".join(f"[{name}|{label}]{gap}" for name, label, gap in parts), facts)
    mended = mend_clusters(text, extraction, SCHEMA).extraction
    numbers = list(dict.fromkeys(mention.cluster for mention in mended.mentions))
    assert numbers == list(range(len(numbers)))
    assert len({(m.cluster, m.type) for m in mended.mentions}) == len(numbers)
    assert all(text[m.start : m.end] == m.text for m in mended.mentions)
    assert all(a.end <= b.start for a, b in zip(mended.mentions, mended.mentions[1:], strict=False))
    assert all(len({r.subject_cluster, r.object_cluster} & {*numbers}) == 2 for r in mended.relations)


def test_a_surname_does_not_join_someone_whom_the_model_relates_it_to():
    text, found = parse("Ambassador [Roke|PER] wed [Ida Roke|PER].", [("Roke", "P26", "Ida Roke", 0.9)])
    assert mend_clusters(text, found, SCHEMA).extraction == found
