import json

from kgpipe.labelled.document import label_document
from kgpipe.labelled.offsets import parse_offsets
from kgpipe.schema import Schema, schema_file
from kgpipe.training.data.augmentation import Augmenter, opening
from kgpipe.training.recipe import Dataset
from labels.notation import parse_written
from labels.records import label_record

SCHEMA = Schema.from_dict(json.loads(schema_file("bundled.json").read_bytes()))
DOCUMENTS = [
    parse_offsets(label_record("", parse_written(*passage)), "")
    for passage in (
        (
            "[Ana Tovik|P1] joined [Keel Bank|O1]. She was born in [Oslo|L1].",
            "P1 works_for O1; P1 born_in L1 @2",
        ),
        ("[Raj Brandane|P1] never saw [Lima|L1]. [Brandane|P1] studied at [Yale|O1].", "P1 studied_at O1"),
        ("[Zorvana|O1] is not based in [Perth|L1].", "O1 hq L1 denied"),
    )
]


def variants(**shares):
    augmenter = Augmenter(Dataset("labels", **shares), DOCUMENTS, SCHEMA, seed=1)
    return [augmenter.vary(DOCUMENTS[0]) for _ in range(30)]


def facts(document):
    names = {mention.cluster: mention.text for mention in reversed(document.mentions)}
    return {
        (names[r.subject_cluster], r.predicate, names[r.object_cluster], r.status): [
            document.text[start:end] for start, end in r.spans
        ]
        for r in document.relations
    }


def test_spliced_sentences_keep_their_own_facts_and_never_part_a_pronoun_from_its_name():
    donated = set()
    for document in variants(spliced=1):
        assert DOCUMENTS[0].text in document.text != DOCUMENTS[0].text
        assert facts(DOCUMENTS[0]).items() <= facts(document).items()
        donated |= facts(document).keys() - facts(DOCUMENTS[0]).keys()
    assert donated == {("Raj Brandane", "P69", "Yale", "stated"), ("Zorvana", "P159", "Perth", "denied")}


def test_a_fact_whose_evidence_is_cut_off_is_undecided():
    passage = parse_written("[Ana|P1] met [Bo|P2]. They married.", "P1 spouse P2 @2")
    first = opening(parse_offsets(label_record("", passage), ""), len("Ana met Bo."))
    assert (first.relations, first.undecided) == ((), {(0, "P26", 1), (1, "P26", 0)})


def test_renaming_keeps_given_names_places_and_labels():
    found = variants(renamed=1, lower_case=0.5)
    for document in found:
        label_document("", document.text, document.mentions, document.relations)
        person, _, place = (mention.text.lower() for mention in document.mentions)
        assert (person.split()[0], place) == ("ana", "oslo")
        assert all(text.endswith(".") for evidence in facts(document).values() for text in evidence)
    names = {document.mentions[0].text for document in found}
    assert names == {"Ana Tovik", "Ana Brandane", "ana tovik", "ana brandane"}
