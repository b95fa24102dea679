import json

from kgpipe.evaluation.corpora.dwie import parse_dwie
from kgpipe.evaluation.corpora.knowledgenet import parse_knowledgenet
from kgpipe.evaluation.mapped import score_mapped
from kgpipe.records import Extraction, Mention, Relation
from tests.builds import run

TEXT = "Ada Quill and her husband Ben Rook, a German, live in Bonn, Germany."
NAMES = ["Ada Quill", "Ben Rook", "German", "Bonn", "Germany"]


def span(words):
    return [TEXT.index(words), TEXT.index(words) + len(words)]


def scores(document, *triples):
    mentions = tuple(Mention(*span(name), name, "PER", number) for number, name in enumerate(NAMES))
    report = score_mapped([document], [Extraction(mentions, tuple(Relation(*t, 0.9, ()) for t in triples))])
    return report["precision"], report["recall"]


WEB = {
    "doc": 1,
    "fold": 3,
    "start": 0,
    "text": TEXT,
    "annotated": ["SPOUSE", "NATIONALITY", "PLACE_OF_RESIDENCE"],
    "facts": [
        {"r": "SPOUSE", "h": span("Rook"), "t": span("Ada Quill")},
        {"r": "SPOUSE", "h": span("her"), "t": span("Ben Rook")},
        {"r": "NATIONALITY", "h": span("Ben Rook"), "t": span("German")},
        {"r": "PLACE_OF_RESIDENCE", "h": span("Ben Rook"), "t": span("Bonn")},
    ],
}
NEWS = {
    "id": "1",
    "text": TEXT,
    "entities": [{"mentions": [span(name)]} for name in NAMES],
    "relations": [
        [1, "citizen_of-x", 2],
        [1, "citizen_of", 4],
        [2, "gpe0", 4],
        [3, "in0", 4],
        [0, "spouse_of", 1],
    ],
}


def test_the_web_measure_goes_by_overlap_between_names_in_the_labelled_properties():
    sentence = parse_knowledgenet(WEB)
    assert scores(sentence, (0, "P26", 1), (1, "P26", 0), (1, "P19", 3)) == (100, 50)
    assert scores(sentence, (0, "P26", 1), (0, "P27", 2)) == (50, 50)


def test_the_news_measure_counts_a_demonym_as_its_country():
    article = parse_dwie(NEWS)
    assert scores(article, (1, "P27", 2), (1, "P27", 4), (2, "P17", 4), (0, "P26", 1)) == (100, 50)
    assert scores(article, (3, "P17", 2), (4, "P35", 0)) == (50, 50)


def test_the_command_tells_the_corpora_by_their_fields(tmp_path):
    path = tmp_path / "labels.jsonl"
    for records, flags, key in (
        ([WEB, WEB | {"fold": 1}], ["--fold", 3], "spouse_f1"),
        ([NEWS], [], "country_f1"),
    ):
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        report = json.loads(run("evaluate", "extraction", path, "--json", *flags)[1])
        assert report["documents"] == 1
        assert report[key] > 0
    path.write_text(f"{json.dumps(WEB)}\n{json.dumps(NEWS)}\n")
    assert "mixes the labels" in run("evaluate", "extraction", path)[2]
